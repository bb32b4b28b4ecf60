import { bar, figure, gauge, LABELS, RESOURCES } from "./bars.ts";
import { type Html, html } from "./html.ts";
import type { NodeUsage, PodUsage, Resources } from "./usage.ts";

/** The rest are folded away. */
const PODS_SHOWN = 8;

function podTable(pods: PodUsage[], largest: Resources): Html {
  const cell = (pod: PodUsage, resource: keyof Resources) =>
    html`
      <td>
        <div>${figure(resource, pod[resource])}${bar(resource, pod[resource], largest[resource])}</div>
      </td>
    `;
  const row = (pod: PodUsage) =>
    html`
      <tr>
        <th scope="row"><span>${pod.namespace}/</span>${pod.name}</th>
        ${RESOURCES.map((resource) => cell(pod, resource))}
      </tr>
    `;
  return html`
    <table>
      <thead>
        <tr>
          <th>Pod</th>
          <th>${LABELS.cpu}</th>
          <th>${LABELS.memory}</th>
        </tr>
      </thead>
      <tbody>${pods.map(row)}</tbody>
    </table>
  `;
}

function podList(pods: PodUsage[]): Html {
  if (pods.length === 0) return html`<p class="empty">No running pods</p>`;
  const most = (resource: keyof Resources) => pods.reduce((most, pod) => Math.max(most, pod[resource] ?? 0), 0);
  const largest = { cpu: most("cpu"), memory: most("memory") };
  const first = podTable(pods.slice(0, PODS_SHOWN), largest), rest = pods.slice(PODS_SHOWN);
  if (rest.length === 0) return first;
  return html`${first}<details><summary>${rest.length} more</summary>${podTable(rest, largest)}</details>`;
}

function bodyOf(node: NodeUsage): Html {
  if ("problem" in node) return html`<p class="problem">${node.detail}</p>`;
  const gauges = RESOURCES.map((resource) => gauge(resource, node.used[resource], node.allocatable[resource]));
  return html`<div class="gauges">${gauges}</div>${podList(node.pods)}`;
}

function statusOf(node: NodeUsage): [state: string, text: string] {
  if ("problem" in node) return ["down", node.problem];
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
