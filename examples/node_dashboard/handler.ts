import { createHash } from "node:crypto";
import type { KubeletClient } from "@kube-ts/kubelet-client";
import type { Html } from "./html.ts";
import { dashboardPage, failurePage } from "./page.ts";
import { hasPassword } from "./password.ts";
import { STYLE } from "./style.ts";
import { type NodeUsage, type ReadOptions, readUsage } from "./usage.ts";

export interface DashboardOptions extends ReadOptions {
  password: string;
  /** The page's heading. */
  clusterName: string;
}

const STYLE_HASH = createHash("sha256").update(STYLE.source).digest("base64");
const PAGE_HEADERS = {
  "content-type": "text/html; charset=utf-8",
  "content-security-policy": `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; frame-ancestors 'none'`,
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
};

/** Serves the page at `/`. Nothing is asked of the cluster for a request without the password. */
export function createDashboard(
  client: KubeletClient,
  { password, clusterName, ...options }: DashboardOptions,
): (request: Request) => Promise<Response> {
  const page = ({ source }: Html, status = 200) => new Response(source, { status, headers: PAGE_HEADERS });
  // Viewers who arrive during a reading share it.
  let reading: Promise<NodeUsage[]> | undefined;

  return async (request) => {
    if (!hasPassword(request, password)) {
      const headers = { "www-authenticate": 'Basic realm="Node dashboard", charset="UTF-8"' };
      return new Response("Sign in with the dashboard's password, under any user name\n", { status: 401, headers });
    }
    if (new URL(request.url).pathname !== "/") {
      return new Response("Not found\n", { status: 404 });
    }
    if (request.method !== "GET" && request.method !== "HEAD") {
      return new Response("Method not allowed\n", { status: 405, headers: { allow: "GET, HEAD" } });
    }
    reading ??= readUsage(client, options).finally(() => {
      reading = undefined;
    });
    return await reading.then(
      (nodes) => page(dashboardPage(clusterName, nodes, new Date())),
      (error: Error) => page(failurePage(clusterName, error.message), 502),
    );
  };
}
