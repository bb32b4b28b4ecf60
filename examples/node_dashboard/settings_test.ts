import { assertEquals, assertFalse, assertThrows } from "#assert";
import { readSettings } from "./settings.ts";

const GOOD = {
  DASHBOARD_PASSWORD: "a-secret-that-is-long",
  KUBE_API_URL: "https://cluster.example",
  KUBE_TOKEN: "secret",
};
const read = (changes: Record<string, string>) => readSettings((name) => ({ ...GOOD, ...changes })[name]);

Deno.test("readSettings names the variable at fault, and not its value", () => {
  for (
    const [name, value] of [
      ["DASHBOARD_PASSWORD", "hunter2"],
      ["DASHBOARD_PASSWORD", " ".repeat(20)],
      ["KUBE_API_URL", "cluster.example:6443"],
      ["KUBE_API_URL", "http://cluster.example"],
      ["KUBE_TOKEN", ""],
      ["KUBE_CA", "/secret/ca.crt"],
    ] as const
  ) {
    assertFalse(assertThrows(() => read({ [name]: value }), Error, name).message.includes(value || "undefined"));
  }
});

Deno.test("readSettings takes a CA however it was pasted", () => {
  const pem = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----";
  for (const KUBE_CA of [pem, `\ufeff${pem}\r\n`, pem.replaceAll("\n", "\\n"), btoa(pem).replace(/.{40}/g, "$&\r\n")]) {
    assertEquals(read({ KUBE_CA }).apiServer.tls?.caData, pem);
  }
});

Deno.test("readSettings needs no token for kubectl proxy", () => {
  const { apiServer, clusterName } = read({ KUBE_API_URL: "http://localhost:8001", KUBE_TOKEN: "" });
  assertEquals([apiServer.token, clusterName], [undefined, "localhost:8001"]);
});
