/** Chooses the proxy for the API server, by the rules of Go's HTTP client. */
import { Buffer } from "node:buffer";
import { BlockList, isIP } from "node:net";
import { unescape } from "node:querystring";
import type { TlsOptions } from "../credentials/types.ts";
import { httpConnectDialer } from "../transport/connect_proxy.ts";
import { originOf } from "../transport/request.ts";
import { socksDialer } from "../transport/socks_proxy.ts";
import type { Dialer } from "../transport/types.ts";
import { type Environment, unusable } from "./types.ts";

/** Whether `host` is an address within `range`, which is a CIDR or a single address. */
function isInRange(host: string, range: string): boolean {
  const [address = "", prefix] = range.split("/");
  const version = isIP(address);
  if (version === 0 || version !== isIP(host)) {
    return false;
  }
  const family = version === 4 ? "ipv4" : "ipv6";
  const addressBits = version === 4 ? 32 : 128;
  if (prefix !== undefined && !(/^\d+$/.test(prefix) && Number(prefix) <= addressBits)) {
    return false;
  }
  const list = new BlockList();
  list.addSubnet(address, Number(prefix ?? addressBits), family);
  return list.check(host, family);
}

/** An entry of `NO_PROXY` is `*`, a CIDR, or an address or a domain with an optional port. */
function matchesNoProxy(entry: string, hostname: string, port: number): boolean {
  if (entry === "*" || isInRange(hostname, entry)) {
    return true;
  }
  const [, bracketed, plain, entryPort] = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(entry) ?? [];
  const host = bracketed ?? plain;
  if (host === undefined || (entryPort !== undefined && Number(entryPort) !== port)) {
    return false;
  }
  if (isIP(hostname)) {
    return isInRange(hostname, host);
  }
  // A leading dot limits the entry to subdomains.
  const domain = host.replace(/^\*\./, ".");
  return domain.startsWith(".") ? hostname.endsWith(domain) : hostname === domain || hostname.endsWith(`.${domain}`);
}

/** The proxy that `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` choose for a server. Loopback is never proxied. */
export function proxyFromEnvironment(server: URL, environment: Environment): string | undefined {
  const variable = (name: string) => environment[name] || environment[name.toLowerCase()];
  const { secure, hostname, port } = originOf(server);
  const proxy = variable(secure ? "HTTPS_PROXY" : "HTTP_PROXY");
  if (!proxy || hostname === "localhost") {
    return undefined;
  }
  const exceptions = `127.0.0.0/8,::1,${variable("NO_PROXY") ?? ""}`.toLowerCase().split(",");
  if (exceptions.some((entry) => matchesNoProxy(entry.trim(), hostname, port))) {
    return undefined;
  }
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}

/**
 * A dialer through the proxy at a URL, which may hold a user name and password. As in kubectl, an `https://` proxy is
 * verified under `tls`, the cluster's own policy.
 *
 * @throws {KubeletError} `BadCredentials`, which does not quote the URL.
 */
export function proxyDialer(proxyUrl: string, tls: TlsOptions | undefined): Dialer {
  if (!/^(https?|socks5h?):\/\/[^/]/i.test(proxyUrl) || !URL.canParse(proxyUrl)) {
    throw unusable("its proxy-url, or the proxy variable, is not an http://, https:// or socks5:// URL");
  }
  const url = new URL(proxyUrl);
  const username = unescape(url.username);
  const password = unescape(url.password);
  if (url.protocol.startsWith("socks5")) {
    return socksDialer({ host: originOf(url).hostname, port: Number(url.port || 1080), username, password });
  }
  const login = Buffer.from(`${username}:${password}`).toString("base64");
  const headers: Record<string, string> = username || password ? { "proxy-authorization": `Basic ${login}` } : {};
  return httpConnectDialer({ url: url.origin, headers, tls });
}
