import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { messageOf } from "../errors.ts";
import type { ForwardedPort } from "../streams/port_forward.ts";
import { abortable } from "../transport/deadline.ts";
import { joinHostPort } from "../transport/request.ts";
import { integer, UsageError } from "./arguments.ts";
import { type Command, complain } from "./command.ts";
import { findPod, parsePodRef } from "./find_pod.ts";

/** The pod cannot be told that the client has finished sending, so its reply is awaited until it is this quiet. */
const LINGER_MS = 10_000;

function parsePorts(operand: string): { local: number; remote: number } {
  const [, local, remote = operand] = /^(.*):(.*)$/.exec(operand) ?? [];
  const port = integer("a port", remote, 1, 65535)!;
  return { local: local === undefined ? port : integer("a local port", local || "0", 0, 65535)!, remote: port };
}

async function bridge(socket: Socket, pod: ForwardedPort): Promise<void> {
  if (socket.destroyed) return await pod.close();
  const writer = pod.writable.getWriter();
  socket.on("data", (chunk: Uint8Array) => {
    socket.pause();
    writer.write(chunk).then(() => socket.resume(), () => {});
  });
  socket.on("end", () => socket.setTimeout(LINGER_MS, () => socket.destroy())).on("close", () => pod.close()).resume();
  for await (const chunk of pod.readable) await new Promise((written) => socket.write(chunk, written));
  socket.end(() => socket.destroy());
}

export const portForward: Command = {
  flags: ["address"],
  maxOperands: Infinity,
  async run(invocation) {
    const { operands: [name, ...specs], flags: { address = "127.0.0.1" }, json, stdout, signal } = invocation;
    const ref = parsePodRef(name), ports = specs.map(parsePorts);
    if (ports.length === 0) throw new UsageError("give a port, as in: port-forward default/web 8080:80");
    const kubelet = await findPod(invocation, ref);
    const servers: Server[] = [], sockets = new Set<Socket>();
    try {
      for (const { local, remote } of ports) {
        const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
          sockets.add(socket.on("error", () => {}).on("close", () => sockets.delete(socket)));
          kubelet.portForward(ref, remote).then((pod) => bridge(socket, pod)).catch(async (error) => {
            socket.destroy();
            if (!signal.aborted) await complain(invocation, error).catch(() => {});
          });
        });
        servers.push(server);
        await new Promise<void>((resolve, reject) => server.on("error", reject).listen(local, address, resolve))
          .catch((error) => Promise.reject(new Error(`Cannot listen on port ${local}: ${messageOf(error)}`)));
        const localPort = (server.address() as AddressInfo).port;
        const sentence = `Forwarding from ${joinHostPort(address, localPort)} to port ${remote} of ${name}`;
        await stdout.write(`${json ? JSON.stringify({ address, localPort, port: remote }) : sentence}\n`);
      }
      return await abortable(new Promise<never>(() => {}), signal);
    } finally {
      for (const server of servers) server.close();
      for (const socket of sockets) socket.destroy();
    }
  },
};
