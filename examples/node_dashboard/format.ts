/** Figures, in the unit that fits. */

const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];

/** Such as `250m` or `1.5 cores`. Like `kubectl top`, it rounds up to a millicore. */
export function formatCores(cores: number): string {
  const millicores = Math.ceil(Math.round(cores * 1e9) / 1e6);
  if (millicores < 1000) {
    return `${millicores}m`;
  }
  const rounded = Number(cores.toFixed(2));
  return `${rounded} ${rounded === 1 ? "core" : "cores"}`;
}

/** Such as `512 MiB` or `7.6 GiB`. */
export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), BYTE_UNITS.length - 1);
  const value = bytes / 1024 ** power;
  return `${Number(value.toFixed(value < 100 ? 1 : 0))} ${BYTE_UNITS[power]}`;
}
