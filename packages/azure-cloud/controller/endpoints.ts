/** What the endpoints report. */
export interface Health {
  isLive(): boolean;
  isReady(): boolean;
  state(): string;
  metrics(): Promise<Response>;
}

/** The health and metrics endpoints. A probe's body is the controller's state. */
export function endpoints(health: Health): (request: Request) => Promise<Response> {
  const probe = (passes: boolean) => new Response(`${health.state()}\n`, { status: passes ? 200 : 503 });
  const routes = new Map<string, () => Response | Promise<Response>>([
    ["/healthz", () => probe(health.isLive())],
    ["/livez", () => probe(health.isLive())],
    ["/readyz", () => probe(health.isReady())],
    ["/metrics", health.metrics],
  ]);
  return async ({ method, url }) => {
    const answer = routes.get(new URL(url).pathname);
    if (!answer) {
      return new Response(`Not found: try ${[...routes.keys()].join(", ")}\n`, { status: 404 });
    }
    if (method === "GET" || method === "HEAD") {
      return await answer();
    }
    return new Response("Method not allowed\n", { status: 405, headers: { allow: "GET, HEAD" } });
  };
}
