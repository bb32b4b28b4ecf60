import { assert, assertEquals, assertRejects, assertStringIncludes, assertThrows } from "#assert";
import type { V1Node, V1Service } from "@kubernetes/client-node";
import type { Node } from "../../nodes/node.ts";
import type { Service } from "../../services/service.ts";
import { failure } from "../../testdata/fixture.ts";
import { cluster, INTERNAL, service } from "../testdata/cluster.ts";
import { PER_PORT, SUPPORTED } from "./annotations.ts";

/** Compiles only while client-node's objects can be passed in. */
export const fromClientNode = (service: V1Service, node: V1Node): [Service, Node] => [service, node];

Deno.test("a bad Service is refused, by the name of what is wrong, with no call to Azure", async () => {
  await using c = await cluster();
  const probe = "azure-load-balancer-health-probe";
  const cases: [Record<string, string>, Service["spec"], string][] = [
    [{ "azure-load-balancer-internal": "True" }, {}, 'internal is "True", expected exactly "true" or "false"'],
    [{ "azure-load-balancer-internal": "yes" }, {}, 'internal is "yes"'],
    [{ "azure-load-balancer-tcp-idle-timeout": "3" }, {}, "a whole number from 4 to 100"],
    [{ "azure-load-balancer-tcp-idle-timeout": "4.5" }, {}, "a whole number from 4 to 100"],
    [{ [`${probe}-interval`]: "4" }, {}, "interval is"],
    [{ [`${probe}-interval`]: "30", [`${probe}-num-of-probe`]: "4" }, {}, "less than 120 s"],
    [{ "port_80_health-probe_port": "metrics" }, {}, "the name of one of the Service's ports"],
    [{ port_80_no_lb_rule: "on" }, {}, '"true" or "false"'],
    [{ "azure-pip-name": "../other" }, {}, "the name of an Azure resource"],
    [{ "azure-load-balancer-resource-group": "a/b" }, {}, "the name of an Azure resource"],
    [{ "azure-dns-label-name": "a.b" }, {}, "3 to 63 letters"],
    [{ "azure-pip-prefix-id": "block" }, {}, "the resource ID of a public IP prefix"],
    [{ "azure-load-balancer-ipv4": "fd00::1" }, {}, "an IPv4 address"],
    [{ "azure-allowed-service-tags": "*" }, {}, "service tags"],
    [{ "load-balancer-source-ranges": "10.0.0.1" }, {}, '"10.0.0.1", expected a CIDR'],
    [{}, { loadBalancerSourceRanges: ["10.0.0.0/33"] }, "expected a CIDR"],
    [{}, { loadBalancerIP: "fd00::1" }, "expected an IPv4 address"],
    [{}, { ports: [] }, "no ports"],
    [{}, { ports: [{ port: 80, protocol: "SCTP" }] }, "only an internal standard load balancer"],
    [{}, { ports: [{ port: 80, protocol: "QUIC" }] }, "expected TCP, UDP or SCTP"],
    [{ "azure-additional-public-ips": "web" }, {}, "IP addresses separated by commas"],
    [{}, { ports: [{ port: 80 }] }, "no nodePort"],
    [{}, { externalTrafficPolicy: "Local" }, "no healthCheckNodePort"],
  ];
  for (const [annotations, spec, message] of cases) {
    const error = await failure(c.ensure(service(1, annotations, spec)));
    assertStringIncludes(error.message, message);
    assertEquals(error.reason, "Invalid");
  }
  await assertRejects(
    () => c.ensure({ ...service(1), metadata: { name: "web" } }),
    TypeError,
    "metadata.uid is missing",
  );
  await assertRejects(
    () => c.lbs.delete({ metadata: { name: "a,b", uid: "1" } }),
    TypeError,
    "valid namespace and name",
  );
  assertThrows(() => c.lbs.name({ metadata: { uid: "a/b" } }), TypeError);
  assertEquals(c.azure.calls, []);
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
