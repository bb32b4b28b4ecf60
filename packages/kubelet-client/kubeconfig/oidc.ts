/** The `oidc` auth provider: an ID token in the kubeconfig, and a refresh token that renews it. */
import { Buffer } from "node:buffer";
import process from "node:process";
import { isObject } from "../api/json.ts";
import type { ExpiringCredentials } from "./login.ts";
import { KubeletError, messageOf, printable } from "../errors.ts";
import { readAll } from "../transport/bytes.ts";
import { httpUrl } from "../transport/request.ts";
import { createTransport } from "../transport/transport.ts";
import type { FetchOptions } from "../transport/types.ts";
import { fromBase64, systemRoots } from "./cluster.ts";
import { proxyDialer, proxyFromEnvironment } from "./proxy.ts";
import { saveProviderConfig } from "./save.ts";
import type { Selection } from "./types.ts";

type Config = Record<string, string>;

/** A token is renewed this long before it expires, so that it does not expire on its way. */
const EXPIRY_MARGIN_MS = 10_000;
const MAX_REPLY_BYTES = 1024 * 1024;

function parseMapping(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Reads the token's expiry. Verifying its signature is the API server's job. */
function credentialsOf(token: string): ExpiringCredentials {
  const [, payload = "", ...signature] = token.split(".");
  const claims = parseMapping(Buffer.from(payload, "base64url").toString());
  if (!claims || signature.length !== 1) {
    throw new Error("its id-token is not a JWT");
  }
  return { token, expiresAt: Number(claims.exp ?? 0) * 1000 - EXPIRY_MARGIN_MS };
}

async function callIssuer(config: Config, address: string, options: FetchOptions): Promise<Record<string, unknown>> {
  const url = httpUrl(address, "the issuer's URL");
  const caFile = config["idp-certificate-authority"] || undefined;
  const caData = fromBase64(config["idp-certificate-authority-data"]);
  const tls = caData || caFile ? { caData, caFile } : { caData: await systemRoots() };
  const proxy = proxyFromEnvironment(url, process.env);
  const transport = createTransport({ tls, dial: proxy ? proxyDialer(proxy, tls) : undefined });
  try {
    const response = await transport.fetch(url, options);
    const reply = parseMapping(new TextDecoder().decode(await readAll(response.body, MAX_REPLY_BYTES)));
    if (!response.ok || !reply) {
      const code = typeof reply?.error === "string" ? ` (${printable(reply.error, 50)})` : "";
      throw new KubeletError("BadCredentials", `${url.host} answered ${response.status}${code}`, {
        status: response.status,
      });
    }
    return reply;
  } finally {
    await transport.close();
  }
}

/** Issuers want the client's secret either in a header or in the form, and do not all say which. */
async function requestTokens(config: Config, endpoint: string, signal: AbortSignal): Promise<Record<string, unknown>> {
  const { "client-id": clientId = "", "client-secret": secret = "", "refresh-token": refreshToken = "" } = config;
  const post = (fields: Config, headers: Config) =>
    callIssuer(config, endpoint, {
      method: "POST",
      headers: { ...headers, "content-type": "application/x-www-form-urlencoded" },
      body: new URLSearchParams({ grant_type: "refresh_token", refresh_token: refreshToken, ...fields }).toString(),
      signal,
    });
  try {
    const login = btoa(`${encodeURIComponent(clientId)}:${encodeURIComponent(secret)}`);
    return await post({}, { authorization: `Basic ${login}` });
  } catch (error) {
    if (!(error instanceof KubeletError) || error.status === undefined) {
      throw error;
    }
    return await post(secret ? { client_id: clientId, client_secret: secret } : { client_id: clientId }, {});
  }
}

/** Gives the fields of the provider's config that the refresh has changed. */
async function refresh(config: Config, issuer: string, signal: AbortSignal): Promise<Config> {
  if (!config["refresh-token"]) {
    throw new Error("it has no valid id-token, and no refresh-token: log in again");
  }
  const discoveryUrl = `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
  const { token_endpoint: endpoint } = await callIssuer(config, discoveryUrl, { signal });
  if (typeof endpoint !== "string") {
    throw new Error("the issuer names no token_endpoint");
  }
  const { id_token: idToken, refresh_token: refreshToken } = await requestTokens(config, endpoint, signal);
  if (typeof idToken !== "string") {
    throw new Error('the issuer gave no id_token: log in again with the scope "openid"');
  }
  const isRotated = typeof refreshToken === "string" && refreshToken !== "" && refreshToken !== config["refresh-token"];
  return isRotated ? { "id-token": idToken, "refresh-token": refreshToken } : { "id-token": idToken };
}

async function login(config: Config, { file, userName }: Selection, signal: AbortSignal): Promise<ExpiringCredentials> {
  const issuer = config["idp-issuer-url"];
  if (!issuer || !config["client-id"]) {
    throw new Error("it needs idp-issuer-url and client-id");
  }
  const held = config["id-token"] ? credentialsOf(config["id-token"]) : undefined;
  if (held && held.expiresAt > Date.now()) {
    return held;
  }
  const changes = await refresh(config, issuer, signal);
  Object.assign(config, changes);
  try {
    await saveProviderConfig(file ?? "", userName, changes);
  } catch (error) {
    // An unsaved ID token costs one more refresh. An unsaved refresh token costs the login, so the user must know.
    if ("refresh-token" in changes) {
      throw new Error(`the issuer replaced the refresh-token, and it cannot be saved: ${messageOf(error)}`);
    }
  }
  return credentialsOf(config["id-token"] ?? "");
}

/**
 * Gives the user's ID token, after renewing it if it has expired. New tokens are saved in the kubeconfig.
 *
 * @throws {KubeletError} `BadCredentials`, naming the user.
 */
export async function oidcCredentials(selection: Selection, signal: AbortSignal): Promise<ExpiringCredentials> {
  try {
    return await login(selection.user["auth-provider"]?.config ?? {}, selection, signal);
  } catch (error) {
    signal.throwIfAborted();
    const provider = `the auth provider "oidc" of the user ${JSON.stringify(selection.userName)}`;
    throw new KubeletError("BadCredentials", `${provider} failed: ${printable(messageOf(error))}`);
  }
}
