import assert from "node:assert/strict";
import { ServiceRegistry } from "@kube-ts/service-storage";

/**
 * Checks that a Service and its claim on an address outlast the store's closing.
 *
 * @param {() => Promise<import("@kube-ts/service-storage").Store>} open
 */
export async function survivesReopening(open) {
  const first = new ServiceRegistry({ store: await open() });
  const web = await first.create({ metadata: { name: "web" }, spec: { ports: [{ port: 80 }] } });
  await first.close();
  const second = new ServiceRegistry({ store: await open() });
  assert.deepEqual(await second.get("web"), web);
  await assert.rejects(second.create({ metadata: { name: "rival" }, spec: web.spec }), /already allocated/);
  await second.close();
}
