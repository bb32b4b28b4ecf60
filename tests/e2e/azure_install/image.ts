/** Stands in for `docker build`: run as a program, it carries out the Dockerfile's steps in `$IMAGE_DIR`. */
import { cp } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { output } from "../support/program.ts";

export const inRepository = (path: string): string => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

const dir = Deno.env.get("IMAGE_DIR");
if (!dir) {
  throw new Error("IMAGE_DIR is not set: use tests/e2e/azure_install/run.sh");
}

const lines = Deno.readTextFileSync(inRepository("deploy/Dockerfile")).split("\n");
const instructions = (name: string) =>
  lines.filter((line) => line.startsWith(`${name} `)).map((line) => line.slice(name.length + 1));
const [workdir = "/"] = instructions("WORKDIR");
const relocated = (text: string) => text.replace(workdir, dir);

/** What the Dockerfile says, with its working directory moved to the scratch folder. */
export const image: { dir: string; env: Record<string, string>; entrypoint: string[] } = {
  dir,
  env: Object.fromEntries(instructions("ENV").map((pair) => relocated(pair).split("="))),
  entrypoint: JSON.parse(instructions("ENTRYPOINT").join()).map(relocated),
};

if (import.meta.main) {
  for (const [from = "", to] of instructions("COPY").map((paths) => paths.split(" "))) {
    await cp(inRepository(from), `${dir}/${to}`, { recursive: true });
  }
  for (const command of instructions("RUN")) {
    await output("env", [`--chdir=${dir}`, "sh", "-c", command], { env: image.env });
  }
}
