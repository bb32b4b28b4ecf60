import { Buffer } from "node:buffer";
import { createHash, timingSafeEqual } from "node:crypto";

const digest = (text: string) => createHash("sha256").update(text).digest();

/** Whether the request's Basic credentials hold the password, under any user name. It compares in constant time. */
export function hasPassword(request: Request, password: string): boolean {
  const encoded = /^basic +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1] ?? "";
  const given = /^[^:]*:(.*)$/s.exec(Buffer.from(encoded, "base64").toString())?.[1];
  return given !== undefined && timingSafeEqual(digest(given), digest(password));
}
