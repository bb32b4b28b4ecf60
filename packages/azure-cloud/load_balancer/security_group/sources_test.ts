import { assertEquals, assertStringIncludes, assertThrows } from "#assert";
import { AzureError } from "../../errors.ts";
import { readAccess } from "../goal/access.ts";
import { Annotations } from "../goal/annotations.ts";
import { service } from "../testdata/cluster.ts";
import { DENY_ALL, from } from "../testdata/security.ts";
import { resolveSources } from "./sources.ts";

const RANGES = "azure-allowed-ip-ranges";
const OLDER = "load-balancer-source-ranges";
const TAGS = "azure-allowed-service-tags";

type Given = { annotations?: Record<string, string>; field?: string[]; internal?: boolean; isDenied?: boolean };

function resolve({ annotations = {}, field = [], internal = false, isDenied = false }: Given) {
  const manifest = service(1, annotations, from(...field));
  const reader = new Annotations(manifest.metadata!.annotations);
  const sources = resolveSources(readAccess(manifest, reader), { internal, isDenied });
  return { ...sources, notices: [...reader.finish(), ...sources.notices] };
}

/** Each case gives the IPv4 rules, the IPv6 rules, whether others are denied, and a part of its one warning. */
const CASES: [string, Given, string[], string[], boolean, string?][] = [
  ["a public Service admits the Internet", {}, ["Internet"], ["Internet"], false],
  ["an internal Service needs no rule", { internal: true }, [], [], false],
  [
    "ranges share a rule, sorted as text",
    { field: ["9.0.0.0/8", "100.0.0.0/8"] },
    ["100.0.0.0/8,9.0.0.0/8"],
    [],
    false,
  ],
  ["ranges go to their family", { field: [" FD00::/8", "10.0.0.0/8"] }, ["10.0.0.0/8"], ["fd00::/8"], false],
  ["ranges are minimised", { field: ["10.0.0.0/9", "10.128.0.0/9", "10.1.0.0/16"] }, ["10.0.0.0/8"], [], false],
  ["a /0 is written as it is", { field: ["0.0.0.0/0"], internal: true }, ["0.0.0.0/0"], [], false],
  [
    "both annotations count",
    { annotations: { [RANGES]: "1.0.0.0/8", [OLDER]: "3.0.0.0/8" } },
    ["1.0.0.0/8,3.0.0.0/8"],
    [],
    false,
  ],
  [
    "the field outranks the older annotation",
    { annotations: { [OLDER]: "3.0.0.0/8" }, field: ["1.0.0.0/8"] },
    ["1.0.0.0/8"],
    [],
    false,
    "has no effect",
  ],
  [
    "each tag has a rule",
    { annotations: { [TAGS]: "Sql, Storage,Sql" } },
    ["Sql", "Storage"],
    ["Sql", "Storage"],
    false,
  ],
  [
    "tags stand beside ranges",
    { annotations: { [TAGS]: "Sql" }, field: ["0.0.0.0/0"] },
    ["Sql", "0.0.0.0/0"],
    ["Sql"],
    false,
  ],
  ["a range among the tags keeps to its family", { annotations: { [TAGS]: "::/0" } }, [], ["::/0"], false],
  ["deny-all with ranges denies", { annotations: DENY_ALL, field: ["1.0.0.0/8"] }, ["1.0.0.0/8"], [], true],
  [
    "deny-all without ranges does not",
    { annotations: DENY_ALL },
    ["Internet"],
    ["Internet"],
    false,
    "no source ranges",
  ],
  [
    "a malformed range closes the Service",
    { annotations: { [RANGES]: "office" } },
    [],
    [],
    true,
    '"office" is skipped',
  ],
  [
    "a malformed range leaves the others",
    { annotations: { [RANGES]: "1.0.0.0/8,1.2.3.4" } },
    ["1.0.0.0/8"],
    [],
    true,
    '"1.2.3.4"',
  ],
  ["host bits are cleared", { field: ["10.1.2.3/8"] }, ["10.0.0.0/8"], [], false, "is read as 10.0.0.0/8"],
  [
    "host bits stay skipped behind the deny rule",
    { field: ["10.1.2.3/8"], isDenied: true },
    [],
    [],
    true,
    "expected 10.0.0.0/8",
  ],
  ["host bits are skipped under deny-all", { annotations: DENY_ALL, field: ["10.1.2.3/8"] }, [], [], true, "skipped"],
  ["a trailing comma is passed over", { annotations: { [OLDER]: "1.0.0.0/8,\n" } }, ["1.0.0.0/8"], [], false],
  ["an empty list is absent", { annotations: { [RANGES]: "" } }, ["Internet"], ["Internet"], false],
  [
    "an empty list stays closed behind the deny rule",
    { annotations: { [RANGES]: "" }, isDenied: true },
    [],
    [],
    true,
    "skipped",
  ],
  ["the deny rule alone keeps nothing closed", { isDenied: true }, ["Internet"], ["Internet"], false],
  [
    "the in-tree sharing annotation is accepted",
    { annotations: { "azure-shared-securityrule": "true" } },
    ["Internet"],
    ["Internet"],
    false,
  ],
];

for (const [name, given, ipv4, ipv6, denies, warning] of CASES) {
  Deno.test(`sources: ${name}`, () => {
    const { allowed, denyOthers, notices } = resolve(given);
    assertEquals([allowed.IPv4.map(String), allowed.IPv6.map(String), denyOthers], [ipv4, ipv6, denies]);
    assertEquals(notices.length, warning ? 1 : 0);
    if (warning) assertStringIncludes(notices[0]!.message, warning);
  });
}

const REFUSALS: [string, Given, string][] = [
  [
    "ranges in the field and the annotation",
    { annotations: { [RANGES]: "1.0.0.0/8" }, field: ["2.0.0.0/8"] },
    "to be absent",
  ],
  ["commas alone as ranges", { annotations: { [RANGES]: " , " } }, "at least one entry"],
  ["commas alone as tags", { annotations: { [TAGS]: "," } }, "at least one entry"],
  ["a field that is no CIDR", { field: ["10.0.0.0/33"] }, '"10.0.0.0/33", expected a CIDR'],
  ["an empty entry in the field", { field: [""] }, "expected a CIDR"],
  ["an older annotation that is no CIDR", { annotations: { [OLDER]: "10.0.0.1" } }, "expected a CIDR"],
  ["a tag for everyone", { annotations: { [TAGS]: "*" } }, "service tags separated by commas"],
  ["a deny-all that is no flag", { annotations: { [Object.keys(DENY_ALL)[0]!]: "yes" } }, '"true" or "false"'],
  [
    "a no-NSG-rule that is no flag",
    { annotations: { "azure-disable-load-balancer-nsg-rule": "1" } },
    '"true" or "false"',
  ],
];

for (const [name, given, message] of REFUSALS) {
  Deno.test(`sources: refuses ${name}`, () => {
    assertThrows(() => resolve(given), AzureError, message);
  });
}
