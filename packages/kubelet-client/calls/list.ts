import { parseList } from "../api/json.ts";
import type { CallOptions } from "../transport/deadline.ts";
import type { Call, Caller } from "./caller.ts";

const PAGE_SIZE = 500;

interface Page<T> {
  items: T[];
  metadata?: { continue?: string; resourceVersion?: string };
}

/** Objects, and the version to watch from for what changes after them. */
export interface Listing<T> {
  items: T[];
  resourceVersion?: string | undefined;
}

/** Reads every page of one of the API server's lists. */
export async function listAll<T>(
  apiServer: Caller,
  call: Call,
  expected: string,
  options: CallOptions,
): Promise<Listing<T>> {
  let items: T[] = [];
  let token: string | undefined;
  while (true) {
    const query = { limit: PAGE_SIZE, ...call.query, continue: token };
    const pageCall = { ...call, query, headers: { "accept-encoding": "gzip" } };
    const page = await apiServer.buffered(pageCall, options, (text) => parseList<Page<T>>(text, expected));
    // A server may ignore the limit, and spreading a very long page into `push` would overflow the stack.
    items = items.concat(page.items);
    token = page.metadata?.continue;
    if (!token) {
      return { items, resourceVersion: page.metadata?.resourceVersion };
    }
  }
}
