import { KubeletError, messageOf } from "../errors.ts";
import { rereading } from "./reload.ts";
import { decodeText, readTextFile } from "./text_file.ts";
import type { Pem, TlsOptions } from "./types.ts";

/** Clean PEM, under `node:tls`'s names. */
export interface TlsMaterial {
  ca?: string[];
  cert?: string;
  key?: string;
}

interface Loaded {
  text: string;
  /** Names the text in errors. */
  origin: string;
}

async function load(data: Pem | undefined, file: string | undefined, what: string): Promise<Loaded | undefined> {
  if (data === undefined) {
    if (file === undefined) {
      return undefined;
    }
    return { text: await readTextFile(file, what), origin: `the ${what} file ${JSON.stringify(file)}` };
  }
  const origin = `the ${what} data`;
  if (typeof data !== "function") {
    return { text: typeof data === "string" ? data : await decodeText(data), origin };
  }
  try {
    return { text: await data(), origin };
  } catch (cause) {
    throw new KubeletError("BadCredentials", `cannot get ${origin}: ${messageOf(cause)}`, { cause });
  }
}

function remedyFor(text: string): string {
  if (text.includes("ENCRYPTED")) {
    return ": decrypt the key first";
  }
  // This is "-----" in base64.
  return text.trimStart().startsWith("LS0tLS1") ? ": decode it from base64 first" : "";
}

/** The blocks of one kind, freed of the indents and line endings that copying gives them. */
function blocks({ text, origin }: Loaded, kind: "CERTIFICATE" | "PRIVATE KEY"): [string, ...string[]] {
  const pattern = new RegExp(`-----BEGIN ((?:RSA |EC )?${kind})-----([A-Za-z0-9+/=\\s]+)-----END \\1-----`, "g");
  const [first, ...others] = [...text.matchAll(pattern)].map(([, label, body = ""]) => {
    const lines = body.replace(/\s/g, "").replace(/.{1,64}/g, "$&\n");
    return `-----BEGIN ${label}-----\n${lines}-----END ${label}-----\n`;
  });
  if (first === undefined) {
    throw new KubeletError("BadCredentials", `${origin} holds no usable PEM ${kind.toLowerCase()}${remedyFor(text)}`);
  }
  return [first, ...others];
}

/** The DER of a PEM text's first block, one character a byte. */
export function firstBlock(pem: string): string {
  const [, , body = ""] = pem.split("-----");
  return atob(body);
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
  if (!matches) {
    throw new KubeletError("BadCredentials", "the client key does not belong to the client certificate");
  }
}

async function loadMaterial(options: TlsOptions): Promise<TlsMaterial> {
  const ca = await load(options.caData, options.caFile, "CA");
  const cert = await load(options.certData, options.certFile, "client certificate");
  const key = await load(options.keyData, options.keyFile, "client key");
  const material: TlsMaterial = {};
  if (ca) {
    material.ca = blocks(ca, "CERTIFICATE");
  }
  if (cert) {
    material.cert = blocks(cert, "CERTIFICATE").join("");
    material.key = blocks(key ?? cert, "PRIVATE KEY")[0];
  }
  return material;
}

/** Gives a loader of the options' certificates. It returns the same object for as long as they are unchanged. */
export function tlsMaterial(options: TlsOptions): () => Promise<TlsMaterial> {
  if ((options.keyData ?? options.keyFile) !== undefined && (options.certData ?? options.certFile) === undefined) {
    throw new TypeError("Cannot use a client key without its certificate");
  }
  return rereading<TlsMaterial>(async (last) => {
    const material = await loadMaterial(options);
    if (last && JSON.stringify(last) === JSON.stringify(material)) {
      return last;
    }
    if (material.cert && material.key) {
      await checkPair(material.cert, material.key);
    }
    return material;
  });
}
