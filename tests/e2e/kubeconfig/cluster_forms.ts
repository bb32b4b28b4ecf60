/** Whom a cluster's fields trust, and how they reach the server. */
import { ALICE, BOB, type Form, refused } from "./form.ts";
import { PROXY_PASSWORD } from "./fronts.ts";
import { type Lab, REMOTE_ADDRESS } from "./lab.ts";

const NO_CA = { "certificate-authority": undefined };
const UNTRUSTED = refused(/unknown authority/, /^TlsFailed.*not signed/);

/** The API server chooses its certificate by the name that is asked for. */
function certificate(name: string, ca = "ca.crt"): Record<string, unknown> {
  return { "tls-server-name": `${name}.test`, "certificate-authority": ca };
}

export function trustForms({ data, dir }: Lab): Form[] {
  const inline = (text: string) => ({ ...NO_CA, "certificate-authority-data": text });
  const pem = atob(data("server.crt"));
  return [
    { name: "a CA file beside the kubeconfig", outcome: ALICE },
    { name: "CA data", cluster: inline(data("server.crt")), outcome: ALICE },
    { name: "CA data wrapped in lines", cluster: inline(data("server.crt").replace(/.{76}/g, "$&\n")), outcome: ALICE },
    { name: "a bundle with comments", cluster: inline(btoa(`${atob(data("ca.crt"))}# next\n${pem}`)), outcome: ALICE },
    { name: "CA data that is not in base64", cluster: inline(pem), outcome: refused(/base64/, /base64/) },
    { name: "CA data that is not PEM", cluster: inline(btoa("hello")), outcome: refused(/PEM/, /PEM/) },
    {
      name: "a CA file and CA data",
      cluster: { "certificate-authority-data": data("server.crt") },
      outcome: refused(/both specified/, /has both certificate-authority/),
    },
    {
      name: "a missing CA file",
      cluster: { "certificate-authority": "gone.crt" },
      outcome: refused(/unable to read certificate-authority/, /cannot read the CA file/),
    },
    { name: "the wrong CA", cluster: { "certificate-authority": "other-ca.crt" }, outcome: UNTRUSTED },
    { name: "no CA", cluster: NO_CA, outcome: UNTRUSTED },
    { name: "no CA, but the system's", cluster: NO_CA, env: { SSL_CERT_FILE: `${dir}/server.crt` }, outcome: ALICE },
    {
      name: "the wrong CA, though the system has the right one",
      cluster: { "certificate-authority": "other-ca.crt" },
      env: { SSL_CERT_FILE: `${dir}/server.crt` },
      outcome: UNTRUSTED,
    },
    { name: "insecure-skip-tls-verify", cluster: { ...NO_CA, "insecure-skip-tls-verify": true }, outcome: ALICE },
    {
      name: "insecure-skip-tls-verify with a CA",
      cluster: { "insecure-skip-tls-verify": true },
      outcome: refused(/insecure flag is not allowed/, /both a CA and insecure/),
    },
    {
      name: "insecure-skip-tls-verify as a string",
      cluster: { ...NO_CA, "insecure-skip-tls-verify": "true" },
      outcome: refused(/cannot unmarshal string/, /must be true or false/),
    },
    { name: "tls-server-name", cluster: certificate("signed"), outcome: ALICE },
    {
      name: "the wrong tls-server-name",
      cluster: certificate("wrong"),
      outcome: refused(/not wrong/, /not for "wrong/),
    },
    { name: "a wildcard certificate", cluster: certificate("api.wildcard"), outcome: ALICE },
    { name: "an expired certificate", cluster: certificate("expired"), outcome: refused(/expired/, /expired/i) },
    {
      name: "a certificate with only a common name",
      cluster: certificate("common-name"),
      outcome: refused(/legacy Common Name/, /not for "common-name/),
    },
    {
      name: "a certificate that is for clients only",
      cluster: certificate("client-only"),
      outcome: refused(/incompatible key usage/, /^TlsFailed/),
    },
    { name: "a certificate that is its own CA", cluster: certificate("own-ca", "own-ca.crt"), outcome: ALICE },
    { name: "another's certificate that is its own CA", cluster: certificate("own-ca"), outcome: UNTRUSTED },
    { name: "a chain to the root", cluster: certificate("chained"), outcome: ALICE },
    { name: "an intermediate as the CA", cluster: certificate("chained", "intermediate.crt"), outcome: ALICE },
    {
      name: "the server's own expired certificate as the CA",
      cluster: certificate("expired", "expired.crt"),
      outcome: refused(/expired/, /expired/i),
    },
  ];
}

export function addressForms({ url, fronts }: Lab): Form[] {
  return [
    { name: "a trailing slash", cluster: { server: `${url}/` }, outcome: ALICE },
    { name: "an IPv6 address", cluster: { server: url.replace("localhost", "[::1]") }, outcome: ALICE },
    { name: "a path prefix, as Rancher writes", cluster: { server: fronts.gateway }, outcome: ALICE },
    { name: "disable-compression", cluster: { "disable-compression": true }, outcome: ALICE },
    { name: "plain HTTP, which gets no token", cluster: { server: fronts.plain }, outcome: BOB },
    { name: "a bare host and port", cluster: { server: fronts.plain.replace("http://", "") }, outcome: BOB },
  ];
}

export function proxyForms({ url, fronts }: Lab): Form[] {
  const direct = url.replace("localhost", "127.0.0.1");
  const via = (proxy: string) => ({ "server": direct, "proxy-url": proxy });
  const remote = { "server": url.replace("localhost", REMOTE_ADDRESS), "tls-server-name": "localhost" };
  const http = `http://me:${PROXY_PASSWORD}@${fronts.httpWithLogin}`;
  const through = (proxy: string) => ({ ...ALICE, through: proxy });
  return [
    { name: "a SOCKS5 proxy", cluster: via(`socks5://${fronts.socks}`), outcome: through("socks") },
    {
      name: "a SOCKS5 proxy with an escaped password",
      cluster: via(`socks5://me:${PROXY_PASSWORD}%40%2F@${fronts.socksWithLogin}`),
      outcome: through("socks"),
    },
    {
      name: "a SOCKS5 proxy with the wrong password",
      cluster: via(`socks5://me:${PROXY_PASSWORD}@${fronts.socksWithLogin}`),
      outcome: refused(/authentication failed/, /^Unreachable.*Authentication failed/),
    },
    { name: "an HTTP proxy with a login", cluster: via(http), outcome: through("http") },
    {
      name: "an HTTP proxy without its login",
      cluster: via(`http://${fronts.httpWithLogin}`),
      outcome: refused(/Proxy Authentication Required/, /^Unreachable.*407/),
    },
    { name: "an HTTPS proxy", cluster: via(`https://${fronts.https}`), outcome: through("https") },
    {
      name: "an HTTPS proxy that the cluster's CA has not signed",
      cluster: { ...via(`https://${fronts.https}`), "certificate-authority": "ca.crt" },
      outcome: refused(/proxyconnect.*unknown authority/, /not signed/),
    },
    { name: "an FTP proxy", cluster: via("ftp://127.0.0.1"), outcome: refused(/unsupported scheme/, /proxy-url/) },
    { name: "HTTPS_PROXY", cluster: remote, env: { HTTPS_PROXY: http }, outcome: through("http") },
    {
      name: "https_proxy with SOCKS5",
      cluster: remote,
      env: { https_proxy: `socks5://${fronts.socks}` },
      outcome: through("socks"),
    },
    {
      name: "HTTPS_PROXY and a loopback server",
      cluster: { server: direct },
      env: { HTTPS_PROXY: http },
      outcome: ALICE,
    },
    { name: "HTTP_PROXY and an HTTPS server", cluster: remote, env: { HTTP_PROXY: http }, outcome: ALICE },
    {
      name: "NO_PROXY with a range",
      cluster: remote,
      env: { HTTPS_PROXY: http, NO_PROXY: ".svc, 192.0.2.0/24" },
      outcome: ALICE,
    },
    {
      name: "NO_PROXY with another port",
      cluster: remote,
      env: { HTTPS_PROXY: http, NO_PROXY: `${REMOTE_ADDRESS}:1` },
      outcome: through("http"),
    },
    {
      name: "proxy-url over the variables",
      cluster: { ...remote, "proxy-url": `socks5://${fronts.socks}` },
      env: { HTTPS_PROXY: http, NO_PROXY: "*" },
      outcome: through("socks"),
    },
  ];
}
