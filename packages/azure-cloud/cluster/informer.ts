import { type KubernetesObject, ListWatch, type Watch } from "@kubernetes/client-node";
import { type Clock, systemClock } from "@kube-ts/azure-imds";
import { AzureError, messageOf } from "../runtime/error.ts";
import { abortable, type Logger, withDeadline } from "../runtime/waiting.ts";
import type { KubeApi } from "./api.ts";

/** The least that an informer needs of an object. */
export type Watched = { metadata?: { name?: string | undefined; namespace?: string | undefined } | undefined };

/** Options of an {@linkcode Informer}. */
export interface InformerOptions<T> {
  /** Told of each addition, change and deletion, those of the first list and of later lists included. */
  onChange?: ((previous: T | undefined, current: T | undefined) => void) | undefined;
  logger?: Logger | undefined;
  clock?: Clock | undefined;
}

type List<T> = { items: T[]; metadata: { resourceVersion: string; continue?: string } };

const WATCH_SECONDS = 300;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 10_000;

/** `namespace/name`, or the name of an object that has no namespace. */
export function keyOf({ metadata }: Watched): string {
  return metadata?.namespace ? `${metadata.namespace}/${metadata.name}` : metadata?.name ?? "";
}

/** client-node's informer over abortable requests, started again after every failure. Objects keep their wire shape. */
export class Informer<T extends Watched> {
  readonly #api: KubeApi;
  readonly #path: string;
  readonly #options: InformerOptions<T>;
  readonly #objects = new Map<string, T>();
  readonly #closing = new AbortController();
  readonly #listWatch: ListWatch<KubernetesObject>;
  readonly #synced: Promise<void>;
  #started = false;
  #failures = 0;

  constructor(api: KubeApi, path: string, options: InformerOptions<T> = {}) {
    this.#api = api;
    this.#path = path;
    this.#options = options;
    let markSynced: () => void;
    this.#synced = new Promise((resolve) => markSynced = resolve);
    const watch: Watch["watch"] = (_path, query, onEvent, onDone) => {
      markSynced(); // The first watch follows the first list.
      this.#watch(String(query.resourceVersion), onEvent).then(() => onDone(null), onDone);
      return Promise.resolve(new AbortController());
    };
    const list = () => this.#list() as Promise<List<KubernetesObject>>;
    const delayFn = (ms: number) => this.#pause(Math.min(ms, LAST_RETRY_MS));
    this.#listWatch = new ListWatch(path, { watch } as Watch, list, false, undefined, undefined, { delayFn });
    this.#listWatch.on("add", (object) => this.#store(keyOf(object), object as T));
    this.#listWatch.on("update", (object) => this.#store(keyOf(object), object as T));
    this.#listWatch.on("delete", (object) => this.#store(keyOf(object), undefined));
    this.#listWatch.on("error", (error) => this.#recover(error));
  }

  /** Starts, and resolves once the first list is in. The signal ends only the waiting. */
  async start(signal?: AbortSignal): Promise<void> {
    if (!this.#started) void this.#listWatch.start();
    this.#started = true;
    await abortable(abortable(this.#synced, this.#closing.signal), signal);
  }

  get(key: string): T | undefined {
    return this.#objects.get(key);
  }

  list(): T[] {
    return [...this.#objects.values()];
  }

  async close(): Promise<void> {
    await this.#listWatch.stop();
    this.#closing.abort(new AzureError("Closed", `The informer of ${this.#path} is closed`));
  }

  #store(key: string, current: T | undefined): void {
    const previous = this.#objects.get(key);
    if (current) this.#objects.set(key, current);
    else this.#objects.delete(key);
    try {
      if (previous ?? current) this.#options.onChange?.(previous, current);
    } catch (error) {
      this.#options.logger?.warn(`A handler of ${this.#path} threw`, { error: messageOf(error) });
    }
  }

  async #list(): Promise<List<T>> {
    const items: T[] = [];
    for (let token = "";;) {
      const query = new URLSearchParams({ limit: "500", ...token && { continue: token } });
      const page = await this.#api.request<List<T>>(`${this.#path}?${query}`, { signal: this.#closing.signal });
      items.push(...page.items);
      token = page.metadata.continue ?? "";
      if (!token) return { items, metadata: page.metadata };
    }
  }

  /** The server ends each watch after five minutes. One that outlasts that is a dead connection. */
  #watch(resourceVersion: string, onEvent: (type: string, object: unknown) => void): Promise<void> {
    const query = {
      watch: "true",
      allowWatchBookmarks: "true",
      timeoutSeconds: String(WATCH_SECONDS),
      resourceVersion,
    };
    return withDeadline(`watch ${this.#path}`, { timeoutMs: (WATCH_SECONDS + 30) * 1000 }, async (signal) => {
      for await (const line of this.#api.lines(`${this.#path}?${new URLSearchParams(query)}`, signal)) {
        const { type, object } = JSON.parse(line);
        // 410 makes ListWatch list again, which is also the cure for a version that the server does not know yet.
        if (type === "ERROR") return onEvent(type, { code: 410 });
        this.#failures = 0;
        onEvent(type, object);
      }
    }, this.#closing.signal).catch((error) => {
      if (error instanceof AzureError && (error.status === 410 || error.status === 504)) {
        onEvent("ERROR", { code: 410 });
      }
      throw error;
    });
  }

  async #recover(error: unknown): Promise<void> {
    if (this.#closing.signal.aborted) return;
    this.#options.logger?.warn(`Cannot follow ${this.#path}; trying again`, { error: messageOf(error) });
    await this.#pause(Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LAST_RETRY_MS));
    if (!this.#closing.signal.aborted) await this.#listWatch.start();
  }

  /** Ends early, without an error, on `close`. */
  #pause(ms: number): Promise<void> {
    return (this.#options.clock ?? systemClock).sleep(ms, this.#closing.signal).catch(() => {});
  }
}
