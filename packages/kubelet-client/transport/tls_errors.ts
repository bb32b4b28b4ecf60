import { KubeletError, messageOf, printable } from "../errors.ts";

// Each pattern holds OpenSSL's wording and that of rustls, which Deno uses.
const WRONG_NAME = /ALTNAME_INVALID|NotValidForName|not valid for name/;
const UNTRUSTED =
  /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)|CERT_SIGNATURE|UnknownIssuer|BadSignature|CaUsedAsEndEntity/;
const CLIENT_REFUSED = /alert.*(certificate|unknown ?ca)/i;
const NOT_TLS = /WRONG_VERSION_NUMBER|wrong version number|InvalidContentType|corrupt message/;
const OTHER = /invalid peer certificate|CERT_HAS_EXPIRED|CERT_NOT_YET_VALID|fatal alert/;

const NAME_REMEDY = "A kubelet's own certificate names only its host: verify that name with verifyNodeName or " +
  "tls.serverName (--verify-node-name, --server-name), prefer the Hostname address, have the cluster sign one that " +
  "holds the address (serverTLSBootstrap), or go through the API server";
const CA_REMEDY = "Give its CA as tls.caFile or tls.caData (--ca); a kubelet that signs its own keeps it in " +
  "/var/lib/kubelet/pki/kubelet.crt. tls.insecureSkipVerify (--insecure-skip-tls-verify) turns the check off";

/** What the server's certificate was checked against. */
export interface Expectation {
  name: string;
  hasCa: boolean;
  /** Takes the place of the advice about kubelets. */
  remedy?: string | undefined;
}

function unsigned(hasCa: boolean): string {
  return `not signed by ${hasCa ? "the given CA" : "a public CA, and none was given"}`;
}

/** `text` is the runtime's message together with its error codes. */
function detailOf(text: string, message: string, { name, hasCa, remedy }: Expectation): string | undefined {
  if (WRONG_NAME.test(text)) {
    return `the server's certificate is not for "${name}" (${message}). ${remedy ?? NAME_REMEDY}`;
  }
  if (UNTRUSTED.test(text)) {
    return `the server's certificate is ${unsigned(hasCa)}, or has expired (${message}). ${remedy ?? CA_REMEDY}`;
  }
  if (CLIENT_REFUSED.test(text)) {
    return `the server wants a client certificate that it trusts (${message})`;
  }
  if (NOT_TLS.test(text)) {
    return `the server does not speak TLS on this port (${message})`;
  }
  return OTHER.test(text) ? `the TLS handshake failed: ${message}` : undefined;
}

/** Recognises a TLS failure and names the remedies. */
export function explainTlsError(cause: unknown, expected: Expectation): KubeletError | undefined {
  const message = printable(messageOf(cause));
  const coded = cause as { code?: string; cause?: { code?: string } } | undefined;
  const detail = detailOf(`${coded?.code} ${coded?.cause?.code} ${message}`, message, expected);
  return detail === undefined ? undefined : new KubeletError("TlsFailed", detail, { cause });
}

/** For a runtime that keeps the cause to itself. */
export function unexplainedTlsError({ name, hasCa, remedy }: Expectation): KubeletError {
  const guess = `the server's certificate may be expired, ${unsigned(hasCa)}, or not for "${name}"`;
  const advice = remedy ?? `${CA_REMEDY}. ${NAME_REMEDY}`;
  return new KubeletError("TlsFailed", `the TLS handshake failed: ${guess}. ${advice}`);
}
