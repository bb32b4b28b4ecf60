/** One endpoint of the service. */
export interface Route {
  path: string;
  /** The API version to ask for first, and the oldest that has this endpoint. */
  versions?: { preferred: string; since: string };
  /** The identity endpoint has its own limits, retries a 404, and its replies are never quoted. */
  identity?: boolean;
  /** Replaces the default timeouts. */
  timeoutMs?: number;
}

export const VERSIONS: Route = { path: "/metadata/versions" };

export const INSTANCE: Route = {
  path: "/metadata/instance",
  versions: { preferred: "2025-04-07", since: "2017-04-02" },
};

export const LOAD_BALANCER: Route = {
  path: "/metadata/loadbalancer",
  versions: { preferred: "2020-10-01", since: "2020-10-01" },
};

export const TOKEN: Route = {
  path: "/metadata/identity/oauth2/token",
  versions: { preferred: "2018-02-01", since: "2018-02-01" },
  identity: true,
};

export const ATTESTED: Route = {
  path: "/metadata/attested/document",
  versions: { preferred: "2020-09-01", since: "2018-10-01" },
};

/** The first request switches the feature on, which may take two minutes. */
export const EVENTS: Route = {
  path: "/metadata/scheduledevents",
  versions: { preferred: "2020-07-01", since: "2017-08-01" },
  timeoutMs: 130_000,
};
