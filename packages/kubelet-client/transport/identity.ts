/** The header fields that say who is calling. */
import type { BasicAuth, Impersonation } from "./types.ts";

/** Text as its UTF-8 bytes, one character a byte, which is how a header carries it. */
function byteString(text: string): string {
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
}

export function basicAuthorization({ username, password }: BasicAuth): string {
  return `Basic ${btoa(byteString(`${username}:${password}`))}`;
}

/** The key of an extra field is part of a header's name, so the API server expects it percent-encoded. */
function escapeKey(key: string): string {
  return encodeURIComponent(key).replace(/[()]/g, (character) => `%${character.charCodeAt(0).toString(16)}`);
}

/**
 * The `Impersonate-*` fields. Each value needs a line of its own: the API server does not split a value at commas.
 *
 * @throws {TypeError} If the user is empty, or a value holds a control character.
 */
export function impersonationFields({ user, uid, groups = [], extra = {} }: Impersonation): [string, string][] {
  if (!user) {
    throw new TypeError("Cannot impersonate without a user");
  }
  const fields: [string, string][] = [["impersonate-user", user]];
  if (uid) {
    fields.push(["impersonate-uid", uid]);
  }
  for (const group of groups) {
    fields.push(["impersonate-group", group]);
  }
  for (const [key, values] of Object.entries(extra)) {
    for (const value of values) {
      fields.push([`impersonate-extra-${escapeKey(key).toLowerCase()}`, value]);
    }
  }
  return fields.map(([name, value]) => {
    if (/\p{Cc}/u.test(value)) {
      throw new TypeError(`Cannot impersonate ${JSON.stringify(value)}: it holds a control character`);
    }
    return [name, byteString(value)];
  });
}
