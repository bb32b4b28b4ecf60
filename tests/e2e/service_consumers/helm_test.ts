import { assertEquals } from "#assert";
import { run } from "../support/program.ts";
import { Cluster } from "./cluster.ts";

const CHART = `${import.meta.dirname}/chart`;
const WAIT = ["--wait", "--timeout=60s"];

for (const serverSide of [true, false]) {
  Deno.test(`Helm manages a release with ${serverSide ? "server" : "client"}-side apply`, async (t) => {
    await using cluster = await Cluster.start();
    let log = "";
    async function helm(...args: string[]): Promise<string> {
      const { code, stdout, stderr } = await run("helm", [...args, "--namespace=shop", "--debug"], {
        env: cluster.env,
      });
      assertEquals(code, 0, stderr);
      log += stderr;
      return stdout;
    }
    const get = (what: string, path: string) => cluster.kubectl("get", what, "--namespace=shop", `-o=jsonpath=${path}`);
    const ports = () => get("services", "{range .items[*]}{.metadata.name}:{.spec.ports[*].port} {end}");
    const clusterIP = () => get("service/one-web", "{.spec.clusterIP}");
    let firstClusterIP = "";

    await t.step("install", async () => {
      await helm("install", "one", CHART, "--create-namespace", `--server-side=${serverSide}`, ...WAIT);
      assertEquals(await ports(), "one-web:80 ");
      assertEquals(await get("secret/one-login", "{.data.user}"), btoa("shop"));
      firstClusterIP = await clusterIP();
    });

    await t.step("upgrade --wait", async () => {
      await helm("upgrade", "one", CHART, "--set=port=81,admin=true", ...WAIT);
      assertEquals(await ports(), "one-admin:9000 one-web:81 ");
      assertEquals(await get("configmap/one-settings", "{.data.port}"), "81");
      assertEquals(await clusterIP(), firstClusterIP);
    });

    await t.step("rollback", async () => {
      await helm("rollback", "one", "1", ...WAIT);
      assertEquals(await ports(), "one-web:80 ");
      const history: { status: string }[] = JSON.parse(await helm("history", "one", "-o=json"));
      assertEquals(history.map(({ status }) => status), ["superseded", "superseded", "deployed"]);
    });

    await t.step("uninstall", async () => {
      await helm("uninstall", "one", ...WAIT);
      assertEquals(await get("services,configmaps,secrets", "{.items[*].metadata.name}"), "");
    });

    await t.step("no list or watch failed", () => cluster.assertNoFailedListOrWatch(log));
  });
}
