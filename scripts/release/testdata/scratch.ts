import { dirname, join } from "node:path";

export interface Scratch extends Disposable {
  root: string;
  write(files: Record<string, string>): void;
}

/** A temporary folder with the given files. */
export function scratch(files: Record<string, string> = {}): Scratch {
  const root = Deno.realPathSync(Deno.makeTempDirSync());
  function write(files: Record<string, string>): void {
    for (const [path, text] of Object.entries(files)) {
      Deno.mkdirSync(dirname(join(root, path)), { recursive: true });
      Deno.writeTextFileSync(join(root, path), text);
    }
  }
  write(files);
  return { root, write, [Symbol.dispose]: () => Deno.removeSync(root, { recursive: true }) };
}

/** The files of a workspace in which azure-cloud depends on azure-imds, and neither has any code to speak of. */
export function twoPackages(): Record<string, string> {
  const config = (id: string, imports = {}) =>
    JSON.stringify({ name: `@kube-ts/${id}`, version: "0.1.0", license: "MIT", exports: { ".": "./mod.ts" }, imports });
  return {
    "deno.json": JSON.stringify({ workspace: ["./packages/*"] }),
    "packages/azure-imds/deno.json": config("azure-imds"),
    "packages/azure-imds/mod.ts": "export const imds: number = 1;",
    "packages/azure-cloud/deno.json": config("azure-cloud", {
      "@kube-ts/azure-imds": "jsr:@kube-ts/azure-imds@^0.1.0",
    }),
    "packages/azure-cloud/mod.ts": 'export { imds } from "@kube-ts/azure-imds";',
  };
}
