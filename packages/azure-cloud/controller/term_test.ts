import { assert } from "#assert";
import { TestCluster } from "./testdata/cluster.ts";
import { until } from "./testdata/manual_clock.ts";

const CASES = [
  { name: "routes", option: "routePeriodMs" },
  { name: "nodes", option: "nodeStatusPeriodMs" },
] as const;

for (const { name, option } of CASES) {
  Deno.test(`term: ${option} paces the ${name} loop`, async () => {
    await using t = new TestCluster();
    t.addNode("n1");
    const controller = await t.start({ controllers: [name], clusterCidrs: ["10.244.0.0/16"], [option]: 60_000 });
    const syncs = async () => {
      const metrics = await controller.handler(new Request("http://localhost/metrics"));
      return Number(/^workqueue_work_duration_seconds_count.* (\d+)$/m.exec(await metrics.text())?.[1] ?? 0);
    };
    await until(() => controller.state === "leading");
    for (let seconds = 0; seconds < 200; seconds += 10) {
      await t.clock.advance(10_000);
    }
    const count = await syncs();
    assert(count >= 3 && count <= 5, `${count} syncs in 200 s`);
  });
}
