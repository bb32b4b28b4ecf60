type Json = Record<string, unknown>;

/** The API version that brought each of the later compute fields. */
const FIELD_SINCE: Record<string, string> = {
  azEnvironment: "2018-10-01",
  resourceId: "2019-03-11",
  tagsList: "2019-06-04",
  osProfile: "2020-07-15",
  priority: "2020-12-01",
  evictionPolicy: "2020-12-01",
  userData: "2021-01-01",
  virtualMachineScaleSet: "2021-03-01",
  platformSubFaultDomain: "2021-10-01",
  physicalZone: "2023-11-15",
};

/** A plausible VM, whose derived fields follow `overrides`. */
export function exampleCompute(overrides: Json = {}): Json {
  const compute = {
    azEnvironment: "AzurePublicCloud",
    evictionPolicy: "",
    location: "eastus",
    name: "node-0",
    offer: "ubuntu-24_04-lts",
    osType: "Linux",
    platformFaultDomain: "0",
    platformSubFaultDomain: "",
    platformUpdateDomain: "0",
    priority: "Regular",
    publisher: "Canonical",
    resourceGroupName: "example-rg",
    sku: "server",
    subscriptionId: "00000000-0000-0000-0000-000000000000",
    tagsList: [] as { name: string; value: string }[],
    userData: "",
    vmId: "00000000-0000-0000-0000-000000000001",
    vmScaleSetName: "",
    vmSize: "Standard_D2s_v5",
    zone: "1",
    ...overrides,
  };
  const { name, vmScaleSetName, subscriptionId, resourceGroupName, tagsList } = compute;
  const vm = vmScaleSetName && name.includes("_")
    ? `virtualMachineScaleSets/${vmScaleSetName}/virtualMachines/${name.split("_").at(-1)}`
    : `virtualMachines/${name}`;
  return {
    osProfile: { adminUsername: "azureuser", computerName: name },
    resourceId:
      `/subscriptions/${subscriptionId}/resourceGroups/${resourceGroupName}/providers/Microsoft.Compute/${vm}`,
    tags: tagsList.map(({ name, value }) => `${name}:${value}`).join(";"),
    ...compute,
  };
}

export function exampleNetwork(): Json {
  const ipv4 = {
    ipAddress: [{ privateIpAddress: "10.224.0.4", publicIpAddress: "" }],
    subnet: [{ address: "10.224.0.0", prefix: "16" }],
  };
  return { interface: [{ ipv4, ipv6: { ipAddress: [] }, macAddress: "000D3A000001" }] };
}

/** Answers `/metadata/instance`, or the part of it that `keys` lead to, as of the requested API version. */
export function instanceResponse(
  vm: { compute?: Json | undefined; network?: Json | undefined },
  keys: string[],
  query: URLSearchParams,
): Response {
  const version = query.get("api-version") ?? "";
  const fields = Object.entries(vm.compute ?? {}).filter(([name]) => version >= (FIELD_SINCE[name] ?? ""));
  let value: unknown = { compute: vm.compute && Object.fromEntries(fields), network: vm.network };
  for (const key of keys) {
    value = typeof value === "object" && value && Object.hasOwn(value, key) ? (value as Json)[key] : undefined;
  }
  if (value === undefined) {
    return Response.json({ error: "Not found" }, { status: 404 });
  }
  const asText = query.get("format") === "text";
  if (typeof value === "object") {
    return asText ? new Response(Object.keys(value ?? {}).join("\n")) : Response.json(value);
  }
  return asText
    ? new Response(String(value))
    : Response.json({ error: "Bad request. A leaf needs format=text" }, { status: 400 });
}
