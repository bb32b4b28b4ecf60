/** Makes each kind of call to the endpoint given as the first argument, and prints what came back. */
import { ImdsClient } from "../mod.ts";

const [endpoint, control] = Deno.args;
if (!endpoint) {
  throw new TypeError("Expected an endpoint");
}
const imds = new ImdsClient({ endpoint });
console.log(JSON.stringify([
  await imds.isOnAzure(),
  (await imds.getInstance()).compute.name,
  (await imds.getToken("https://vault.example/.default")).tokenType,
  (await imds.getScheduledEvents()).Events.length,
  (await imds.getAttestedDocument()).verified,
]));
if (control) {
  await (await fetch(control)).body?.cancel();
}
