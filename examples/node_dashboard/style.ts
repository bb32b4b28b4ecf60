import { Html } from "./html.ts";

/** The page's one style sheet. It follows the viewer's choice of light or dark. */
export const STYLE = new Html(`
:root {
  color-scheme: light dark;
  --page: light-dark(#f4f6fa, #0b0f19);
  --card: light-dark(#fff, #131a28);
  --line: light-dark(#e2e7f0, #242e42);
  --track: light-dark(#edf0f6, #1e2739);
  --text: light-dark(#141b2b, #e9eef8);
  --muted: light-dark(#5b667c, #93a0b8);
  --cpu: light-dark(#2f66ee, #5b9bff);
  --memory: light-dark(#8647ea, #b18cff);
  --good: light-dark(#0a7a4c, #45d69a);
  --warn: light-dark(#a85f00, #fbbd45);
  --bad: light-dark(#c92a3e, #ff7585);
}
* { box-sizing: border-box; margin: 0 }
html { background: radial-gradient(70rem 26rem at 25% -8rem, #5b8cff26, transparent) no-repeat var(--page) }
body {
  max-width: 80rem; margin: auto; padding: 2rem clamp(1rem, 4vw, 2.5rem); color: var(--text);
  font: 0.875rem/1.45 Inter, system-ui, sans-serif; font-variant-numeric: tabular-nums; overflow-wrap: anywhere;
}
main, .nodes, .totals { display: grid; gap: 1rem }
h1 { font-size: 1.75rem; letter-spacing: -0.02em; line-height: 1.25 }
h2 { font-size: 1.0625rem }
footer, .facts, .amount, .empty, small, summary, tbody th span, .top p { color: var(--muted) }
footer { font-size: 0.75rem }
.label, thead th {
  color: var(--muted); font-size: 0.6875rem; font-weight: 600; letter-spacing: 0.07em; text-transform: uppercase;
}
.card { background: var(--card); border: 1px solid var(--line); border-radius: 0.875rem; padding: 1.125rem 1.375rem }

.top { display: flex; flex-wrap: wrap; gap: 0.75rem; align-items: end; justify-content: space-between }
main { margin-top: 1.5rem }
.top a {
  display: inline-block; margin-left: 0.625rem; padding: 0.375rem 0.875rem; color: var(--text); font-weight: 600;
  background: var(--card); border: 1px solid var(--line); border-radius: 0.5rem; text-decoration: none;
}
.top a:hover { border-color: var(--cpu) }

.totals { grid-template-columns: 2fr 2fr 3fr 3fr }
.totals .card { display: grid; align-content: space-between }
.count strong { color: var(--state); font-size: 1.875rem; line-height: 1.3 }
.count small { font-size: 1rem; font-weight: 400 }

.gauges { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(12rem, 100%), 1fr)); gap: 1rem 2rem }
.gauge { display: grid; grid-template-columns: 1fr auto; align-items: end }
.gauge .amount { grid-row: 2 }
.gauge strong { grid-area: 1 / 2 / 3; font-size: 1.5rem; line-height: 1.2 }
.gauge .bar { grid-column: 1 / 3; height: 0.625rem; margin-top: 0.5rem }
.bar { width: 100%; height: 0.375rem; border-radius: 1rem; background: var(--track) }
.cpu { fill: var(--cpu) } .memory { fill: var(--memory) } .high { fill: #f5a524 } .critical { fill: var(--bad) }

.nodes { grid-template-columns: minmax(0, 1fr) }
.up { --state: var(--good) } .unready { --state: var(--warn) } .down { --state: var(--bad) }
.node header { display: flex; flex-wrap: wrap; gap: 0.25rem 0.75rem; align-items: baseline; margin-bottom: 1rem }
.node.down { border-color: color-mix(in srgb, var(--bad) 40%, var(--card)) }
.node.down header { margin-bottom: 0.375rem }
.status {
  margin-left: auto; padding: 0.125rem 0.625rem; border-radius: 1rem; color: var(--state); font-size: 0.75rem;
  font-weight: 600; background: color-mix(in srgb, var(--state) 12%, transparent);
}
.status::before { content: "● " / "" }
.problem { color: var(--bad); font: 0.8125rem/1.5 ui-monospace, monospace }

table { width: 100%; margin-top: 1rem; border-collapse: collapse; table-layout: fixed }
th, td { padding: 0.5rem 0; text-align: left; vertical-align: top }
thead th:first-child { width: 23%; padding-left: 0.75rem }
thead th:nth-child(2) { width: 35% }
th + th, td { padding-left: 1.5rem }
td:last-child { padding-right: 0.75rem }
tbody tr { border-top: 1px solid var(--line) }
tbody th { padding-left: 0.75rem; font-weight: 500 }
td small { font-size: 0.75rem }
.state strong { margin-right: 0.25rem; color: var(--good); font-weight: 600 }
.reason { font-size: 0.8125rem }
.troubled { background: color-mix(in srgb, var(--bad) 7%, transparent) }
.troubled .state strong { color: var(--bad) }
.meter .bar { display: block; margin-top: 0.25rem }
details table { margin: 0 }
summary { padding-top: 0.5rem; border-top: 1px solid var(--line); cursor: pointer }
.node .empty { margin-top: 1rem }

@media (max-width: 56rem) { .totals { grid-template-columns: 1fr 1fr } }
@media (max-width: 44rem) {
  .totals .card:not(.count) { grid-column: 1 / 3 }
  thead { display: none }
  tbody tr { display: grid; grid-template-columns: 1fr 1fr; gap: 0.25rem 1rem; padding: 0.5rem }
  tbody th, td, td:last-child { padding: 0 }
  tbody th, .state { grid-column: 1 / 3 }
  .meter::before { content: attr(data-label); display: block; color: var(--muted); font-size: 0.6875rem }
}
`);
