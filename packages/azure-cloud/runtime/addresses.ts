/** IP addresses and CIDR ranges. A library, or even `node:net`, would slow every import of the package. */

export type Family = "IPv4" | "IPv6";

/** The family of a bare address; `undefined` if it is none. */
export function familyOf(text: string): Family | undefined {
  if (/^((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\.){4}$/.test(`${text}.`)) return "IPv4";
  return /^[\da-f:.]+$/i.test(text) && URL.canParse(`http://[${text}]/`) ? "IPv6" : undefined;
}

/** The shortest lower-case spelling of an IPv6 address. Any other text comes back as it is. */
export function canonicalAddress(text: string): string {
  return text.includes(":") && familyOf(text) ? new URL(`http://[${text}]`).hostname.slice(1, -1) : text;
}

export function sameAddress(a: string | undefined, b: string | undefined): boolean {
  return a !== undefined && b !== undefined && canonicalAddress(a) === canonicalAddress(b);
}

/** A CIDR range, written canonically with its host bits cleared. */
export interface Range {
  family: Family;
  length: number;
  text: string;
}

export function parseRange(text: string): Range | undefined {
  const [, address = "", digits] = /^(.+)\/(\d{1,3})$/.exec(text) ?? [];
  const family = familyOf(address);
  const length = Number(digits);
  if (!family || length > (family === "IPv4" ? 32 : 128)) return undefined;
  const network = family === "IPv4"
    ? keepBits(address.split(".").map(Number), 8, length).join(".")
    : canonicalAddress(keepBits(ipv6Groups(address), 16, length).map((group) => group.toString(16)).join(":"));
  return { family, length, text: `${network}/${length}` };
}

export function rangeContains(cidr: string, address: string): boolean {
  const range = parseRange(cidr);
  return range !== undefined && parseRange(`${address}/${range.length}`)?.text === range.text;
}

function ipv6Groups(address: string): number[] {
  const [head = [], tail = []] = canonicalAddress(address).split("::").map((half) => half ? half.split(":") : []);
  return [...head, ...Array(8 - head.length - tail.length).fill("0"), ...tail].map((group) => parseInt(group, 16));
}

function keepBits(groups: number[], width: number, length: number): number[] {
  return groups.map((group, index) => {
    const cleared = Math.min(width, Math.max(0, (index + 1) * width - length));
    return group >> cleared << cleared;
  });
}
