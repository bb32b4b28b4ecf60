import { KubeletError, messageOf } from "../errors.ts";
import type { Pem, TlsOptions } from "../transport/types.ts";
import { decodeText, readTextFile, rereading } from "./text_file.ts";

/** Clean PEM, under `node:tls`'s names. */
export interface TlsMaterial {
  ca?: string[];
  cert?: string;
  key?: string;
}

interface Loaded {
  text: string;
  origin: string;
}

async function load(data: Pem | undefined, file: string | undefined, what: string): Promise<Loaded | undefined> {
  if (data === undefined) {
    if (file === undefined) return undefined;
    return { text: await readTextFile(file, what), origin: `the ${what} file ${JSON.stringify(file)}` };
  }
  const origin = `the ${what} data`;
  if (typeof data !== "function") return { text: typeof data === "string" ? data : decodeText(data), origin };
  try {
    return { text: await data(), origin };
  } catch (cause) {
    throw new KubeletError("BadCredentials", `cannot get ${origin}: ${messageOf(cause)}`, { cause });
  }
}

/** The blocks of one kind, freed of the indents and line endings that copying gives them. */
function blocks({ text, origin }: Loaded, kind: "CERTIFICATE" | "PRIVATE KEY"): string[] {
  const pattern = new RegExp(`-----BEGIN ((?:RSA |EC )?${kind})-----([A-Za-z0-9+/=\\s]+)-----END \\1-----`, "g");
  const found = [...text.matchAll(pattern)].map(([, label, body]) =>
    `-----BEGIN ${label}-----\n${body!.replace(/\s/g, "").replace(/.{1,64}/g, "$&\n")}-----END ${label}-----\n`
  );
  if (found.length > 0) return found;
  const hint = text.includes("ENCRYPTED")
    ? ": decrypt the key first"
    : text.trimStart().startsWith("LS0tLS1")
    ? ": decode it from base64 first"
    : "";
  throw new KubeletError("BadCredentials", `${origin} holds no usable PEM ${kind.toLowerCase()}${hint}`);
}

/** The DER of a PEM text's first block, one character a byte. */
export function firstBlock(pem: string): string {
  return atob(pem.split("-----")[2]!);
}

/** Deno would find a mismatch only during the handshake, and then not say so. */
async function checkPair(cert: string, key: string): Promise<void> {
  const { createPrivateKey, createPublicKey } = await import("node:crypto");
  let matches: boolean;
  try {
    const publicKey = createPublicKey(createPrivateKey(key)).export({ type: "spki", format: "der" });
    matches = firstBlock(cert).includes(publicKey.toString("latin1"));
  } catch (cause) {
    throw new KubeletError("BadCredentials", "the client certificate or its key is damaged", { cause });
  }
  if (!matches) throw new KubeletError("BadCredentials", "the client key does not belong to the client certificate");
}

/** Gives a loader of the options' certificates. It returns the same object for as long as they are unchanged. */
export function tlsMaterial(options: TlsOptions): () => Promise<TlsMaterial> {
  if ((options.keyData ?? options.keyFile) !== undefined && (options.certData ?? options.certFile) === undefined) {
    throw new TypeError("Cannot use a client key without its certificate");
  }
  return rereading<TlsMaterial>(async (last) => {
    const ca = await load(options.caData, options.caFile, "CA");
    const cert = await load(options.certData, options.certFile, "client certificate");
    const key = await load(options.keyData, options.keyFile, "client key");
    const material = {
      ...ca && { ca: blocks(ca, "CERTIFICATE") },
      ...cert && { cert: blocks(cert, "CERTIFICATE").join(""), key: blocks(key ?? cert, "PRIVATE KEY")[0]! },
    };
    if (last && JSON.stringify(last) === JSON.stringify(material)) return last;
    if (material.cert && material.key) await checkPair(material.cert, material.key);
    return material;
  });
}
