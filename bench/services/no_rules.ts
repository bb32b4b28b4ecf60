/** A server with no rules and no store, which takes `serve`'s flags. It shows what the load generator itself can do. */
const flag = (name: string) => Deno.args[Deno.args.indexOf(`--${name}`) + 1]!;
const [cert, key] = ["tls-cert-file", "tls-private-key-file"].map((name) => Deno.readTextFileSync(flag(name)));
const objects = new Map<string, string>();

Deno.serve({ hostname: "127.0.0.1", port: Number(flag("port")), cert: cert!, key: key! }, async (request) => {
  const text = request.method.startsWith("P") ? await request.text() : "";
  let name = request.url.slice(request.url.lastIndexOf("/") + 1);
  if (request.method === "POST") {
    const { metadata } = JSON.parse(text);
    // Padded to the size of a real reply.
    objects.set(name = metadata.name, JSON.stringify({ spec: { clusterIP: name }, padding: "x".repeat(900) }));
  }
  const body = name === "services" ? `{"items":[${[...objects.values()]}]}` : objects.get(name) ?? "ok";
  const headers = { "content-type": "application/json", "transfer-encoding": "chunked" };
  return new Response(body, { status: request.method === "POST" ? 201 : 200, headers });
});
