import { assert, assertEquals, assertStringIncludes, assertThrows } from "#assert";
import type { V1Node, V1Service } from "@kubernetes/client-node";
import type { Node } from "../../nodes/node.ts";
import type { Service } from "../../services/service.ts";
import { failure } from "../../testdata/fixture.ts";
import { cluster, INTERNAL, service } from "../testdata/cluster.ts";
import { PER_PORT, SUPPORTED } from "./annotations.ts";

/** Compiles only while client-node's objects can be passed in. */
export const fromClientNode = (service: V1Service, node: V1Node): [Service, Node] => [service, node];

Deno.test("a bad Service is refused with no call to Azure", async () => {
  await using c = await cluster();
  const error = await failure(c.ensure(service(1, { "azure-load-balancer-internal": "True" })));
  assertEquals([error.reason, c.azure.calls], ["Invalid", []]);
});

Deno.test("a Service whose UID cannot be part of a name has no load balancer name", async () => {
  await using c = await cluster();
  assertThrows(() => c.lbs.name({ metadata: { uid: "a/b" } }), TypeError);
});

Deno.test("an unsupported or misspelt annotation that would restrict access is an error", async () => {
  await using c = await cluster();
  const keys = [
    "service.beta.kubernetes.io/azure-allowed-ip-range",
    "service.beta.kubernetes.io/azure-deny-all",
    "service.beta.kubernetes.io/azure-disable-nsg-rule",
    "service.beta.kubernetes.io/azure-load-balancer-intrenal",
    "service.beta.kubernetes.io/load-balancer-source-range",
    "service.kubernetes.io/azure-load-balancer-internal",
    "azure-load-balancer-internal",
  ];
  for (const key of keys) {
    const annotated = (value: string) => ({
      ...service(1),
      metadata: { ...service(1).metadata, annotations: { [key]: value } },
    });
    const error = await failure(c.ensure(annotated("true")));
    assert(error.reason === "Unsupported" && error.message.includes(key));
    const { warnings } = await c.lbs.plan(annotated("false"), []);
    assertEquals(warnings.map(({ reason }) => reason), ["UnsupportedAnnotation"]);
  }
  assertEquals(c.azure.count({ kind: "write" }), 0);
});

Deno.test("any other Azure annotation that does nothing gets a warning event", async () => {
  await using c = await cluster({ loadBalancerSku: "basic" });
  await c.ensure(service(1, {
    ...INTERNAL,
    "azure-load-balancer-health-probe-protocol": "Https",
    "azure-dns-label-name": "web",
    port_81_no_probe_rule: "true",
    "azure-load-balancer-colour": "red",
    "port_80_health-probe_colour": "red",
    "aws-load-balancer-internal": "true",
  }));
  assertEquals(c.reasons(), [...Array(3).fill("IgnoredAnnotation"), ...Array(2).fill("UnsupportedAnnotation")]);
  assertEquals(c.events[0]!.involvedObject.uid, service(1).metadata!.uid);
});

Deno.test("the manual lists every supported annotation", async () => {
  const read = (page: string) => Deno.readTextFile(new URL(`../../../../docs/azure-${page}.md`, import.meta.url));
  const manual = (await Promise.all(["load-balancers", "security-group", "private-link"].map(read))).join();
  for (const name of [...SUPPORTED, ...PER_PORT.map((name) => `port_N_${name}`)]) {
    assertStringIncludes(manual, `\`${name}\``);
  }
});

Deno.test("a restriction that is mistyped, or lists nothing, does not leave the Service open", async () => {
  await using c = await cluster();
  const plan = (key: string, value: string) =>
    c.lbs.plan({ ...service(1), metadata: { ...service(1).metadata, annotations: { [key]: value } } }, []);
  const outcome = (key: string, value: string) => plan(key, value).then(() => "open", (error) => error.reason);
  const domain = "service.beta.kubernetes.io/";
  const cases = [
    ["service.beta.kuberentes.io/azure-load-balancer-internal", "true", "Unsupported"],
    [`${domain}azur-load-balancer-internal`, "true", "Unsupported"],
    [`${domain}azure_load_balancer_internal`, "true", "Unsupported"],
    [`${domain}loadbalancer-source-ranges`, "10.0.0.0/8", "Unsupported"],
    [`${domain}load-balancer-source-ranges`, " , ", "Invalid"],
    [`${domain}azure-allowed-service-tags`, ",", "Invalid"],
    [`${domain}load-balancer-source-ranges`, "", "open"],
    [`${domain}aws-load-balancer-internal`, "true", "open"],
    [`${domain}oci-load-balancer-internal`, "true", "open"],
    ["example.com/azure-load-balancer-internal", "true", "open"],
  ] as const;
  const found = await Promise.all(cases.map(async ([key, value]) => [key, value, await outcome(key, value)]));
  assertEquals<unknown>(found, cases);
});
