import { KubeletError, messageOf } from "../errors.ts";
import type { TransportOptions } from "../transport/types.ts";
import { readTextFile, rereading } from "./text_file.ts";

/** Gives the current token. `refused` says that the last one got a 401. */
export type TokenSource = (signal: AbortSignal, refused: boolean) => Promise<string | undefined>;

/** What is wrong with a token, said without quoting it. */
function flaw(token: string): string | undefined {
  if (token === "") return "is empty";
  return /[^\x21-\x7e]/.test(token) ? "holds a space, a line break or a character outside ASCII" : undefined;
}

function checked(text: string, origin: string): string {
  const token = text.trim(), problem = flaw(token);
  if (problem) throw new KubeletError("BadCredentials", `the token ${origin} ${problem}`);
  return token;
}

export function tokenSource({ token, tokenFile }: TransportOptions): TokenSource | undefined {
  if (tokenFile !== undefined) {
    if (token !== undefined) throw new TypeError("Cannot use both token and tokenFile: give one of them");
    const read = rereading(async () =>
      checked(await readTextFile(tokenFile, "token"), `in ${JSON.stringify(tokenFile)}`)
    );
    return (_signal, refused) => read(refused);
  }
  if (token === undefined) return undefined;
  if (typeof token === "string") {
    const value = token.trim(), problem = flaw(value);
    if (problem) throw new TypeError(`Cannot use the token: it ${problem}`);
    return () => Promise.resolve(value);
  }
  return async (signal) => {
    let value: string | undefined;
    try {
      value = await token({ signal });
    } catch (cause) {
      if (cause instanceof KubeletError) throw cause;
      throw new KubeletError("BadCredentials", `the token callback failed: ${messageOf(cause)}`, { cause });
    }
    return value === undefined ? undefined : checked(value, "from the callback");
  };
}
