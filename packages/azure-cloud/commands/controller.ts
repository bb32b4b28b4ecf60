import { parseArgs } from "node:util";
import {
  type ControllerLogger,
  type ControllerName,
  type ControllerOptions,
  settingsOf,
} from "../controller/options.ts";
import { messageOf } from "../runtime/error.ts";
import { printable } from "../runtime/printable.ts";
import { listen, parseInteger, untilStopped } from "./service_process.ts";
import { parseDuration, readConfigFile, UsageError } from "./usage.ts";

const HELP = `Usage: azure controller [--cloud-config FILE] [--kubeconfig FILE] [FLAGS]

Runs the cloud controller until SIGINT or SIGTERM: it initialises Nodes, deletes those whose machines
are gone, and keeps load balancers and routes. Exits with 1 if it loses its lease.

  --cloud-config FILE     JSON or YAML (default: wait for secret kube-system/azure-cloud-provider)
  --kubeconfig FILE       (default: the pod's service account)
  --cluster-name NAME     Load balancers and public IPs are named after it (default kubernetes)
  --cluster-cidr CIDRS    The pod network, one CIDR for each IP family. Without it, no routes are kept
  --controllers NAMES     Some of nodes,node-lifecycle,services,routes (default: all)
  --resync-period TIME    Between checks of addresses and load balancers (default 5m)
  --monitor-period TIME   Between checks of routes, and of nodes that are not Ready (default 5s)
  --port PORT             Serves /healthz, /readyz and /metrics (default 10258; 0 takes a free one)
  --bind-address IP       (default 127.0.0.1; the endpoints are plain HTTP and ask for no credentials)

  --no-leader-elect                       Start at once. Safe only with a single replica
  --leader-elect-lease-duration TIME      (default 15s)
  --leader-elect-renew-deadline TIME      (default 10s)
  --leader-elect-retry-period TIME        (default 2s)
  --leader-elect-resource-name NAME       (default cloud-controller-manager)
  --leader-elect-resource-namespace NAME  (default kube-system)`;

const text = { type: "string" } as const;

const FLAGS = {
  "cloud-config": text,
  kubeconfig: text,
  "cluster-name": text,
  "cluster-cidr": { ...text, multiple: true },
  controllers: { ...text, multiple: true },
  "resync-period": text,
  "monitor-period": text,
  port: { ...text, default: "10258" },
  "bind-address": { ...text, default: "127.0.0.1" },
  "no-leader-elect": { type: "boolean" },
  "leader-elect-lease-duration": text,
  "leader-elect-renew-deadline": text,
  "leader-elect-retry-period": text,
  "leader-elect-resource-name": text,
  "leader-elect-resource-namespace": text,
  help: { type: "boolean", short: "h" },
} as const;

const line = (level: string) => (message: string, fields?: Record<string, unknown>) =>
  console.error(printable(
    `${new Date().toISOString()} ${level} ${message}${fields ? ` ${JSON.stringify(fields)}` : ""}`.replaceAll(
      "\n",
      " ",
    ),
  ));

const logger: Required<ControllerLogger> = { info: line("info"), warn: line("warning") };

/** The `controller` command. */
export async function run(args: string[]): Promise<number> {
  const { values } = parseArgs({ args, options: FLAGS });
  if (values.help) {
    console.log(HELP);
    return 0;
  }
  const duration = (value: string | undefined) => value === undefined ? undefined : parseDuration(value);
  const list = (given: string[] | undefined) => given?.join().split(",").map((item) => item.trim());
  const port = parseInteger("--port", values.port, 0, 65535);
  const options: ControllerOptions = {
    logger,
    clusterName: values["cluster-name"],
    clusterCidrs: list(values["cluster-cidr"]),
    controllers: list(values.controllers) as ControllerName[] | undefined,
    resyncPeriodMs: duration(values["resync-period"]),
    monitorPeriodMs: duration(values["monitor-period"]),
    leaderElection: !values["no-leader-elect"] && {
      name: values["leader-elect-resource-name"],
      namespace: values["leader-elect-resource-namespace"],
      leaseDurationMs: duration(values["leader-elect-lease-duration"]),
      renewDeadlineMs: duration(values["leader-elect-renew-deadline"]),
      retryPeriodMs: duration(values["leader-elect-retry-period"]),
    },
  };
  try {
    settingsOf(options, "");
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
  const config = values["cloud-config"] === undefined ? undefined : await readConfigFile(values["cloud-config"]);
  // client-node takes most of a second to load, which help and usage errors need not wait for.
  const kubeConfig = await (await import("./kubeconfig.ts")).loadKubeConfig(values.kubeconfig);
  const { startController } = await import("../controller/mod.ts");

  // The port comes first: if it is taken, the lease is never touched.
  let handler = (_: Request) => Promise.resolve(new Response("starting\n", { status: 503 }));
  const server = listen(values["bind-address"], port, (request) => handler(request));
  try {
    logger.info(`Serving health and metrics on ${server.url}`);
    if (!options.clusterCidrs) logger.info("No routes are kept, because there is no --cluster-cidr");
    const controller = await startController(kubeConfig, { ...options, config });
    handler = controller.handler;
    await untilStopped(controller.finished);
    await controller.close();
    logger.info("Stopped");
    return 0;
  } finally {
    await server.close();
  }
}
