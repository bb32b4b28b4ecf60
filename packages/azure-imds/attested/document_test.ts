import { assertEquals, assertRejects, assertThrows } from "#assert";
import { unsignedEnvelope } from "../simulator/attested.ts";
import { assertFails, fixture } from "../testdata/fixture.ts";
import { base64, ShapeError } from "../transport/shape.ts";
import { signedContent } from "./pkcs7.ts";

Deno.test("the attested document is decoded and marked as unverified", async () => {
  await using f = await fixture({ compute: { vmId: "vm" } });
  const { verified, unverifiedClaims: { nonce, vmId, timeStamp } } = await f.imds.getAttestedDocument({
    nonce: "0123456789",
  });
  assertEquals([verified, nonce, vmId, timeStamp.createdOn], [false, "0123456789", "vm", "01/01/30 00:00:00 -0000"]);
  await assertRejects(() => f.imds.getAttestedDocument({ nonce: "123" }), TypeError, "ten digits");
});

Deno.test("a bad envelope is an invalid reply", async () => {
  await using f = await fixture();
  const cases = [
    ["jwt", "AAAA", "encoding"],
    ["pkcs7", "*", "not base64"],
    ["pkcs7", "AAAA", "not a PKCS #7 message"],
    ["pkcs7", unsignedEnvelope({ nonce: 1 }), "content.nonce is a number"],
  ];
  for (const [encoding, signature, message] of cases) {
    f.simulator.inject({ body: { encoding, signature } });
    await assertFails(f.imds.getAttestedDocument(), "InvalidResponse", message);
  }
});

Deno.test("signedContent refuses every truncation of a message", () => {
  const message = base64(unsignedEnvelope({ filler: "x".repeat(300) }), "");
  for (let length = 0; length < message.length; length++) {
    assertThrows(() => signedContent(message.subarray(0, length)), ShapeError);
  }
});

Deno.test("signedContent joins the pieces of a streamed message", () => {
  const hex =
    "3080 06092a864886f70d010702 a080 3080 020101 3100 3080 06092a864886f70d010701 a080 2480 04017b 04017d 0000";
  const message = Uint8Array.from(hex.match(/\w\w/g)!, (byte) => parseInt(byte, 16));
  assertEquals(new TextDecoder().decode(signedContent(message)), "{}");
});
