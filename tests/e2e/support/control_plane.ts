/** A real etcd and kube-apiserver on loopback. Run under `scripts/isolated.sh`. */
import { eventually, freePort, output, Program } from "./program.ts";

/** Writes a self-signed certificate for localhost, good for servers and clients, that is its own CA. */
export async function writeCertificate(dir: string, name = "tls"): Promise<{ certFile: string; keyFile: string }> {
  const certFile = `${dir}/${name}.crt`;
  const keyFile = `${dir}/${name}.key`;
  await output("openssl", [
    ..."req -x509 -newkey rsa:2048 -nodes -days 2 -config /dev/null".split(" "),
    ...["-subj", `/CN=${name}`, "-keyout", keyFile, "-out", certFile],
    ...["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1,IP:::1", "-addext", "basicConstraints=critical,CA:false"],
  ]);
  return { certFile, keyFile };
}

/** A one-member etcd. */
export class Etcd implements AsyncDisposable {
  readonly url = `http://127.0.0.1:${freePort()}`;
  readonly dir = Deno.makeTempDirSync();
  readonly program = new Program("etcd", [
    ...["--data-dir", this.dir, "--listen-client-urls", this.url, "--advertise-client-urls", this.url],
    ...["--listen-peer-urls", `http://127.0.0.1:${freePort()}`, "--heartbeat-interval=20", "--election-timeout=100"],
  ]);

  static async start(): Promise<Etcd> {
    const etcd = new Etcd();
    await etcd.ready();
    return etcd;
  }

  async ready(): Promise<void> {
    await eventually("etcd", async () => (await (await fetch(`${this.url}/health`)).json()).health === "true");
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.program.stop();
    await Deno.remove(this.dir, { recursive: true });
  }
}

export interface ApiServerOptions {
  /** `--service-cluster-ip-range`. */
  ranges?: string;
  /** More kube-apiserver flags, such as `--authorization-mode=RBAC`. */
  flags?: string[];
}

/** kube-apiserver over its own etcd, with TLS and an administrator's token. Namespaces need not exist. */
export class ApiServer implements AsyncDisposable {
  readonly token = "local-test-token";
  readonly url: string;
  readonly program: Program;
  /** How long etcd and kube-apiserver took to start. */
  readyMs = 0;
  readonly #client: Deno.HttpClient;

  static async start(options: ApiServerOptions = {}): Promise<ApiServer> {
    if (!Deno.env.get("KUBE_TS_ISOLATED")) {
      throw new Error("Start kube-apiserver only under scripts/isolated.sh");
    }
    const dir = await Deno.makeTempDir();
    const { certFile, keyFile } = await writeCertificate(dir);
    const started = performance.now();
    const server = new ApiServer(new Etcd(), dir, certFile, keyFile, options);
    await server.ready();
    server.readyMs = performance.now() - started;
    return server;
  }

  private constructor(
    readonly etcd: Etcd,
    readonly dir: string,
    readonly caFile: string,
    keyFile: string,
    { ranges = "10.96.0.0/16", flags = [] }: ApiServerOptions,
  ) {
    const port = freePort();
    this.url = `https://localhost:${port}`;
    this.#client = Deno.createHttpClient({ caCerts: [Deno.readTextFileSync(caFile)] });
    Deno.writeTextFileSync(`${dir}/tokens.csv`, `${this.token},admin,1,system:masters\n`);
    this.program = new Program("kube-apiserver", [
      `--etcd-servers=${etcd.url}`,
      "--bind-address=::",
      `--advertise-address=${ranges.split(",")[0]!.includes(":") ? "::1" : "127.0.0.1"}`,
      `--secure-port=${port}`,
      `--tls-cert-file=${caFile}`,
      `--tls-private-key-file=${keyFile}`,
      `--token-auth-file=${dir}/tokens.csv`,
      "--service-account-issuer=local",
      `--service-account-key-file=${keyFile}`,
      `--service-account-signing-key-file=${keyFile}`,
      `--service-cluster-ip-range=${ranges}`,
      "--endpoint-reconciler-type=none",
      "--disable-admission-plugins=NamespaceLifecycle,ServiceAccount",
      ...flags,
    ]);
  }

  /** A request as the administrator. */
  fetch(path: string, init: RequestInit & { headers?: Record<string, string> } = {}): Promise<Response> {
    const headers = { authorization: `Bearer ${this.token}`, ...init.headers };
    return fetch(this.url + path, { ...init, headers, client: this.#client });
  }

  async ready(): Promise<void> {
    await eventually("kube-apiserver", async () => await (await this.fetch("/readyz")).text() === "ok");
  }

  /** Kills kube-apiserver and starts it again on the same port and data. */
  async restart(): Promise<void> {
    await this.program.stop();
    this.program.start();
    await this.ready();
  }

  /** Writes a kubeconfig for the token and gives its path. */
  kubeconfig(token: string = this.token): string {
    const path = Deno.makeTempFileSync({ dir: this.dir, suffix: ".kubeconfig" });
    const config = {
      apiVersion: "v1",
      kind: "Config",
      "current-context": "test",
      clusters: [{ name: "test", cluster: { server: this.url, "certificate-authority": this.caFile } }],
      users: [{ name: "test", user: { token } }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
    };
    Deno.writeTextFileSync(path, JSON.stringify(config));
    return path;
  }

  /** Runs kubectl as the administrator and gives its output. */
  kubectl(args: string[], input = ""): Promise<string> {
    return output("kubectl", args, {
      input,
      env: { KUBECONFIG: this.kubeconfig(), KUBECACHEDIR: `${this.dir}/cache` },
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#client.close();
    await this.program.stop();
    await this.etcd[Symbol.asyncDispose]();
    await Deno.remove(this.dir, { recursive: true });
  }
}
