import { Buffer } from "node:buffer";
import type { RequestOptions } from "node:https";
import type { Cluster, KubeConfig, User } from "@kubernetes/client-node";
import { KubeletError, messageOf, printable } from "../errors.ts";
import type { ApiServerOptions } from "../nodes/api_server.ts";
import { httpConnectDialer } from "../transport/connect_proxy.ts";
import { abortable } from "../transport/deadline.ts";
import type { Dialer, TlsOptions, TransportOptions } from "../transport/types.ts";

/** Who a kubeconfig's user is. */
export type Identity = Pick<TransportOptions, "token" | "tokenFile"> & {
  tls: Pick<TlsOptions, "certData" | "certFile" | "keyData" | "keyFile">;
};

function unusable(why: string): KubeletError {
  return new KubeletError("BadCredentials", `Cannot use the kubeconfig: ${why}`);
}

function fromBase64(data: string | undefined): Uint8Array | undefined {
  return data ? Buffer.from(data, "base64") : undefined;
}

/** The current context's cluster and user. */
export function currentContext(config: KubeConfig): { cluster: Cluster; user: User | undefined } {
  const name = config.getCurrentContext(), context = config.getContextObject(name);
  if (!context) {
    const known = printable(config.getContexts().map((it) => it.name).join(", ")) || "none";
    throw unusable(`${name ? `it has no context ${JSON.stringify(name)}` : "no context is current"}; it has ${known}`);
  }
  const cluster = config.getCluster(context.cluster), user = config.getUser(context.user) ?? undefined;
  if (!cluster) throw unusable(`it has no cluster ${JSON.stringify(context.cluster)} with a server`);
  if (context.user && !user) throw unusable(`it has no user ${JSON.stringify(context.user)}`);
  return { cluster, user };
}

/** Lets client-node run an exec plugin or auth provider. It caches what they give until that expires. */
async function pluginIdentity(config: KubeConfig, user: User, fixed: Identity, signal: AbortSignal): Promise<Identity> {
  const method = user.exec ? `the exec plugin "${user.exec.command}"` : `the auth provider "${user.authProvider.name}"`;
  const ask = async () => {
    const options: RequestOptions & { headers: Record<string, string> } = { headers: {} };
    await config.applyToHTTPSOptions(options).catch((error) => {
      // A syntax error would quote the plugin's output.
      const why = error instanceof SyntaxError ? "its output is not JSON" : printable(messageOf(error));
      throw new KubeletError("BadCredentials", `${method} of the user ${JSON.stringify(user.name)} failed: ${why}`);
    });
    return { token: options.headers.Authorization?.replace(/^Bearer /, ""), cert: options.cert, key: options.key };
  };
  let asking: ReturnType<typeof ask> | undefined;
  const current = () => asking ??= ask().finally(() => asking = undefined);
  const first = await abortable(current(), signal);
  if (!first.token && !first.cert) throw unusable(`${method} is not supported, or gave no token or certificate`);
  const pem = (part: "cert" | "key") => async () => String((await current())[part]);
  return {
    token: first.token ? async () => (await current()).token : undefined,
    tls: first.cert ? { certData: pem("cert"), keyData: pem("key") } : fixed.tls,
  };
}

export async function identityOf(config: KubeConfig, user: User | undefined, signal: AbortSignal): Promise<Identity> {
  if (!user) return { tls: {} };
  const name = JSON.stringify(user.name);
  if (user.username) throw unusable(`the user ${name} has basic authentication, which is not supported`);
  if (user.impersonateUser) throw unusable(`the user ${name} impersonates another ("as"), which is not supported`);
  const tls = {
    certData: fromBase64(user.certData),
    certFile: user.certFile || undefined,
    keyData: fromBase64(user.keyData),
    keyFile: user.keyFile || undefined,
  };
  const tokenFile: string | undefined = user.authProvider?.config?.tokenFile;
  if (tokenFile) return { tls, tokenFile };
  if (user.token) return { tls, token: String(user.token) };
  return user.exec || user.authProvider ? await pluginIdentity(config, user, { tls }, signal) : { tls };
}

export function authorityOf({ caData, caFile }: Cluster): TlsOptions {
  return { caData: fromBase64(caData), caFile: caFile || undefined };
}

function proxyDialer(proxyUrl: string): Dialer {
  if (!proxyUrl.startsWith("http://") || !URL.canParse(proxyUrl)) {
    throw unusable("only an http:// proxy-url is supported");
  }
  const { origin, username, password } = new URL(proxyUrl);
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
  return httpConnectDialer({ url: origin, headers: username ? { "proxy-authorization": `Basic ${login}` } : {} });
}

export function apiServerOf(cluster: Cluster, identity: Identity): ApiServerOptions {
  const verification = {
    serverName: cluster.tlsServerName || undefined,
    insecureSkipVerify: cluster.skipTLSVerify || undefined,
  };
  return {
    ...identity,
    url: cluster.server,
    tls: { ...identity.tls, ...authorityOf(cluster), ...verification },
    dial: cluster.proxyUrl ? proxyDialer(cluster.proxyUrl) : undefined,
  };
}
