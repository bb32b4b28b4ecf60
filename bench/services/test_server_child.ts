/** Prints the milliseconds from importing `/testing` to a server's `/readyz`, and the same for a second server. */

// With a literal in `import()`, Deno would read the modules before the clock starts.
const specifier = import.meta.resolve("@kube-ts/service-storage/testing");

async function timeToReady(): Promise<number> {
  const started = performance.now();
  const { startTestServer } = await import(specifier);
  await using server = await startTestServer();
  const answer = await (await fetch(`${server.url}/readyz`)).text();
  if (answer !== "ok") {
    throw new Error(`The test server is not ready: ${answer}`);
  }
  return performance.now() - started;
}

const firstMs = await timeToReady();
const nextMs = await timeToReady();
console.log(JSON.stringify({ firstMs, nextMs }));
