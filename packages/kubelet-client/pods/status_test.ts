import { assertEquals } from "#assert";
import { POD_CASES, podOf } from "../testdata/pod_states.ts";
import { podStatus } from "./status.ts";

for (const [name, podCase] of Object.entries(POD_CASES)) {
  Deno.test(`podStatus() gives kubectl's columns: ${name}`, () => {
    const { readyContainers, totalContainers, status, restarts } = podStatus(podOf(name, podCase));
    assertEquals(`${readyContainers}/${totalContainers} ${status} ${restarts}`, podCase.columns);
  });
}

Deno.test("podStatus() calls a pod healthy only if it is wholly ready or has succeeded", () => {
  const healthy = Object.entries(POD_CASES).filter(([name, podCase]) => podStatus(podOf(name, podCase)).healthy);
  assertEquals(healthy.map(([name]) => name), [
    "running",
    "completed",
    "init restarts are forgotten",
    "sidecar running",
  ]);
});

Deno.test("podStatus() gives the time of the latest restart", () => {
  const containers = ["2025-01-02T00:00:00Z", "2025-01-01T00:00:00Z"].map((finishedAt) => {
    return { ready: false, restartCount: 1, lastState: { terminated: { exitCode: 1, finishedAt } } };
  });
  assertEquals(podStatus(podOf("web", { columns: "", containers })).lastRestartTime, "2025-01-02T00:00:00Z");
});
