import { gauge } from "./bars.ts";
import { type Html, html } from "./html.ts";
import { nodeCard } from "./node_card.ts";
import { countTroubled } from "./pods.ts";
import { type Resource, RESOURCES } from "./resources.ts";
import { STYLE } from "./style.ts";
import type { NodeUsage, Reading } from "./usage.ts";

function layout(clusterName: string, note: Html | string, content: Html): Html {
  // deno-fmt-ignore
  return html`<!DOCTYPE html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <title>${clusterName} · Nodes</title>
        <style>${STYLE}</style>
      </head>
      <body>
        <header class="top">
          <div><p class="label">Node dashboard</p><h1>${clusterName}</h1></div>
          <p>${note} <a href="./">Refresh</a></p>
        </header>
        <main>${content}</main>
      </body>
    </html>`;
}

/** A node counts towards both sides of a total, or towards neither. */
function totalGauge(resource: Resource, nodes: (NodeUsage & Reading)[]): Html {
  const counted = nodes.filter((node) => node.used[resource] !== undefined && node.allocatable[resource]);
  const sum = (side: "used" | "allocatable") =>
    counted.length ? counted.reduce((sum, node) => sum + (node[side][resource] ?? 0), 0) : undefined;
  return html`<div class="card">${gauge(resource, sum("used"), sum("allocatable"))}</div>`;
}

function totals(nodes: NodeUsage[]): Html {
  const answered = nodes.filter((node) => "used" in node);
  const pods = answered.flatMap((node) => node.pods);
  const troubled = countTroubled(pods);
  return html`
    <section class="totals" aria-label="Totals">
      <div class="card count ${answered.length < nodes.length ? "down" : "up"}">
        <span class="label">Nodes answering</span>
        <strong>${answered.length} <small>of ${nodes.length}</small></strong>
      </div>
      <div class="card count ${troubled > 0 ? "down" : "up"}">
        <span class="label">Pods healthy</span>
        <strong>${pods.length - troubled} <small>of ${pods.length}</small></strong>
      </div>
      ${RESOURCES.map((resource) => totalGauge(resource, answered))}
    </section>
  `;
}

export function dashboardPage(clusterName: string, nodes: NodeUsage[], time: Date): Html {
  const stamp = time.toISOString();
  const note = html`Read at <time datetime="${stamp}">${stamp.slice(11, 19)} UTC</time>`;
  const content = html`
    ${totals(nodes)}
    <section class="nodes" aria-label="Nodes">
      ${nodes.length ? nodes.map(nodeCard) : html`<p class="card empty">No nodes were found</p>`}
    </section>
    <footer>
      A node's bars show use against what is allocatable, and a pod's against its limit, or else its request. Memory is the
      working set. Totals cover the nodes that answered.
    </footer>
  `;
  return layout(clusterName, note, content);
}

export function failurePage(clusterName: string, message: string): Html {
  const content = html`
    <article class="card node down">
      <header>
        <h2>Cannot list the cluster's nodes</h2>
      </header>
      <p class="problem">${message}</p>
    </article>
  `;
  return layout(clusterName, "", content);
}
