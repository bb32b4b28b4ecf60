/** Figures, drawn as bars. They are SVG, whose widths need no inline style. */
import { formatBytes, formatCores } from "./format.ts";
import { type Html, html } from "./html.ts";
import type { Allowance, Resource } from "./resources.ts";

export const LABELS = { cpu: "CPU", memory: "Memory" } as const;

function figure(resource: Resource, value: number | undefined): string {
  if (value === undefined) {
    return "–";
  }
  return resource === "cpu" ? formatCores(value) : formatBytes(value);
}

function percentOf(value: number | undefined, whole: number | undefined): number | undefined {
  return value !== undefined && whole ? value / whole * 100 : undefined;
}

/** A bar turns amber at 75% and red at 90%. */
function colourOf(resource: Resource, percent = 0): string {
  if (Math.round(percent) >= 90) {
    return "critical";
  }
  return Math.round(percent) >= 75 ? "high" : resource;
}

/** The figure is always printed beside it, so screen readers skip it. */
function bar(colour: string, percent = 0): Html {
  return html`
    <svg class="bar ${colour}" aria-hidden="true">
      <rect width="${Math.min(percent, 100).toFixed(1)}%" height="100%" ry="50%" />
    </svg>
  `;
}

/** A node's use against what is allocatable. */
export function gauge(resource: Resource, value: number | undefined, whole: number | undefined): Html {
  const percent = percentOf(value, whole);
  return html`
    <div class="gauge" data-resource="${resource}">
      <span class="label">${LABELS[resource]}</span>
      <span class="amount">${figure(resource, value)}${whole ? ` of ${figure(resource, whole)}` : ""}</span>
      <strong>${percent === undefined ? "–" : `${Math.round(percent)}%`}</strong>
      ${bar(colourOf(resource, percent), percent)}
    </div>
  `;
}

/** A pod's use against its limit or request. A pod may pass its request, so only a limit makes the bar a warning. */
export function meter(resource: Resource, value: number | undefined, allowance: Allowance | undefined): Html {
  if (!allowance) {
    return value === undefined ? html`–` : html`${figure(resource, value)} <small>no limit</small>`;
  }
  const percent = percentOf(value, allowance.amount);
  const colour = allowance.kind === "limit" ? colourOf(resource, percent) : resource;
  const whole = `of ${figure(resource, allowance.amount)} ${allowance.kind}`;
  return html`${figure(resource, value)} <small>${whole}</small>${bar(colour, percent)}`;
}
