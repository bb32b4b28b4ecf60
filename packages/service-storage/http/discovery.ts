/** The documents from which clients learn what the server offers. */

export const SLICE_GROUP = "discovery.k8s.io";

const ALL_VERBS = ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"];

function resource(name: string, singularName: string, kind: string, verbs: string[], more = {}): object {
  return { name, singularName, namespaced: true, kind, verbs, ...more };
}

function resourceList(groupVersion: string, resources: object[]): object {
  return { kind: "APIResourceList", apiVersion: "v1", groupVersion, resources };
}

const sliceVersion = { groupVersion: `${SLICE_GROUP}/v1`, version: "v1" };
const sliceGroup = { name: SLICE_GROUP, versions: [sliceVersion], preferredVersion: sliceVersion };

/** By path. The version is that of the kube-apiserver whose answers these are. */
export const DISCOVERY: Map<string, object> = new Map([
  ["/version", {
    major: "1",
    minor: "34",
    gitVersion: "v1.34.3+kube-ts",
    gitCommit: "",
    gitTreeState: "",
    buildDate: "",
    goVersion: "",
    compiler: "",
    platform: "",
  }],
  ["/api", { kind: "APIVersions", versions: ["v1"], serverAddressByClientCIDRs: [] }],
  [
    "/api/v1",
    resourceList("v1", [
      resource("endpoints", "endpoints", "Endpoints", ALL_VERBS, { shortNames: ["ep"] }),
      resource("services", "service", "Service", ALL_VERBS, { shortNames: ["svc"], categories: ["all"] }),
      resource("services/proxy", "", "ServiceProxyOptions", ["create", "delete", "get", "patch", "update"]),
      resource("services/status", "", "Service", ["get", "patch", "update"]),
    ]),
  ],
  ["/apis", { kind: "APIGroupList", apiVersion: "v1", groups: [sliceGroup] }],
  [`/apis/${SLICE_GROUP}`, { kind: "APIGroup", apiVersion: "v1", ...sliceGroup }],
  [
    `/apis/${SLICE_GROUP}/v1`,
    resourceList(sliceVersion.groupVersion, [resource("endpointslices", "endpointslice", "EndpointSlice", ["list"])]),
  ],
  ["/openapi/v3", { paths: { "api/v1": { serverRelativeURL: "/openapi/v3/api/v1" } } }],
]);
