/** What a release tag, such as `azure-imds-v0.1.0`, may publish. */
import type { Package } from "./workspace.ts";

async function isOnJsr({ name, version }: Package, fetch: typeof globalThis.fetch): Promise<boolean> {
  const response = await fetch(`https://jsr.io/${name}/meta.json`, { signal: AbortSignal.timeout(30_000) });
  const body = await response.text();
  if (response.status === 404) {
    return false;
  }
  if (!response.ok) {
    throw new Error(`Cannot list the versions of ${name}: JSR answered ${response.status}`);
  }
  const published = (JSON.parse(body) as { versions: Record<string, { yanked?: boolean }> }).versions[version];
  return published !== undefined && !published.yanked;
}

/** Gives the tag's package, if the tag has its version and the siblings that it was tested with are published. */
export async function packageOfTag(tag: string, packages: Package[], fetch: typeof globalThis.fetch): Promise<Package> {
  const member = packages.find(({ id }) => tag.startsWith(`${id}-v`));
  if (!member) {
    const names = packages.map(({ id }) => id).join(", ");
    throw new Error(`Cannot publish "${tag}": expected PACKAGE-vVERSION, where PACKAGE is one of ${names}`);
  }
  if (tag !== `${member.id}-v${member.version}`) {
    throw new Error(`Cannot publish "${tag}": packages/${member.id}/deno.json has version ${member.version}`);
  }
  for (const sibling of packages.filter(({ name }) => name in member.siblings)) {
    if (await isOnJsr(sibling, fetch)) {
      continue;
    }
    throw new Error(`Cannot publish "${tag}": publish ${sibling.id}-v${sibling.version} first, which it depends on`);
  }
  return member;
}
