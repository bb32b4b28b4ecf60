/** Why a URL cannot serve as an endpoint, if it cannot. Credentials travel in the clear only to loopback. */
export function endpointProblem(text: string, { plain = false } = {}): string | undefined {
  if (!URL.canParse(text)) return "is not a URL";
  const { protocol, hostname, username, password, search, hash } = new URL(text);
  if (username || password || search || hash) return "must not hold a user, password, query or fragment";
  const loopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
  if (protocol === "https:" || (protocol === "http:" && (plain || loopback))) return undefined;
  return plain ? "must start with http:// or https://" : "must start with https:// (or http://, on loopback only)";
}

/** The URL with exactly one slash at its end, ready to have a path added. */
export function withSlash(url: string): string {
  return url.replace(/\/*$/, "/");
}
