/** An open TCP connection. */
export interface Socket {
  localAddress: string | undefined;
  incoming: AsyncIterator<Uint8Array>;
  write(bytes: Uint8Array): Promise<void>;
  /** May be called more than once. */
  close(): void;
}

export type Connect = (hostname: string, port: number, signal: AbortSignal | undefined) => Promise<Socket>;

const connectDeno: Connect = async (hostname, port, signal) => {
  const connection = await Deno.connect({ hostname, port, ...(signal && { signal }) });
  return {
    localAddress: connection.localAddr.hostname,
    incoming: connection.readable[Symbol.asyncIterator](),
    async write(bytes) {
      while (bytes.length > 0) {
        bytes = bytes.subarray(await connection.write(bytes));
      }
    },
    close() {
      try {
        connection.close();
      } catch { /* The end of its stream has closed it already. */ }
    },
  };
};

export const connectNode: Connect = async (host, port, signal) => {
  const [{ connect }, { EventEmitter }] = await Promise.all([import("node:net"), import("node:events")]);
  const socket = connect({ host, port }).on("error", () => {}); // Reads and writes report it.
  await EventEmitter.once(socket, "connect", { signal }).catch((error) => {
    socket.destroy();
    throw error;
  });
  return {
    localAddress: socket.localAddress,
    incoming: socket[Symbol.asyncIterator](),
    write: (bytes) =>
      new Promise((resolve, reject) => socket.write(bytes, (error) => error ? reject(error) : resolve())),
    close: () => void socket.destroy(),
  };
};

/** Deno 2.5's `node:net` reports a missing permission as a refused connection. */
export const connect: Connect = typeof Deno === "undefined" ? connectNode : connectDeno;
