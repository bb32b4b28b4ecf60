/**
 * RFC 6455 framing. It is written here because the global `WebSocket` takes no TLS policy, hides a refusal's status and
 * has no backpressure, while `ws` reads the environment and needs a `node:http` that Deno 2.5 lacks.
 */
import { KubeletError } from "../errors.ts";
import { tooLarge } from "./bytes.ts";
import type { Wire } from "./wire.ts";

export const Opcode = { continuation: 0, text: 1, binary: 2, close: 8, ping: 9, pong: 10 } as const;

export interface Frame {
  final: boolean;
  opcode: number;
  payload: Uint8Array;
}

export function protocolError(what: string): KubeletError {
  return new KubeletError("InvalidResponse", `the peer broke the WebSocket protocol: ${what}`);
}

function applyMask(payload: Uint8Array, mask: Uint8Array): void {
  for (let i = 0; i < payload.length; i++) payload[i]! ^= mask[i & 3]!;
}

/** One whole frame. A client's frames are masked. */
export function encodeFrame(opcode: number, payload: Uint8Array, masked: boolean): Uint8Array {
  const { length } = payload;
  const lengthBytes = length < 126 ? 0 : length < 65536 ? 2 : 8;
  const start = 2 + lengthBytes + (masked ? 4 : 0);
  const frame = new Uint8Array(start + length), view = new DataView(frame.buffer);
  frame[0] = 0x80 | opcode;
  frame[1] = (masked ? 0x80 : 0) | (lengthBytes === 0 ? length : lengthBytes === 2 ? 126 : 127);
  if (lengthBytes === 2) view.setUint16(2, length);
  if (lengthBytes === 8) view.setBigUint64(2, BigInt(length));
  frame.set(payload, start);
  if (masked) applyMask(frame.subarray(start), crypto.getRandomValues(frame.subarray(start - 4, start)));
  return frame;
}

/** The next frame. `heldBytes` of its message have already arrived. */
export async function readFrame(wire: Wire, masked: boolean, heldBytes: number, maxBytes: number): Promise<Frame> {
  const [first = 0, second = 0] = await wire.readExactly(2);
  const final = (first & 0x80) !== 0, opcode = first & 0x0f;
  let length = second & 0x7f;
  if (first & 0x70 || (opcode & 7) > 2) throw protocolError("a reserved bit or opcode");
  if ((second & 0x80) !== 0 !== masked) throw protocolError("wrong masking");
  if (opcode >= Opcode.close && (!final || length > 125)) throw protocolError("a long or split control frame");
  if (length > 125) {
    length = (await wire.readExactly(length === 126 ? 2 : 8)).reduce((sum, byte) => sum * 256 + byte, 0);
  }
  if (opcode < Opcode.close && heldBytes + length > maxBytes) throw tooLarge("a message", maxBytes, "maxMessageBytes");
  const mask = masked ? await wire.readExactly(4) : undefined;
  const payload = await wire.readExactly(length);
  if (mask) applyMask(payload, mask);
  return { final, opcode, payload };
}

/** The `Sec-WebSocket-Accept` that answers a key. */
export async function acceptKey(key: string): Promise<string> {
  const text = new TextEncoder().encode(`${key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`);
  return btoa(String.fromCharCode(...new Uint8Array(await crypto.subtle.digest("SHA-1", text))));
}
