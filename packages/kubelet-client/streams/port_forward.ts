import type { PodRef } from "../api/objects.ts";
import { podPath, podSubresourcePath, wholeNumber } from "../api/paths.ts";
import type { Call, Caller } from "../calls/caller.ts";
import { KubeletError, printable } from "../errors.ts";
import { streamOf } from "../transport/bytes.ts";
import type { CallOptions } from "../transport/deadline.ts";
import type { ByteStreams } from "../transport/types.ts";
import { connectionLost } from "../transport/wire.ts";
import { channelMessages, sendOn, V4 } from "./channels.ts";
import { openChannels } from "./exec.ts";

const DATA = 0, ERROR = 1;

/**
 * One TCP connection to a port of a pod. Reading fails if nothing listens there. The protocol has no half-close, so
 * closing `writable` tells the pod nothing; cancelling `readable` ends the connection.
 */
export interface ForwardedPort extends ByteStreams, AsyncDisposable {
  /** Ends the connection. */
  close(): Promise<void>;
}

export async function portForward(
  caller: Caller,
  ref: PodRef,
  port: number,
  options: CallOptions,
): Promise<ForwardedPort> {
  wholeNumber("the port", port ?? NaN, 1, 65535);
  const call: Call = caller.route.prefix
    ? { path: podSubresourcePath(ref, "portforward"), query: { ports: port } }
    : { path: `/portForward/${podPath(ref)}`, query: { port } };
  const socket = await openChannels(caller, call, [V4], options);
  const messages = channelMessages(socket);
  /** Each channel starts with the port's number, in two bytes. */
  const prefixBytes = [2, 2];
  let closedByUs = false;
  const close = () => {
    closedByUs = true;
    return socket.close();
  };
  async function next(): Promise<Uint8Array | undefined> {
    for (let message; !(message = await messages.next()).done;) {
      const [channel, whole] = message.value;
      const bytes = whole.subarray(prefixBytes[channel] ?? 0);
      if (channel <= ERROR) prefixBytes[channel]! -= whole.length - bytes.length;
      if (bytes.length === 0) continue;
      if (channel === DATA) return bytes;
      if (channel === ERROR) throw new KubeletError("ServerError", printable(new TextDecoder().decode(bytes)));
    }
    if (!closedByUs && (await socket.closed).code === 1006) throw connectionLost();
  }
  const explain = (error: unknown) => caller.locate(error, call);
  return {
    readable: streamOf({ next, finish: close, explain }, options.signal ?? new AbortController().signal),
    writable: new WritableStream({
      write: (bytes) => sendOn(socket, DATA, bytes).catch((error) => Promise.reject(explain(error))),
      abort: close,
    }),
    close,
    [Symbol.asyncDispose]: close,
  };
}
