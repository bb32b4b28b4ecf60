/** Figures, drawn as bars. They are SVG, whose widths need no inline style. */
import { type Html, html } from "./html.ts";
import { formatBytes, formatCores } from "./quantity.ts";
import type { Resources } from "./usage.ts";

export type Resource = keyof Resources;
export const RESOURCES: readonly Resource[] = ["cpu", "memory"];
export const LABELS = { cpu: "CPU", memory: "Memory" } as const;

export function figure(resource: Resource, value: number | undefined): string {
  return value === undefined ? "–" : resource === "cpu" ? formatCores(value) : formatBytes(value);
}

function percentOf(value: number | undefined, whole: number | undefined): number | undefined {
  return value !== undefined && whole ? value / whole * 100 : undefined;
}

/** The figure is always printed beside it, so screen readers skip it. */
export function bar(colour: string, value: number | undefined, whole: number | undefined): Html {
  const width = Math.min(percentOf(value, whole) ?? 0, 100).toFixed(1);
  return html`
    <svg class="bar ${colour}" aria-hidden="true">
      <rect width="${width}%" height="100%" ry="50%" />
    </svg>
  `;
}

/** Use against what is allocatable. It turns amber at 75% and red at 90%. */
export function gauge(resource: Resource, value: number | undefined, whole: number | undefined): Html {
  const percent = Math.round(percentOf(value, whole) ?? NaN);
  const colour = percent >= 90 ? "critical" : percent >= 75 ? "high" : resource;
  return html`
    <div class="gauge" data-resource="${resource}">
      <span class="label">${LABELS[resource]}</span>
      <span class="amount">${figure(resource, value)}${whole ? ` of ${figure(resource, whole)}` : ""}</span>
      <strong>${Number.isNaN(percent) ? "–" : `${percent}%`}</strong>
      ${bar(colour, value, whole)}
    </div>
  `;
}
