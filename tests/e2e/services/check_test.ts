import { assertEquals, assertGreater } from "#assert";
import type { Report } from "../../../packages/service-storage/cli/check/findings.ts";
import { run } from "../../../packages/service-storage/testdata/command.ts";
import { service, SERVICES } from "../../../packages/service-storage/testdata/fixtures.ts";
import { ApiServer } from "../support/control_plane.ts";

const SPECS: object[] = [
  {},
  { clusterIP: "None" },
  { type: "NodePort" },
  { type: "LoadBalancer", externalTrafficPolicy: "Local" },
  { type: "LoadBalancer", loadBalancerClass: "example.com/a" },
  { type: "ExternalName", externalName: "example.com" },
  { ipFamilyPolicy: "RequireDualStack" },
  { ipFamilyPolicy: "SingleStack" },
  { ipFamilies: ["IPv4"] },
];

Deno.test("check --against refuses the same updates as kube-apiserver, without being told its ranges", async () => {
  await using server = await ApiServer.start({ ranges: "fd00:96::/112,10.0.0.0/16" });
  async function isAccepted(method: string, path: string, object: object): Promise<boolean> {
    const headers = { "content-type": "application/json" };
    const response = await server.fetch(SERVICES + path, { method, headers, body: JSON.stringify(object) });
    await response.text();
    return response.ok;
  }

  const updates = [];
  for (const [from, before] of SPECS.entries()) {
    for (const [to, after] of SPECS.entries()) {
      assertEquals(await isAccepted("POST", "", service(`s${from}-${to}`, before)), true);
      updates.push(service(`s${from}-${to}`, after));
    }
  }
  const live = `${server.dir}/live.yaml`;
  const manifests = `${server.dir}/updates.json`;
  await Deno.writeTextFile(live, await server.kubectl(["get", "svc", "-A", "-o", "yaml"]));
  await Deno.writeTextFile(manifests, JSON.stringify({ kind: "List", items: updates }));

  const refused = new Set<string | undefined>();
  for (const update of updates) {
    const { name } = update.metadata;
    if (!await isAccepted("PUT", `/${name}`, update)) {
      refused.add(`default/${name}`);
    }
  }
  assertGreater(refused.size, 0);
  const { findings }: Report = JSON.parse((await run("check", manifests, "--against", live, "-o", "json")).said);
  assertEquals(new Set(findings.map(({ service }) => service)), refused);
});
