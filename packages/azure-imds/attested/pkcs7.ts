import { ShapeError } from "../transport/shape.ts";

const SEQUENCE = 0x30, SET = 0x31, INTEGER = 0x02, OCTETS = 0x04, OID = 0x06, EXPLICIT = 0xa0, CONSTRUCTED = 0x20;

/** The way from the outside of a SignedData message to its content (RFC 5652). */
const PATH: [step: "enter" | "skip", tag: number][] = [
  ["enter", SEQUENCE], // ContentInfo
  ["skip", OID],
  ["enter", EXPLICIT],
  ["enter", SEQUENCE], // SignedData
  ["skip", INTEGER],
  ["skip", SET],
  ["enter", SEQUENCE], // EncapsulatedContentInfo
  ["skip", OID],
  ["enter", EXPLICIT],
];

/**
 * The content of a PKCS #7 signed message, in DER or streamed BER. It verifies nothing. An ASN.1 library would be
 * this package's only dependency, for a walk down one fixed path.
 */
export function signedContent(message: Uint8Array): Uint8Array {
  let offset = 0;

  function malformed(): never {
    throw new ShapeError("signature is not a PKCS #7 message with content");
  }

  /** Moves past an element's header, and returns where its value ends: never, if the length is indefinite. */
  function enter(tag: number): number {
    if (message[offset++] !== tag) malformed();
    const first = message[offset++] ?? malformed();
    if (first === 0x80) return Infinity;
    let length = first < 0x80 ? first : 0;
    for (let left = first - 0x80; left > 0; left--) length = length * 256 + (message[offset++] ?? malformed());
    return offset + length <= message.length ? offset + length : malformed();
  }

  function take(tag: number): Uint8Array {
    const end = enter(tag);
    return end === Infinity ? malformed() : message.subarray(offset, offset = end);
  }

  for (const [step, tag] of PATH) (step === "enter" ? enter : take)(tag);
  if (message[offset] !== (OCTETS | CONSTRUCTED)) return take(OCTETS);
  const end = enter(OCTETS | CONSTRUCTED);
  const bytes: number[] = [];
  while (offset < end && message[offset] !== 0) for (const byte of take(OCTETS)) bytes.push(byte);
  return Uint8Array.from(bytes);
}
