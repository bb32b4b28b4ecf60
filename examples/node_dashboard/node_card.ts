import { gauge } from "./bars.ts";
import { type Html, html } from "./html.ts";
import { podTable } from "./pod_table.ts";
import { RESOURCES } from "./resources.ts";
import type { NodeUsage } from "./usage.ts";

function bodyOf(node: NodeUsage): Html {
  if ("problem" in node) {
    return html`<p class="problem">${node.detail}</p>`;
  }
  const gauges = RESOURCES.map((resource) => gauge(resource, node.used[resource], node.allocatable[resource]));
  return html`<div class="gauges">${gauges}</div>${podTable(node.pods)}`;
}

function statusOf(node: NodeUsage): [state: string, text: string] {
  if ("problem" in node) {
    return ["down", node.problem];
  }
  return node.ready ? ["up", "Ready"] : ["unready", "Not ready"];
}

export function nodeCard(node: NodeUsage): Html {
  const [state, status] = statusOf(node);
  return html`
    <article class="card node ${state}">
      <header>
        <h2>${node.name}</h2>
        <span class="facts">${node.facts.join(" · ")}</span>
        <span class="status">${status}</span>
      </header>
      ${bodyOf(node)}
    </article>
  `;
}
