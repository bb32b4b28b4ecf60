/** Recorded ARM traffic. */

export type Json = Record<string, unknown> & {
  error?: { code: string };
  status?: string;
  value?: Json[];
  properties?: { provisioningState?: string };
};

export interface Exchange {
  n: number;
  request: { method: string; url: string; headers?: Record<string, string>; body?: Json };
  response: { status: number; headers?: Record<string, string>; body?: Json };
}

export const RECORDED_ORIGIN = "https://management.azure.com";
export const POLLING_HEADERS = ["azure-asyncoperation", "location"];

/** The JSON files of a folder of `../shared/azure`, by name. */
export function sharedFiles(folder: string): [string, Uint8Array][] {
  const base = new URL(`../../../../shared/azure/${folder}/`, import.meta.url);
  const names = [...Deno.readDirSync(base)].map(({ name }) => name).filter((name) => name.endsWith(".json")).sort();
  if (names.length === 0) {
    throw new Error(`No JSON file in ${base}`);
  }
  return names.map((name) => [name, Deno.readFileSync(new URL(name, base))]);
}

export function recordings(): [string, Exchange[]][] {
  return sharedFiles("recordings").map(([name, bytes]) => [name, JSON.parse(new TextDecoder().decode(bytes))]);
}

export function pathOf({ request }: Exchange): string {
  return new URL(request.url).pathname;
}

/** Whether it asks about an operation: only those lie outside every resource group. */
export function isPoll(exchange: Exchange): boolean {
  return !pathOf(exchange).includes("/resourceGroups/");
}
