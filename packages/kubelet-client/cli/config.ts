import { isObject } from "../api/json.ts";
import { type Command, report } from "./command.ts";
import { byName } from "./format.ts";

/** A value that is nested deeper is printed as JSON. */
const MAX_DEPTH = 8;

function settings(value: unknown, path: string[]): [string, string][] {
  if (isObject(value) && path.length < MAX_DEPTH) {
    return Object.entries(value).flatMap(([key, member]) => settings(member, [...path, key]));
  }
  return [[path.join("."), typeof value === "string" ? value : JSON.stringify(value)]];
}

export const command: Command = {
  flags: [],
  maxOperands: 0,
  async run(invocation) {
    const results = await invocation.target.each((kubelet) => kubelet.configz());
    return await report(invocation, results, ["NODE", "SETTING", "VALUE"], (answers) => {
      return answers.flatMap(({ node, value }) => {
        return settings(value, []).sort(([a], [b]) => byName(a, b)).map((setting) => [node, ...setting]);
      });
    });
  },
};
