/** Label selectors, such as `tier in (web, db), !canary`. */
import { badRequest, quote } from "../api/failures.ts";
import { own } from "../encoding/tree.ts";
import { labelValue, qualifiedName } from "../validation/formats.ts";

type Labels = Record<string, string> | undefined;

const WORD = "[^\\s=!(),<>]";
const REQUIREMENT = new RegExp(
  `\\s*(?:!\\s*(?<absent>${WORD}+)|(?<key>${WORD}+)` +
    `(?:\\s*(?<operator>==?|!=|<|>)\\s*(?<value>${WORD}+)?|\\s+(?<member>in|notin)\\s*\\((?<values>[^()]*)\\))?)` +
    `\\s*(?:,(?=\\s*\\S)|$)`,
  "y",
);

export function parseLabelSelector(selector: string): (labels: Labels) => boolean {
  const refuse = (why: string) => badRequest(`invalid label selector ${quote(selector)}: ${why}`);
  const text = selector.trim().replace(/\s+/g, " ");
  const tests: ((labels: Labels) => boolean)[] = [];
  for (let at = 0; at < text.length; at = REQUIREMENT.lastIndex) {
    REQUIREMENT.lastIndex = at;
    const groups = REQUIREMENT.exec(text)?.groups;
    if (!groups) {
      throw refuse(`expected key, !key, key=value, key!=value or key in (a,b) at ${quote(text.slice(at))}`);
    }
    const { absent, key = absent!, member, operator = member, value = "" } = groups;
    const values = groups.values?.split(",").map((item) => item.trim()) ?? [value];
    const why = qualifiedName(key) ?? values.map(labelValue).find(Boolean);
    if (why) {
      throw refuse(why);
    }

    if (!operator) {
      tests.push((labels) => (own(labels, key) === undefined) === !!absent);
    } else if (operator === "<" || operator === ">") {
      if (!/^\d+$/.test(value)) {
        throw refuse(`${operator} needs an integer`);
      }
      tests.push((labels) => {
        const actual = own(labels, key) ?? "";
        return /^\d+$/.test(actual) && (operator === "<" ? +actual < +value : +actual > +value);
      });
    } else {
      const allowed = new Set<string | undefined>(values);
      const wanted = operator !== "!=" && operator !== "notin";
      tests.push((labels) => allowed.has(own(labels, key)) === wanted);
    }
  }
  return (labels) => tests.every((test) => test(labels));
}
