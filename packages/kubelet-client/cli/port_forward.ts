import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { messageOf } from "../errors.ts";
import { podName } from "../pods/source.ts";
import type { ForwardedPort } from "../streams/port_forward.ts";
import { sleep } from "../transport/deadline.ts";
import { joinHostPort } from "../transport/request.ts";
import { UsageError } from "./arguments.ts";
import { type Command, complain } from "./command.ts";
import { findPod } from "./find_pod.ts";
import { parsePortOperand, resolvePorts } from "./ports.ts";

/** The pod cannot be told that the client has finished sending, so its reply is awaited until it is this quiet. */
const LINGER_MS = 10_000;

async function bridge(socket: Socket, pod: ForwardedPort): Promise<void> {
  if (socket.destroyed) {
    return await pod.close();
  }
  const writer = pod.writable.getWriter();
  socket.on("data", (chunk: Uint8Array) => {
    socket.pause();
    writer.write(chunk).then(() => socket.resume(), () => {});
  });
  socket.on("end", () => socket.setTimeout(LINGER_MS, () => socket.destroy()));
  socket.on("close", () => pod.close());
  socket.resume();
  for await (const chunk of pod.readable) {
    await new Promise((written) => socket.write(chunk, written));
  }
  socket.end(() => socket.destroy());
}

/** Starts the server, and gives the port that it got. */
async function listen(server: Server, address: string, port: number): Promise<number> {
  try {
    await new Promise<void>((resolve, reject) => server.on("error", reject).listen(port, address, resolve));
  } catch (error) {
    throw new Error(`Cannot listen on port ${port}: ${messageOf(error)}`);
  }
  return (server.address() as AddressInfo).port;
}

export const command: Command = {
  flags: ["namespace", "address"],
  maxOperands: Infinity,
  async run(invocation) {
    const { operands: [name, ...portWords], flags: { address = "127.0.0.1" }, json, stdout, signal } = invocation;
    const operands = portWords.map(parsePortOperand);
    if (operands.length === 0) {
      throw new UsageError("give a pod and a port, as in: port-forward web 8080:80");
    }
    const { pod, client, owner } = await findPod(invocation, name);
    const ports = operands.map((operand) => resolvePorts(operand, pod, owner?.ports ?? []));
    const kubelet = await client.kubelet({ signal });
    const servers: Server[] = [];
    const sockets = new Set<Socket>();

    async function forward(socket: Socket, port: number): Promise<void> {
      sockets.add(socket);
      socket.on("error", () => {}); // A client that resets its connection has simply gone.
      socket.on("close", () => sockets.delete(socket));
      try {
        await bridge(socket, await kubelet.portForward(client.ref, port));
      } catch (error) {
        socket.destroy();
        if (!signal.aborted) {
          await complain(invocation, error).catch(() => {});
        }
      }
    }

    try {
      for (const { local, remote } of ports) {
        const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => forward(socket, remote));
        servers.push(server);
        const localPort = await listen(server, address, local);
        const from = joinHostPort(address, localPort);
        const sentence = `Forwarding from ${from} to port ${remote} of ${podName(client.ref)}`;
        await stdout.write(`${json ? JSON.stringify({ address, localPort, port: remote }) : sentence}\n`);
      }
      await sleep(Infinity, signal);
      return 0;
    } finally {
      servers.forEach((server) => server.close());
      sockets.forEach((socket) => socket.destroy());
    }
  },
};
