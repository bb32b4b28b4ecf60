/** Plays any number of kubelets over TLS: it serves the summary on its standard input, and a log of 1 GB. */
const summary = await new Response(Deno.stdin.readable).bytes();
const block = new TextEncoder().encode(`${"x".repeat(99)}\n`.repeat(500));
const pem = (name: string) => Deno.readTextFileSync(`packages/kubelet-client/testdata/pki/${name}`);

function gigabyte(): ReadableStream<Uint8Array> {
  let sent = 0;
  return new ReadableStream({
    pull(out) {
      sent += block.length;
      if (sent > 1e9) {
        out.close();
      } else {
        out.enqueue(block);
      }
    },
  });
}

// Every address, so that each simulated node has its own in 127.0.0.0/8. The namespace has no way in or out.
Deno.serve(
  {
    hostname: "0.0.0.0",
    port: 0,
    cert: pem("named.crt"),
    key: pem("named.key"),
    onListen: ({ port }) => console.log(`${port}`),
  },
  ({ url }) => new Response(url.includes("/stats/summary") ? summary : gigabyte()),
);
