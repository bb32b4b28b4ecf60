import { KeyedLock } from "../async/keyed_lock.ts";
import type { KubeApi } from "../cluster/api.ts";

/** Hundreds of requests at once, as when a pass over many Services ends, would crowd out the renewal of the lease. */
export const MAX_REQUESTS = 8;

/** The API as a leader's work uses it: a few requests at a time, and no write unless `fence` returns. */
export function leaderApi(api: KubeApi, fence: () => void): KubeApi {
  const lanes = new KeyedLock();
  const load = Array<number>(MAX_REQUESTS).fill(0);
  return {
    lines: (path, signal) => api.lines(path, signal),
    async request(path, request = {}) {
      const lane = load.indexOf(Math.min(...load));
      load[lane]!++;
      try {
        return await lanes.run(String(lane), () => {
          if ((request.method ?? "GET") !== "GET") fence();
          return api.request(path, request);
        }, request.signal);
      } finally {
        load[lane]!--;
      }
    },
  };
}
