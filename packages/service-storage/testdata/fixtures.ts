/** Small helpers for this package's tests. */
import { assertEquals, assertRejects } from "#assert";
import { createHandler, type HandlerOptions, type Input, type Service, ServiceRegistry, StatusError } from "../mod.ts";

export const DUAL = "10.96.0.0/16,fd00:96::/108";
export const SERVICES = "/api/v1/namespaces/default/services";

export function service(name: string, spec: Input<Service>["spec"] = {}, metadata: Input<Service>["metadata"] = {}) {
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name, ...metadata },
    spec: { ports: [{ port: 80 }], ...spec },
  };
}

export function nodePort(name: string, port?: number, metadata = {}) {
  return service(name, { type: "NodePort", ports: [{ port: 80, nodePort: port }] }, metadata);
}

export async function refusal(call: Promise<unknown>, code: number, includes?: string) {
  const error = await assertRejects(() => call, StatusError, includes);
  assertEquals(error.code, code, error.message);
  return error;
}

export async function used(registry: ServiceRegistry) {
  return (await registry.usage()).map((range) => range.used);
}

export async function take<T>(events: AsyncIterable<T>, count = Infinity) {
  const taken: T[] = [];
  for await (const event of events) {
    taken.push(event);
    if (taken.length === count) {
      break;
    }
  }
  return taken;
}

/** Stops `performance.now()`, so that time passes only when the test says so. */
export function stoppedClock() {
  let now = performance.now();
  Object.defineProperty(performance, "now", { value: () => now, configurable: true });
  return {
    advance(ms: number) {
      now += ms;
    },
    [Symbol.dispose]: () => void Reflect.deleteProperty(performance, "now"),
  };
}

export function tempDir() {
  const path = Deno.makeTempDirSync();
  return { path, [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }) };
}

/** An in-process server. A body that is no text or bytes is sent as JSON. */
export function server(options: HandlerOptions = {}, registry = new ServiceRegistry()) {
  return { registry, ...clientOf(createHandler(registry, options)) };
}

export function clientOf(handler: (request: Request) => Promise<Response>) {
  const send = (method: string, path: string, body?: unknown, headers: Record<string, string> = {}) => {
    const isRaw = body === undefined || typeof body === "string" || body instanceof Uint8Array ||
      body instanceof ReadableStream;
    const init = {
      method,
      headers: { "content-type": "application/json", ...headers },
      body: (isRaw ? body ?? null : JSON.stringify(body)) as BodyInit,
    };
    return handler(new Request(`http://localhost${path}`, init));
  };
  return { handler, send };
}
