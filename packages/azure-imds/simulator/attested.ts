import { refusal } from "./rules.ts";

const PKCS7 = [0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 0x01, 0x07];
const LIFETIME_MS = 6 * 3_600_000;

function derLength(length: number): number[] {
  if (length < 0x80) {
    return [length];
  }
  if (length < 0x100) {
    return [0x81, length];
  }
  return [0x82, length >> 8, length & 0xff];
}

/** One ASN.1 element. */
function der(tag: number, ...parts: number[][]): number[] {
  const value = parts.flat();
  return [tag, ...derLength(value.length), ...value];
}

/** `claims` in a PKCS #7 SignedData message, in base64. It has no signer, so no verifier will accept it. */
export function unsignedEnvelope(claims: unknown): string {
  const octets = der(0x04, [...new TextEncoder().encode(JSON.stringify(claims))]);
  const content = der(0x30, der(0x06, PKCS7, [1]), der(0xa0, octets));
  const signedData = der(0x30, der(0x02, [1]), der(0x31), content, der(0x31));
  return btoa(String.fromCharCode(...der(0x30, der(0x06, PKCS7, [2]), der(0xa0, signedData))));
}

function timeStamp(ms: number): string {
  return new Date(ms).toISOString().replace(/^\d\d(\d\d)-(\d\d)-(\d\d)T(.{8}).*/, "$2/$3/$1 $4 -0000");
}

/** Answers `/metadata/attested/document`. */
export function attestedResponse(compute: Record<string, unknown>, query: URLSearchParams, nowMs: number): Response {
  const nonce = query.get("nonce");
  if (nonce !== null && !/^\d{10}$/.test(nonce)) {
    return refusal(400, "Bad request. The nonce must be ten digits");
  }
  const { vmId, subscriptionId, sku, licenseType = "", plan = { name: "", product: "", publisher: "" } } = compute;
  const signature = unsignedEnvelope({
    nonce: nonce ?? new Date(nowMs).toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-"),
    timeStamp: { createdOn: timeStamp(nowMs), expiresOn: timeStamp(nowMs + LIFETIME_MS) },
    vmId,
    subscriptionId,
    sku,
    licenseType,
    plan,
  });
  return Response.json({ encoding: "pkcs7", signature });
}
