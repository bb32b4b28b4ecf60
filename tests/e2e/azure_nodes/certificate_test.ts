import { assertEquals } from "#assert";
import { createCloud } from "@kube-ts/azure-cloud";
import { AzureSimulator } from "@kube-ts/azure-cloud/testing";
import { writeCertificate } from "../support/control_plane.ts";
import { output } from "../support/program.ts";

const FORMS: [string, string, string[]][] = [
  ["today's default", "open sesame", []],
  ["no password", "", []],
  ["a password beyond ASCII", "sésame €", []],
  ["the same under Triple DES", "sésame €", [
    "-keypbe",
    "PBE-SHA1-3DES",
    "-certpbe",
    "PBE-SHA1-3DES",
    "-macalg",
    "sha1",
  ]],
  ["the legacy ciphers", "open sesame", ["-legacy"]],
  ["no encryption", "", ["-keypbe", "NONE", "-certpbe", "NONE"]],
];

Deno.test("PKCS#12 files from openssl get a token", async (t) => {
  const dir = await Deno.makeTempDir();
  const { certFile, keyFile } = await writeCertificate(dir);
  await using azure = new AzureSimulator();
  await azure.listen();
  azure.addApplication({ clientId: "app", certificate: await Deno.readTextFile(certFile) });
  for (const [name, aadClientCertPassword, flags] of FORMS) {
    await t.step(name, async () => {
      const aadClientCertPath = `${dir}/app.pfx`;
      const files = ["-in", certFile, "-inkey", keyFile, "-out", aadClientCertPath];
      await output("openssl", ["pkcs12", "-export", ...files, "-passout", `pass:${aadClientCertPassword}`, ...flags]);
      const config = azure.config({
        aadClientId: "app",
        aadClientSecret: "",
        aadClientCertPath,
        aadClientCertPassword,
      });
      await using cloud = await createCloud({ config });
      assertEquals(await cloud.clients.disks.list(azure), []);
    });
  }
  await Deno.remove(dir, { recursive: true });
});
