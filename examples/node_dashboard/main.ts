/** A dashboard of a cluster's CPU and memory use: one server-rendered page, behind a password. */
import { KubeletClient } from "@kube-ts/kubelet-client";
import { createDashboard } from "./handler.ts";
import { readSettings } from "./settings.ts";

try {
  const { apiServer, ...options } = readSettings((name) => Deno.env.get(name));
  Deno.serve(createDashboard(new KubeletClient({ apiServer }), options));
} catch (error) {
  console.error(`Cannot start the dashboard: ${error instanceof Error ? error.message : error}`);
  Deno.exit(1);
}
