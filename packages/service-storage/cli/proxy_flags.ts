/** The pod source and transport that the flags name. */
import type { ServiceProxyOptions } from "../proxy/service_proxy.ts";
import { kubeletPodSource, type PodSource } from "../proxy/sources.ts";
import { type Flags, UsageError } from "./flags.ts";

async function podSourceFor(flags: Flags): Promise<PodSource> {
  const { "pod-source": source, "kubelet-url": url, kubeconfig } = flags;
  if (source !== "kubelet" && source !== "cluster") throw new UsageError('--pod-source must be "kubelet" or "cluster"');
  if (url && (source === "cluster" || kubeconfig)) {
    throw new UsageError("--kubelet-url goes with --pod-source kubelet, and no --kubeconfig");
  }
  if (url) {
    const { KubeletClient } = await import("@kube-ts/kubelet-client");
    const tls = {
      caFile: flags["kubelet-certificate-authority"],
      certFile: flags["kubelet-client-certificate"],
      keyFile: flags["kubelet-client-key"],
      serverName: flags["kubelet-server-name"],
    };
    return kubeletPodSource(new KubeletClient({ tls, tokenFile: flags["kubelet-token-file"] }).at(url));
  }
  const { fromKubeConfig, readKubeConfig } = await import("@kube-ts/kubelet-client/kubernetes");
  if (source === "kubelet") return kubeletPodSource(await fromKubeConfig({ kubeconfig }));
  return (await import("../kubernetes.ts")).clusterSources(await readKubeConfig({ kubeconfig })).pods;
}

export async function proxyOptionsFor(flags: Flags): Promise<ServiceProxyOptions | undefined> {
  const given = (prefix: RegExp) => Object.keys(flags).find((flag) => prefix.test(flag));
  const [needy, needed] = !flags["pod-source"]
    ? [given(/^(kube|proxy-)/), "pod-source"]
    : [flags["kubelet-url"] ? undefined : given(/^kubelet-/), "kubelet-url"];
  if (needy) throw new UsageError(`--${needy} needs --${needed}`);
  if (!flags["pod-source"]) return;
  const tls = { caFile: flags["proxy-ca-file"], insecureSkipVerify: flags["proxy-insecure-skip-tls-verify"] };
  return { pods: await podSourceFor(flags), transport: { tls }, forwardCookies: flags["proxy-forward-cookies"] };
}
