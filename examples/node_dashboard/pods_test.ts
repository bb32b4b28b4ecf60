import { assertEquals } from "#assert";
import { podUsage } from "./pods.ts";
import { allowanceOf } from "./resources.ts";

const NO_STATS = { node: { nodeName: "node1" }, pods: [] };
const RUNNING = { ready: true, state: { running: {} } };
const BACK_OFF = { waiting: { reason: "CrashLoopBackOff", message: "back-off 10s" } };

function pod(name: string, container: object, status: object = {}) {
  return {
    metadata: { name, namespace: "default", uid: name },
    spec: { containers: [{ name: "app" }] },
    status: {
      phase: "Running",
      containerStatuses: [{ name: "app", ready: false, restartCount: 0, ...container }],
      ...status,
    },
  };
}

const exit = (exitCode: number, reason: string) => ({ terminated: { exitCode, reason } });
const init = (more: object) => ({ initContainerStatuses: [{ name: "setup", ready: false, restartCount: 0, ...more }] });

const reasons: [string | undefined, object, object?][] = [
  ["app exited with code 3", { state: BACK_OFF, lastState: exit(3, "Error") }],
  ["app exited with code 0 (Completed)", { state: BACK_OFF, lastState: exit(0, "Completed") }],
  ["app exited with code 137 (OOMKilled)", { state: exit(137, "OOMKilled") }],
  ["app: no such tag", { state: { waiting: { reason: "ErrImagePull", message: "no such tag" } } }],
  ["app is not ready", { state: { running: {} } }, init({ state: exit(0, "Completed") })],
  [
    "setup exited with code 1",
    { state: { waiting: { reason: "PodInitializing" } } },
    init({ state: exit(1, "Error") }),
  ],
  ["Low on memory", { state: exit(137, "Error") }, { phase: "Failed", reason: "Evicted", message: "Low on memory" }],
  [undefined, { ...RUNNING, lastState: exit(1, "Error") }],
];
for (const [reason, container, status] of reasons) {
  Deno.test(`a pod's reason is: ${reason}`, () => {
    assertEquals(podUsage([pod("web", container, status)], NO_STATS)[0]?.reason, reason);
  });
}

Deno.test("troubled pods come first, with or without stats, and then the busiest", () => {
  const stats = (name: string, uid: string, usageNanoCores: bigint) => ({
    podRef: { name, namespace: "default", uid },
    containers: [],
    cpu: { time: "", usageNanoCores },
  });
  const summary = { ...NO_STATS, pods: [stats("busy", "busy", 2_000_000_000n), stats("crash", "replaced", 1n)] };
  const rows = podUsage([pod("a", RUNNING), pod("busy", RUNNING), pod("crash", { state: BACK_OFF })], summary);
  assertEquals(rows.map(({ name, used }) => [name, used.cpu]), [["crash", undefined], ["busy", 2], ["a", undefined]]);
});

const limited = { name: "a", resources: { requests: { cpu: "250m" }, limits: { cpu: "1" } } };
const allowances: [string, object, object | undefined][] = [
  ["the sum of the limits", { containers: [limited, limited] }, { kind: "limit", amount: 2 }],
  ["the requests, if a container has no limit", { containers: [limited, { name: "b" }] }, {
    kind: "request",
    amount: 0.25,
  }],
  [
    "a sidecar's limit too, but not an init container's",
    { containers: [limited], initContainers: [limited, { ...limited, restartPolicy: "Always" }] },
    { kind: "limit", amount: 2 },
  ],
  ["its own limit", { containers: [limited], resources: { limits: { cpu: "3" } } }, { kind: "limit", amount: 3 }],
  ["nothing, if it asks for nothing", { containers: [{ name: "a" }] }, undefined],
];
for (const [title, spec, allowance] of allowances) {
  Deno.test(`a pod's use is drawn against ${title}`, () => {
    assertEquals<unknown>(allowanceOf({ ...pod("web", {}), spec: { containers: [], ...spec } }, "cpu"), allowance);
  });
}
