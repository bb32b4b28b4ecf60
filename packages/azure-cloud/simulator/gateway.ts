/** What ARM checks before a resource provider sees a request: the token, the subscription and the group. */
import type { IssuedToken } from "./entra.ts";
import { ArmFault } from "./state.ts";

/** The audience that the simulated ARM accepts, with or without the slash. */
export const AUDIENCE = "https://management.core.windows.net/";

/**
 * A reference to a network resource, capturing its subscription. References to interfaces do not count: they are
 * read-only back references, which need no permission.
 */
const NETWORK_LINK =
  /"\/subscriptions\/([^/"]+)\/resourceGroups\/[^/"]+\/providers\/Microsoft\.Network\/(?!networkInterfaces)/gi;

/** A request, as far as the gateway looks at it. */
export interface GatewayRequest {
  path: string;
  apiVersion: string;
  body: string;
  token: IssuedToken | undefined;
  auxiliary: IssuedToken | undefined;
}

/** The subscriptions, their tenants and their resource groups. */
export class Gateway {
  readonly #subscriptions = new Map<string, { tenantId: string; groups: Set<string> }>();

  get tenants(): string[] {
    return [...this.#subscriptions.values()].map(({ tenantId }) => tenantId);
  }

  addGroup(subscriptionId: string, resourceGroup: string, tenantId: string): void {
    const subscription = this.#subscriptions.get(subscriptionId.toLowerCase()) ?? { tenantId, groups: new Set() };
    this.#subscriptions.set(subscriptionId.toLowerCase(), subscription);
    subscription.groups.add(resourceGroup.toLowerCase());
  }

  /** Throws the `ArmFault` that ARM would answer with, if any. */
  check({ path, apiVersion, body, token, auxiliary }: GatewayRequest, now: number): void {
    if (!token) {
      throw new ArmFault(401, "InvalidAuthenticationToken", "The access token is missing or invalid.");
    }
    if (token.expiresAt <= now) {
      throw new ArmFault(401, "ExpiredAuthenticationToken", "The access token has expired.");
    }
    if (![AUDIENCE, AUDIENCE.slice(0, -1)].includes(token.audience)) {
      throw new ArmFault(401, "InvalidAuthenticationTokenAudience", `The access token is for '${token.audience}'.`);
    }
    if (!apiVersion) {
      throw new ArmFault(400, "MissingApiVersionParameter", "The api-version parameter is required.");
    }
    const [, subscriptionId = "", group] = /^\/subscriptions\/([^/]+)(?:\/resourceGroups\/([^/]+))?/i.exec(path) ?? [];
    const subscription = this.#subscriptions.get(subscriptionId.toLowerCase());
    if (!subscription) {
      throw new ArmFault(404, "SubscriptionNotFound", `The subscription '${subscriptionId}' could not be found.`);
    }
    if (subscription.tenantId !== token.tenantId) {
      throw new ArmFault(401, "InvalidAuthenticationTokenTenant", "The access token is from the wrong issuer.");
    }
    if (group !== undefined && !subscription.groups.has(group.toLowerCase())) {
      throw new ArmFault(404, "ResourceGroupNotFound", `Resource group '${group}' could not be found.`);
    }
    // A link to another tenant's network needs an auxiliary token from that tenant.
    for (const [, linked = ""] of body.matchAll(NETWORK_LINK)) {
      const tenantId = this.#subscriptions.get(linked.toLowerCase())?.tenantId ?? token.tenantId;
      if (tenantId === token.tenantId) {
        continue;
      }
      if (tenantId === auxiliary?.tenantId && auxiliary.expiresAt > now) {
        continue;
      }
      const message = `The request has no token for linked subscription '${linked}'.`;
      throw new ArmFault(403, "LinkedAuthorizationFailed", message);
    }
  }
}
