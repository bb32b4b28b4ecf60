import { Buffer } from "node:buffer";
import { assert, assertEquals, assertFalse, assertStringIncludes } from "#assert";
import * as fc from "fast-check";
import { failure } from "../testdata/fixture.ts";
import { type ConfigSource, describeProblem, loadConfig, type LoadConfigOptions, redactConfig } from "./load.ts";
import { formatYaml } from "./yaml.ts";

const load = (source: ConfigSource, options?: LoadConfigOptions) =>
  loadConfig(source, { env: () => undefined, ...options });
const config = async (source: ConfigSource, options?: LoadConfigOptions) => (await load(source, options)).config;
const problems = async (source: ConfigSource) => (await failure(load(source))).problems;
const warnings = async (source: ConfigSource) => (await load(source)).warnings.map(describeProblem);
const QUIET = "loadBalancerSku: standard\nuseInstanceMetadata: true\n";

Deno.test("loadConfig: the defaults are the Go provider's", async () => {
  const actual = await config({ resourceGroup: "My-RG", location: "East US" });
  const expected = {
    cloud: "AzurePublicCloud",
    cloudConfigType: "merge",
    vmType: "",
    loadBalancerSku: "",
    excludeNotReadyNodesFromLB: false,
    privateLinkServiceResourceGroup: "my-rg",
    resourceGroup: "my-rg",
    location: "eastus",
    vnetResourceGroup: "my-rg",
    securityGroupResourceGroup: "my-rg",
    routeTableResourceGroup: "my-rg",
    loadBalancerResourceGroup: "my-rg",
    excludeMasterFromStandardLB: true,
    disableOutboundSNAT: false,
    maximumLoadBalancerRuleCount: 250,
    cloudProviderBackoffRetries: 1,
    cloudProviderBackoffDuration: 5,
    cloudProviderBackoffExponent: 1.5,
    cloudProviderBackoffJitter: 1,
    cloudProviderRateLimit: false,
    cloudProviderRateLimitQPS: 1,
    cloudProviderRateLimitBucket: 5,
    cloudProviderRateLimitQPSWrite: 1,
    cloudProviderRateLimitBucketWrite: 5,
    vmCacheTTLInSeconds: 60,
    loadBalancerCacheTTLInSeconds: 120,
    nsgCacheTTLInSeconds: 120,
    routeTableCacheTTLInSeconds: 120,
    vmssCacheTTLInSeconds: 600,
    vmssVirtualMachinesCacheTTLInSeconds: 600,
    availabilitySetNodesCacheTTLInSeconds: 900,
  } as const;
  assertEquals(actual, { ...actual, ...expected });
  assertEquals((await config({ cloudProviderBackoff: true })).cloudProviderBackoffRetries, 6);
});

Deno.test("loadConfig: 0, an empty string and null ask for the default, and false does not", async () => {
  const blank =
    '{"vmType": "", "maximumLoadBalancerRuleCount": 0, "excludeMasterFromStandardLB": null, "diskRateLimit": null}';
  assertEquals(await config(blank), await config({}));
  assertEquals(await config("vmType:\nlocation: ~\n# nothing\n"), await config(""));
  assertFalse((await config("excludeMasterFromStandardLB: false")).excludeMasterFromStandardLB);
});

Deno.test("loadConfig: keys and most choices ignore case", async () => {
  const loaded = await config("VMTYPE: VMSS\nloadbalancersku: Standard\nDiskRatelimit: {cloudproviderratelimit: yes}");
  assertEquals([loaded.vmType, loaded.loadBalancerSku, loaded.diskRateLimit.cloudProviderRateLimit], [
    "vmss",
    "standard",
    true,
  ]);
  assertEquals((await problems("cloudConfigType: File"))[0]?.key, "cloudConfigType");
});

Deno.test("loadConfig: a client's rate limit is inherited, filled in or turned off", async () => {
  const loaded = await config({
    cloudProviderRateLimit: true,
    cloudProviderRateLimitQPS: 3,
    cloudProviderRateLimitBucketWrite: 9,
    diskRateLimit: { cloudProviderRateLimit: true, cloudProviderRateLimitQPS: 7, cloudProviderRateLimitBucket: 0 },
    routeRateLimit: { cloudProviderRateLimitQPS: 7 },
  });
  assertEquals(Object.values(loaded.subnetsRateLimit), [true, 3, 5, 3, 9]);
  assertEquals(Object.values(loaded.diskRateLimit), [true, 7, 5, 3, 9]);
  assertFalse(loaded.routeRateLimit.cloudProviderRateLimit);
});

Deno.test("loadConfig: every problem is reported at once, by key", async () => {
  const found = await problems(JSON.stringify({
    cloud: "AzureMoon",
    vmType: "vmsss",
    loadBalancerSku: "basic",
    disableOutboundSNAT: true,
    cloudConfigType: "file",
    subnetName: 5,
    nsgCacheTTLInSeconds: -1,
    vmCacheTTLInSeconds: 1.5,
    useInstanceMetadata: "maybe",
    instanceMetadataEndpoint: "ftp://x",
    diskRateLimit: { cloudProviderRateLimitQPS: "1,5" },
    location: "a",
    LOCATION: "b",
  }));
  assertEquals([...new Set(found.map(({ key }) => key))].sort(), [
    "cloud",
    "disableOutboundSNAT",
    "diskRateLimit.cloudProviderRateLimitQPS",
    "instanceMetadataEndpoint",
    "location",
    "nsgCacheTTLInSeconds",
    "subnetName",
    "useInstanceMetadata",
    "vmCacheTTLInSeconds",
    "vmType",
  ]);
});

Deno.test("loadConfig: credentials never travel in the clear, nor across tenants in ways that cannot work", async () => {
  assertEquals((await problems({ resourceManagerEndpoint: "http://arm.example" }))[0]?.key, "resourceManagerEndpoint");
  const cross = { networkResourceTenantID: "t2", networkResourceSubscriptionID: "s2" };
  assertStringIncludes(
    (await problems({ ...cross, useManagedIdentityExtension: true }))[0]!.message,
    "managed identity",
  );
  assertStringIncludes(
    (await problems({ ...cross, aadClientSecret: "s", identitySystem: "adfs" }))[0]!.message,
    "ADFS",
  );
});

Deno.test("loadConfig: a plain config gets no warning", async () => {
  assertEquals(await warnings(QUIET), []);
});

Deno.test("loadConfig: warns of an empty config first", async () => {
  assertEquals((await warnings("\n"))[0], "the config is empty");
});

Deno.test("loadConfig: warns of typos, other tools' keys and malformed tags", async () => {
  assertEquals(await warnings(`${QUIET}resourceGrup: a\nzzz: 1\nproviderKeyName: k\ntags: a=b,oops`), [
    "resourceGrup is unknown, and is ignored; did you mean resourceGroup?",
    "zzz is unknown, and is ignored",
    "providerKeyName is not implemented by this provider, and is ignored",
    'tags entry "oops" is not key=value, and is skipped',
  ]);
});

const WARNINGS = {
  "is basic, which Azure retired": "loadBalancerSku: basic",
  "tenantId is not set": `${QUIET}aadClientSecret: s`,
  "not limited": `${QUIET}diskRateLimit: {cloudProviderRateLimitQPS: 2}`,
};

for (const [warning, text] of Object.entries(WARNINGS)) {
  Deno.test(`loadConfig: a warning says "${warning}"`, async () => {
    assertStringIncludes((await warnings(text)).join(), warning);
  });
}

Deno.test("loadConfig: __proto__ is an unknown key like any other", async () => {
  const text = '{"loadBalancerSku": "standard", "useInstanceMetadata": true, "__proto__": {"vmType": "x"}}';
  assertEquals((await warnings(text)).length, 1);
});

Deno.test("loadConfig: YAML scalars mean what their key expects", async () => {
  const loaded = await config(
    "tenantId: 012e4\naadClientSecret: 0x10\nlocation: no\ncloudProviderBackoff: on\nvnetName: 'null'",
  );
  assertEquals(
    [loaded.tenantId, loaded.aadClientSecret, loaded.location, loaded.cloudProviderBackoff, loaded.vnetName],
    ["012e4", "0x10", "no", true, "null"],
  );
  const merged = await config(
    "diskRateLimit: &a {cloudProviderRateLimit: true}\nrouteRateLimit: {<<: *a, cloudProviderRateLimitQPS: 2}",
  );
  assertEquals(Object.values(merged.routeRateLimit), [true, 2, 5, 1, 5]);
  assertEquals((await problems("vmCacheTTLInSeconds: 010"))[0]?.key, "vmCacheTTLInSeconds");
});

Deno.test("loadConfig: a file reads the same however it was saved", async () => {
  for (const text of ['{\n"vnetName": "réseau",\n"vmType": "vmss"\n}\n', "---\nvnetName: réseau\nvmType: vmss\n"]) {
    const utf16 = Buffer.from(`\ufeff${text}`, "utf16le");
    const forms = [
      `\ufeff${text}`,
      text.replaceAll("\n", "\r\n"),
      Buffer.from(`\ufeff${text}`),
      utf16,
      Buffer.from(utf16).swap16(),
    ];
    for (const form of forms) {
      assertEquals(await config(form), await config({ vnetName: "réseau", vmType: "vmss" }));
    }
    assertStringIncludes((await problems(Buffer.from(text, "latin1")))[0]!.message, "save it as UTF-8");
  }
});

Deno.test("loadConfig: a malformed document is refused with its cause, and no secret is quoted", async () => {
  const cases: [string, string][] = [
    ['{"aadClientSecret": "hunter2",\n"aadClientSecret": "b"}', "line 2, column 1: this key is given twice"],
    ['{"aadClientSecret": "hunter2" "a": 1}', "line 1"],
    ['{\n// the secret\n"aadClientSecret": "hunter2"}', "// comments"],
    ['// exported\n{\n"aadClientSecret": "hunter2"}', "// comment"],
    ["{aadClientSecret:hunter2}", "missing space"],
    ["aadClientSecret: *hunter2", "alias"],
    ["aadClientSecret: !hunter2", "unknown tag"],
    ["aadClientSecret: [hunter2]", "is a list"],
    ["aadClientSecret=hunter2", "a single value"],
    ["vmType: vmss\n  aadClientSecret:hunter2", "colon"],
    ["a: 1\n---\naadClientSecret: hunter2", "second document"],
    ["[".repeat(100_000), "nested more than 32"],
    ["a: ".padEnd(300_000, "x"), "larger than 256 KiB"],
  ];
  for (const [text, cause] of cases) {
    const error = await failure(load(text));
    assertStringIncludes(error.message, cause);
    assertFalse(Deno.inspect(error).includes("hunter2"), error.message);
  }
});

Deno.test("loadConfig: the secret is merged before any default is applied", async () => {
  const file = "resourceGroup: old\nvnetName: net\ndiskRateLimit: {cloudProviderRateLimit: true}\n";
  const secret =
    "RESOURCEGROUP: New\ncloudProviderBackoff: true\ncloudProviderRateLimitQPS: 8\ndiskRateLimit: {cloudProviderRateLimitBucket: 2}";
  const merged = await config(file, { secret });
  assertEquals(
    [merged.resourceGroup, merged.routeTableResourceGroup, merged.vnetName, merged.cloudProviderBackoffRetries],
    ["new", "new", "net", 6],
  );
  assertEquals(Object.values(merged.diskRateLimit), [true, 8, 2, 8, 5]);
  assertEquals((await config(`${file}cloudConfigType: secret`, { secret })).vnetName, "");
  assertEquals((await config(`${file}cloudConfigType: file\naadClientSecret: s`, { secret })).resourceGroup, "old");
});

Deno.test("loadConfig: the workload identity webhook's variables outrank the file", async () => {
  const variables: Record<string, string> = {
    AZURE_CLIENT_ID: "c",
    AZURE_TENANT_ID: "t",
    AZURE_FEDERATED_TOKEN_FILE: "/token",
  };
  const loaded = await config({ aadClientId: "old" }, { env: (name) => variables[name] });
  assertEquals(
    [loaded.aadClientId, loaded.tenantId, loaded.aadFederatedTokenFile, loaded.useFederatedWorkloadIdentityExtension],
    ["c", "t", "/token", true],
  );
});

Deno.test("redactConfig: hides the secrets that are set", async () => {
  const loaded = await config({ aadClientSecret: "hunter2" });
  assertEquals(redactConfig(loaded), { ...loaded, aadClientSecret: "<hidden>" });
  assertEquals(loaded.aadClientSecret, "hunter2");
});

Deno.test("loadConfig: an effective config reads back unchanged, as JSON and as YAML", async () => {
  const text = fc.oneof(fc.string(), fc.constantFrom("yes", "null", "1e3", "~", "0o7", "a: b", "#x"));
  const inputs = fc.record({
    vnetName: text,
    aadClientCertPassword: text,
    cloudProviderBackoff: fc.boolean(),
    cloudProviderRateLimit: fc.boolean(),
    cloudProviderRateLimitQPS: fc.double({ min: 0, max: 1e6, noNaN: true }),
    snapshotRateLimit: fc.record({ cloudProviderRateLimit: fc.boolean(), cloudProviderRateLimitBucket: fc.nat(99) }, {
      requiredKeys: [],
    }),
  }, { requiredKeys: [] });
  await fc.assert(
    fc.asyncProperty(inputs, async (input) => {
      const effective = await config(input);
      assertEquals(await config(JSON.stringify(effective)), effective);
      assertEquals(await config(formatYaml(effective)), effective);
      assert(Object.values(effective).every((value) => value !== undefined));
    }),
    { seed: 6, numRuns: 12 },
  );
});
