/** The controller's arguments in cloud-provider-azure's Helm chart, with its default values. */
export const GO_CHART_FLAGS: readonly string[] = [
  "--allocate-node-cidrs=true",
  "--cloud-config=/etc/kubernetes/azure.json",
  "--cloud-provider=azure",
  "--cluster-cidr=10.244.0.0/16",
  "--cluster-name=kubernetes",
  "--configure-cloud-routes=true",
  "--controllers=*,-cloud-node",
  "--leader-elect=true",
  "--route-reconciliation-period=10s",
  "--secure-port=10268",
  "--v=2",
];
