import type { Dialer } from "@kube-ts/kubelet-client";

/** Stands in for a cluster's network: each address leads to a loopback port, and no other is ever dialled. */
export class LoopbackNetwork {
  /** The `host:port` of each connection that was asked for, oldest first. */
  readonly dialled: string[] = [];
  readonly #ports = new Map<string, number>();

  /** Leads connections for `address`, a `host:port`, to a port on 127.0.0.1. */
  route(address: string, loopbackPort: number): void {
    this.#ports.set(address, loopbackPort);
  }

  readonly dial: Dialer = async ({ hostname, port }) => {
    const address = `${hostname}:${port}`;
    const loopbackPort = this.#ports.get(address);
    this.dialled.push(address);
    if (loopbackPort === undefined) {
      throw new Error(`The simulated network has no route to ${address}`);
    }
    return await Deno.connect({ hostname: "127.0.0.1", port: loopbackPort });
  };
}
