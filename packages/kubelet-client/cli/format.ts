import { printable } from "../errors.ts";

export type Row = readonly (string | number | undefined)[];

/** Aligned columns. Cells come from servers, so control characters are taken out. */
export function table(header: Row, rows: readonly Row[]): string {
  const lines = [header, ...rows].map((row) => row.map((cell) => printable(String(cell ?? "-"), 4096)));
  const widths = header.map((_, column) => lines.reduce((width, line) => Math.max(width, line[column]!.length), 0));
  return lines.map((line) => `${line.map((cell, column) => cell.padEnd(widths[column]!)).join("   ").trimEnd()}\n`)
    .join("");
}

export function millicores(nanoCores: bigint | undefined): string | undefined {
  return nanoCores === undefined ? undefined : `${Math.ceil(Number(nanoCores) / 1e6)}m`;
}

export function binarySize(bytes: bigint | undefined): string | undefined {
  if (bytes === undefined) return undefined;
  let size = Number(bytes), unit = 0;
  for (; size >= 1024 && unit < 6; unit++) size /= 1024;
  return unit === 0 ? String(size) : `${size.toFixed(size < 10 ? 1 : 0)}${"KMGTPE"[unit - 1]}i`;
}

export function percent(value: number | undefined): string | undefined {
  return value === undefined ? undefined : `${Math.round(value)}%`;
}

export function age(since: string | undefined): string | undefined {
  const seconds = Math.max(0, (Date.now() - Date.parse(since ?? "")) / 1000);
  if (Number.isNaN(seconds)) return undefined;
  const [unit, length] = ([["d", 86400], ["h", 3600], ["m", 60]] as const).find(([, n]) => seconds >= 2 * n) ??
    ["s", 1];
  return `${Math.floor(seconds / length)}${unit}`;
}

export const byName: (a: string, b: string) => number = new Intl.Collator("en", { numeric: true }).compare;
