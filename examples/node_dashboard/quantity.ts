/** Kubernetes' quantities, read and written. */

const DECIMAL: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];

/** The value of a quantity such as `3860m`, `16Gi` or `129e6`; `undefined` if it is none. */
export function parseQuantity(text = ""): number | undefined {
  const [, digits, binary, decimal = "", exponent] =
    /^\+?(\d+\.?\d*|\.\d+)(?:([KMGTPE]i)|([numkMGTPE])|[eE]([-+]?\d+))?$/.exec(text) ?? [];
  if (digits === undefined) return undefined;
  if (binary) return Number(digits) * 1024 ** BYTE_UNITS.indexOf(`${binary}B`);
  return Number(`${digits}e${exponent ?? DECIMAL[decimal] ?? 0}`);
}

/** Such as `250m` or `1.5 cores`. Like `kubectl top`, it rounds up to a millicore. */
export function formatCores(cores: number): string {
  const millicores = Math.ceil(Math.round(cores * 1e9) / 1e6), rounded = Number(cores.toFixed(2));
  return millicores < 1000 ? `${millicores}m` : `${rounded} ${rounded === 1 ? "core" : "cores"}`;
}

/** Such as `512 MiB` or `7.6 GiB`. */
export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), BYTE_UNITS.length - 1);
  const value = bytes / 1024 ** power;
  return `${Number(value.toFixed(value < 100 ? 1 : 0))} ${BYTE_UNITS[power]}`;
}
