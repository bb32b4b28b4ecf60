/** The Kubernetes Service API on Deno KV, behind a bearer token. Any number of instances may share the database. */
import { createHandler, ServiceRegistry, tokenAuthenticator } from "@kube-ts/service-storage";
import { openKvStore } from "@kube-ts/service-storage/kv";

const setting = (name: string) => Deno.env.get(name)?.trim() || undefined;

try {
  const token = setting("API_TOKEN");
  if (!token || !/^[!-~]{16,}$/.test(token)) {
    throw new Error("set API_TOKEN to a secret of at least 16 ASCII characters, with no spaces");
  }
  const services = new ServiceRegistry({
    store: await openKvStore(setting("KV_PATH")),
    clusterIPRange: setting("CLUSTER_IP_RANGE"),
    nodePortRange: setting("NODE_PORT_RANGE"),
    logger: console,
  });
  await services.ready(); // Refuses ranges that leave out what is already stored.
  const authenticate = tokenAuthenticator(new Map([[token, { name: "admin" }]]));
  Deno.serve(createHandler(services, { authenticate, logger: console }));
} catch (error) {
  console.error(`Cannot start the Service API: ${error instanceof Error ? error.message : error}`);
  Deno.exit(1);
}
