/** The recorded requests against the simulator, whose replies must agree with Azure's. */
import { assertEquals } from "#assert";
import { AzureSimulator } from "@kube-ts/azure-cloud/testing";
import { isPoll, type Json, pathOf, POLLING_HEADERS, RECORDED_ORIGIN, recordings } from "./recordings.ts";

function outline(status: number, headers: Headers, body: Json | undefined) {
  return {
    status,
    polling: POLLING_HEADERS.filter((name) => headers.has(name)),
    errorCode: body?.error?.code,
    operation: body?.status,
    provisioningState: body?.properties?.provisioningState,
    name: body?.status ? undefined : body?.name,
    listed: body?.value?.map(({ name }) => name),
  };
}

for (const [name, exchanges] of recordings()) {
  Deno.test(`simulator: all ${exchanges.length} exchanges of ${name}`, async () => {
    // The recordings leave out the creation of their resource group, which their first request names.
    await using azure = new AzureSimulator({ resourceGroup: pathOf(exchanges[0]!).split("/")[4] });
    await azure.listen();
    const authorization = `Bearer ${azure.issueToken()}`;
    /** From a recorded polling URL to the simulator's latest one in the same header. */
    const links = new Map<string, string>();
    for (const exchange of exchanges) {
      const { n, request: { method, url, headers, body }, response: recorded } = exchange;
      const target = isPoll(exchange) ? links.get(pathOf(exchange))! : url.replace(RECORDED_ORIGIN, azure.url);
      const response = await fetch(target, {
        method,
        headers: { ...headers, authorization },
        body: body ? JSON.stringify(body) : null,
      });
      const text = await response.text();
      assertEquals(
        { n, ...outline(response.status, response.headers, text ? JSON.parse(text) : undefined) },
        { n, ...outline(recorded.status, new Headers(recorded.headers), recorded.body) },
      );
      // Where both headers have one path, the recorded client followed the first.
      for (const header of POLLING_HEADERS.toReversed()) {
        const link = recorded.headers?.[header];
        if (link) {
          links.set(new URL(link).pathname, response.headers.get(header)!);
        }
      }
    }
  });
}
