/** A one-member etcd with flags of the test's choice. */
import { tempDir } from "../../../packages/service-storage/testdata/fixtures.ts";
import { eventually, freePort, output, Program } from "./program.ts";

/** A later flag wins over an earlier one. `tls` holds the files that its clients need. */
export async function startEtcd(flags: string[], tls?: { caFile: string; certFile: string; keyFile: string }) {
  const dir = tempDir();
  const url = `${tls ? "https" : "http"}://127.0.0.1:${freePort()}`;
  const program = new Program("etcd", [
    `--data-dir=${dir.path}`,
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    `--listen-peer-urls=http://127.0.0.1:${freePort()}`,
    "--heartbeat-interval=20",
    "--election-timeout=100",
    ...flags,
  ]);
  const tlsFlags = tls ? [`--cacert=${tls.caFile}`, `--cert=${tls.certFile}`, `--key=${tls.keyFile}`] : [];
  const etcdctl = (line: string) => output("etcdctl", [`--endpoints=${url}`, ...tlsFlags, ...line.split(" ")]);
  await eventually("etcd", () => etcdctl("endpoint status"));
  return { url, program, etcdctl, [Symbol.asyncDispose]: () => program.stop().then(dir[Symbol.dispose]) };
}
