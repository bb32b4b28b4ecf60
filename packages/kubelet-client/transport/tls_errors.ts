import { KubeletError, messageOf, printable } from "../errors.ts";

// Each pattern holds OpenSSL's wording and that of rustls, which Deno uses.
const WRONG_NAME = /ALTNAME_INVALID|NotValidForName|not valid for name/;
const UNTRUSTED =
  /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)|CERT_SIGNATURE|UnknownIssuer|BadSignature|CaUsedAsEndEntity/;
const CLIENT_REFUSED = /alert.*(certificate|unknown ?ca)/i;
const NOT_TLS = /WRONG_VERSION_NUMBER|wrong version number|InvalidContentType|corrupt message/;
const OTHER = /invalid peer certificate|CERT_HAS_EXPIRED|CERT_NOT_YET_VALID|fatal alert/;

/** Recognises a TLS failure and names the remedies. `name` is what the certificate had to hold. */
export function explainTlsError(cause: unknown, name: string, hasCa: boolean): KubeletError | undefined {
  const message = printable(messageOf(cause));
  const text = `${(cause as { cause?: { code?: string } })?.cause?.code} ${
    (cause as { code?: string })?.code
  } ${message}`;
  let detail: string;
  if (WRONG_NAME.test(text)) {
    detail = `the server's certificate is not for "${name}" (${message}). A kubelet's own certificate names only its ` +
      "host: verify that name with verifyNodeName or tls.serverName (--verify-node-name, --server-name), prefer the " +
      "Hostname address, have the cluster sign one that holds the address (serverTLSBootstrap), or go through the " +
      "API server";
  } else if (UNTRUSTED.test(text)) {
    detail = `the server's certificate is not signed by ${hasCa ? "the given CA" : "a public CA, and none was given"}` +
      ` (${message}). Give its CA as tls.caFile or tls.caData (--ca); a kubelet that signs its own keeps it in ` +
      "/var/lib/kubelet/pki/kubelet.crt. tls.insecureSkipVerify (--insecure-skip-tls-verify) turns the check off";
  } else if (CLIENT_REFUSED.test(text)) detail = `the server wants a client certificate that it trusts (${message})`;
  else if (NOT_TLS.test(text)) detail = `the server does not speak TLS on this port (${message})`;
  else if (OTHER.test(text)) detail = `the TLS handshake failed: ${message}`;
  else return undefined;
  return new KubeletError("TlsFailed", detail, { cause });
}
