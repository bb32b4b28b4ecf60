/**
 * RFC 6455 framing. The global `WebSocket` takes no TLS policy, hides a refusal's status and has no backpressure. `ws`
 * over our connections would do on Node and on Deno 2.9, but it needs `node:http` to use a given socket, which Deno 2.5
 * cannot. That alone is why this exists.
 */
import { KubeletError } from "../errors.ts";
import { tooLarge } from "./bytes.ts";
import type { Wire } from "./wire.ts";

export const Opcode = { continuation: 0, text: 1, binary: 2, close: 8, ping: 9, pong: 10 } as const;
const OPCODES: readonly number[] = Object.values(Opcode);

const FINAL_BIT = 0x80;
const RESERVED_BITS = 0x70;
const MASK_BIT = 0x80;
const MASK_BYTES = 4;
/** The longest length that fits in the second byte. The next two values announce a length of 2 or 8 more bytes. */
const SHORT_LENGTH = 125;
const LENGTH_IN_2_BYTES = 126;
const LENGTH_IN_8_BYTES = 127;

export interface Frame {
  final: boolean;
  opcode: number;
  payload: Uint8Array;
}

export function protocolError(what: string): KubeletError {
  return new KubeletError("InvalidResponse", `the peer broke the WebSocket protocol: ${what}`);
}

function applyMask(payload: Uint8Array, mask: Uint8Array): void {
  for (let i = 0; i < payload.length; i++) {
    payload[i] = (payload[i] ?? 0) ^ (mask[i & 3] ?? 0);
  }
}

/** A payload's length as the second byte of a frame, and the bytes that extend it. */
function encodeLength(length: number): [number, ...number[]] {
  if (length <= SHORT_LENGTH) {
    return [length];
  }
  if (length <= 0xffff) {
    return [LENGTH_IN_2_BYTES, length >> 8, length & 0xff];
  }
  const extension = new Uint8Array(8);
  new DataView(extension.buffer).setBigUint64(0, BigInt(length));
  return [LENGTH_IN_8_BYTES, ...extension];
}

async function readLength(wire: Wire, short: number): Promise<number> {
  if (short <= SHORT_LENGTH) {
    return short;
  }
  const extension = await wire.readExactly(short === LENGTH_IN_2_BYTES ? 2 : 8);
  return extension.reduce((sum, byte) => sum * 256 + byte, 0);
}

/** One whole frame. A client's frames are masked. */
export function encodeFrame(opcode: number, payload: Uint8Array, masked: boolean): Uint8Array {
  const [short, ...extension] = encodeLength(payload.length);
  const mask = masked ? crypto.getRandomValues(new Uint8Array(MASK_BYTES)) : undefined;
  const head = [FINAL_BIT | opcode, masked ? MASK_BIT | short : short, ...extension, ...mask ?? []];
  const frame = new Uint8Array(head.length + payload.length);
  frame.set(head);
  frame.set(payload, head.length);
  if (mask) {
    applyMask(frame.subarray(head.length), mask);
  }
  return frame;
}

/** The next frame. `heldBytes` of its message have already arrived. */
export async function readFrame(wire: Wire, masked: boolean, heldBytes: number, maxBytes: number): Promise<Frame> {
  const [first = 0, second = 0] = await wire.readExactly(2);
  const final = (first & FINAL_BIT) !== 0;
  const opcode = first & 0x0f;
  const isControl = opcode >= Opcode.close;
  const hasMask = (second & MASK_BIT) !== 0;
  const short = second & ~MASK_BIT;
  if ((first & RESERVED_BITS) !== 0 || !OPCODES.includes(opcode)) {
    throw protocolError("a reserved bit or opcode");
  }
  if (hasMask !== masked) {
    throw protocolError("wrong masking");
  }
  if (isControl && (!final || short > SHORT_LENGTH)) {
    throw protocolError("a long or split control frame");
  }
  const length = await readLength(wire, short);
  if (!isControl && heldBytes + length > maxBytes) {
    throw tooLarge("a message", maxBytes, "maxMessageBytes");
  }
  const mask = masked ? await wire.readExactly(MASK_BYTES) : undefined;
  const payload = await wire.readExactly(length);
  if (mask) {
    applyMask(payload, mask);
  }
  return { final, opcode, payload };
}

/** The `Sec-WebSocket-Accept` that answers a key. */
export async function acceptKey(key: string): Promise<string> {
  const text = new TextEncoder().encode(`${key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`);
  const digest = await crypto.subtle.digest("SHA-1", text);
  return btoa(String.fromCharCode(...new Uint8Array(digest)));
}
