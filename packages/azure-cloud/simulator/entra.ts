import type { Clock } from "@kube-ts/azure-imds";

/** An application that is registered with the simulated Entra ID. */
export interface SimulatedApplication {
  /** Its client ID. */
  clientId: string;
  /** Its secret, if it has one. */
  secret?: string | undefined;
  /** Its certificate as PEM, if it has one. Assertions are verified against it. */
  certificate?: string | undefined;
  /** The service account token that it trusts, if it has a federated credential. */
  federatedToken?: string | undefined;
  /** The tenants that know it. Default: all. */
  tenantIds?: readonly string[] | undefined;
}

/** What an access token stands for. */
export interface IssuedToken {
  tenantId: string;
  audience: string;
  expiresAt: number;
}

/** The path of a token endpoint. */
export const TOKEN_PATH = /^\/([^/]+)\/oauth2\/(v2\.0\/)?token$/;
const LIFETIME_SECONDS = 3600;

/** The client credentials grant of Entra ID and ADFS. */
export class Entra {
  readonly applications: SimulatedApplication[] = [];
  readonly #issued = new Map<string, IssuedToken>();
  readonly #clock: Pick<Clock, "now">;

  constructor(clock: Pick<Clock, "now">) {
    this.#clock = clock;
  }

  issue(tenantId: string, audience: string, expiresAt: number = this.#clock.now() + LIFETIME_SECONDS * 1000): string {
    const token = `simulated.${crypto.randomUUID()}`;
    this.#issued.set(token, { tenantId, audience, expiresAt });
    return token;
  }

  /** What the token in an `Authorization` value stands for. */
  lookUp(header: string | null): IssuedToken | undefined {
    const [, token = ""] = /^Bearer (.+)$/i.exec(header ?? "") ?? [];
    return this.#issued.get(token);
  }

  /** Answers a token request. ADFS has no tenant in its path, and issues for `homeTenant`. */
  async answer(url: URL, form: URLSearchParams, tenants: readonly string[], homeTenant: string): Promise<Response> {
    const [, segment = "", version] = TOKEN_PATH.exec(url.pathname) ?? [];
    const isV2 = version !== undefined;
    const tenantId = segment === "adfs" ? homeTenant : segment;
    const [, scopeAudience] = /^(.+)\/\.default$/.exec(form.get("scope") ?? "") ?? [];
    const audience = isV2 ? scopeAudience : form.get("resource");
    const application = this.applications.find(({ clientId, tenantIds = tenants }) =>
      clientId === form.get("client_id") && tenantIds.includes(tenantId)
    );
    if (form.get("grant_type") !== "client_credentials") {
      return refusal(400, "unsupported_grant_type", "AADSTS70003");
    }
    if (!tenants.includes(tenantId)) {
      return refusal(400, "invalid_request", `AADSTS90002: Tenant '${tenantId}' not found.`);
    }
    if (!audience) {
      return refusal(400, "invalid_scope", "AADSTS1002012: The scope or resource is missing or malformed.");
    }
    if (!application) {
      return refusal(400, "unauthorized_client", "AADSTS700016: The application was not found.");
    }
    if (form.has("client_secret")) {
      if (form.get("client_secret") !== application.secret) {
        return refusal(401, "invalid_client", "AADSTS7000215: Invalid client secret provided.");
      }
    } else if (!await this.#acceptsAssertion(application, form, url)) {
      return refusal(401, "invalid_client", "AADSTS700027: The client assertion is not valid.");
    }
    // The first version of the endpoint sends numbers as strings.
    const lifetime = isV2 ? LIFETIME_SECONDS : String(LIFETIME_SECONDS);
    return Response.json({ token_type: "Bearer", expires_in: lifetime, access_token: this.issue(tenantId, audience) });
  }

  async #acceptsAssertion(application: SimulatedApplication, form: URLSearchParams, url: URL): Promise<boolean> {
    const { clientId, certificate, federatedToken } = application;
    const assertion = form.get("client_assertion");
    if (!assertion || !form.get("client_assertion_type")?.endsWith(":jwt-bearer")) {
      return false;
    }
    if (assertion === federatedToken) {
      return true;
    }
    if (!certificate) {
      return false;
    }
    const { importX509, jwtVerify } = await import("jose");
    const thumbprint = await thumbprintOf(certificate);
    const key = await importX509(certificate, "RS256");
    try {
      const { protectedHeader } = await jwtVerify(assertion, key, {
        audience: url.href,
        issuer: clientId,
        subject: clientId,
        requiredClaims: ["exp", "jti"],
        currentDate: new Date(this.#clock.now()),
      });
      return protectedHeader.x5t === thumbprint;
    } catch {
      return false;
    }
  }
}

/** The `x5t` of a PEM certificate: the SHA-1 digest of its DER form, in base64url. */
async function thumbprintOf(certificate: string): Promise<string> {
  const { base64url } = await import("jose");
  const base64 = certificate.replace(/-----.+?-----|[\s=]/g, "");
  const der = base64url.decode(base64.replaceAll("+", "-").replaceAll("/", "_"));
  const digest = await crypto.subtle.digest("SHA-1", new Uint8Array(der));
  return base64url.encode(new Uint8Array(digest));
}

function refusal(status: number, error: string, description: string): Response {
  return Response.json({ error, error_description: description }, { status });
}
