// deno-lint-ignore no-import-prefix -- named in deno.json, it would be downloaded by everyone who runs a task
export { default as ts } from "npm:typescript@5.9.3";
