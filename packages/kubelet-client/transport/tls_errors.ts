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

function unsigned(hasCa: boolean): string {
  return `not signed by ${hasCa ? "the given CA" : "a public CA, and none was given"}`;
}

/** Recognises a TLS failure and names the remedies. `name` is what the certificate had to hold. */
export function explainTlsError(cause: unknown, name: string, hasCa: boolean): KubeletError | undefined {
  const message = printable(messageOf(cause));
  const coded = cause as { code?: string; cause?: { code?: string } } | undefined;
  const text = `${coded?.code} ${coded?.cause?.code} ${message}`;
  let detail: string;
  if (WRONG_NAME.test(text)) {
    detail = `the server's certificate is not for "${name}" (${message}). ${NAME_REMEDY}`;
  } else if (UNTRUSTED.test(text)) {
    detail = `the server's certificate is ${unsigned(hasCa)}, or has expired (${message}). ${CA_REMEDY}`;
  } else if (CLIENT_REFUSED.test(text)) {
    detail = `the server wants a client certificate that it trusts (${message})`;
  } else if (NOT_TLS.test(text)) {
    detail = `the server does not speak TLS on this port (${message})`;
  } else if (OTHER.test(text)) {
    detail = `the TLS handshake failed: ${message}`;
  } else {
    return undefined;
  }
  return new KubeletError("TlsFailed", detail, { cause });
}

/** For a runtime that keeps the cause to itself. */
export function unexplainedTlsError(name: string, hasCa: boolean): KubeletError {
  const guess = `the server's certificate may be expired, ${unsigned(hasCa)}, or not for "${name}"`;
  return new KubeletError("TlsFailed", `the TLS handshake failed: ${guess}. ${CA_REMEDY}. ${NAME_REMEDY}`);
}
