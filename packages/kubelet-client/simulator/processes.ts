/** The server's side of `exec`, `attach`, `run` and port forwarding. */
import type { ContainerRef, PodRef } from "../api/objects.ts";
import { messageOf } from "../errors.ts";
import { channelMessages, CLOSE_CHANNEL, Inbox, sendOn, V4 } from "../streams/channels.ts";
import { Channel } from "../streams/session.ts";
import { concat } from "../transport/bytes.ts";
import { plain } from "./pages.ts";
import type { Upgrade } from "./server.ts";
import type { KubeletSimulatorOptions, SimulatedProcess } from "./state.ts";

const encode = (data: string | Uint8Array) => typeof data === "string" ? new TextEncoder().encode(data) : data;

async function start({ exec }: KubeletSimulatorOptions, process: SimulatedProcess): Promise<number> {
  if (!exec) {
    throw new Error("the simulator was given no exec function");
  }
  return await exec(process);
}

function statusOf(exitCode: number): object {
  if (exitCode === 0) {
    return { status: "Success" };
  }
  const details = { causes: [{ reason: "ExitCode", message: String(exitCode) }] };
  return { status: "Failure", reason: "NonZeroExitCode", message: `exit code ${exitCode}`, details };
}

export function session(options: KubeletSimulatorOptions, ref: ContainerRef, query: URLSearchParams): Upgrade {
  return {
    protocols: [V4],
    async serve(socket) {
      const tty = query.get("tty") === "1";
      const stdin = new Inbox(() => {});
      const output = (flag: string, channel: number) => async (data: string | Uint8Array) => {
        if (query.get(flag) === "1") {
          await sendOn(socket, channel, encode(data));
        }
      };
      const stdout = output("output", Channel.stdout);
      const stderr = tty ? stdout : output("error", Channel.stderr);
      const command = query.getAll("command");
      const process: SimulatedProcess = { ...ref, command, tty, stdin: stdin.readable, stdout, stderr };
      if (query.get("input") !== "1") {
        stdin.close();
      }
      await socket.send(Uint8Array.of(Channel.stdout));
      const ending = start(options, process).then(statusOf, (e) => ({ status: "Failure", message: messageOf(e) }));
      (async () => {
        for await (const [channel, bytes] of channelMessages(socket)) {
          if (channel === Channel.stdin) {
            await stdin.put(bytes);
          }
          if (channel === CLOSE_CHANNEL && socket.protocol !== V4) {
            stdin.close();
          }
          if (channel !== Channel.resize) {
            continue;
          }
          const { Width, Height } = JSON.parse(new TextDecoder().decode(bytes));
          process.onResize?.({ columns: Width, rows: Height });
        }
      })().catch(() => {}).finally(() => stdin.close());
      await sendOn(socket, Channel.status, encode(JSON.stringify(await ending)));
    },
  };
}

export async function run(options: KubeletSimulatorOptions, ref: ContainerRef, line: string): Promise<Response> {
  const printed: Uint8Array[] = [];
  const print = (data: string | Uint8Array) => {
    printed.push(encode(data));
    return Promise.resolve();
  };
  const stdin = new Blob().stream();
  try {
    const code = await start(options, {
      ...ref,
      command: line.split(" "),
      tty: false,
      stdin,
      stdout: print,
      stderr: print,
    });
    const output = new TextDecoder().decode(concat(printed));
    return code === 0 ? plain(200, output) : plain(500, `command '${line}' exited with ${code}: ${output}`);
  } catch (error) {
    return plain(500, messageOf(error));
  }
}

export function forward({ portForward }: KubeletSimulatorOptions, ref: PodRef, port: number): Upgrade {
  return {
    protocols: [V4],
    async serve(socket) {
      for (const channel of [0, 1]) {
        await sendOn(socket, channel, Uint8Array.of(port & 255, port >> 8));
      }
      const server = await portForward?.(ref, port);
      if (!server) {
        return await sendOn(socket, 1, encode(`error forwarding port ${port}: connection refused`));
      }
      const reader = server.readable.getReader();
      const writer = server.writable.getWriter();
      (async () => {
        for await (const [channel, bytes] of channelMessages(socket)) {
          if (channel === 0) {
            await writer.write(bytes);
          }
        }
      })().catch(() => {}).finally(() => Promise.allSettled([writer.close(), reader.cancel()]));
      for (let part = await reader.read(); !part.done; part = await reader.read()) {
        await sendOn(socket, 0, part.value);
      }
    },
  };
}
