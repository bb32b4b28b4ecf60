/** The order in which the rules for Services run. */
import type { Ranges } from "../allocation/ranges.ts";
import type { IPFamily, Service } from "../api/service.ts";
import type { Strategy } from "../registry/strategy.ts";
import { serviceSchema } from "../schema/service.ts";
import { Causes } from "../validation/causes.ts";
import { dns1035Label } from "../validation/formats.ts";
import { validateMetadata } from "../validation/metadata.ts";
import { Allocation, claimsOf } from "./allocate.ts";
import { carryOverAllocations, dropNodePorts, dropUnneededFields, followClusterIP } from "./carry_over.ts";
import { pluraliseClusterIP, setDefaults, setDefaultsOnRead, upgradeOldSpec } from "./defaults.ts";
import { settleFamilies } from "./families.ts";
import { isComplete, needsClusterIP, nodePortsOf } from "./traits.ts";
import { validateSpec, validateStatus } from "./validate.ts";
import { warningsFor } from "./warnings.ts";

/** The strategies for a Service itself and for its status subresource. */
export function serviceStrategies(ranges: Ranges): { main: Strategy<Service>; status: Strategy<Service> } {
  const families = ranges.clusterIPs.map(({ kind }) => kind) as [IPFamily, ...IPFamily[]];

  function finish(service: Service, old: Service | undefined, allocation: Allocation, warn: (text: string) => void) {
    const { metadata, spec } = service;
    const causes = new Causes();
    validateMetadata(causes, metadata, old?.metadata, dns1035Label);
    validateSpec(causes, service, old);
    if (!old) validateStatus(causes, service);
    causes.throwIfAny("Service", metadata.name);
    if (!needsClusterIP(spec) && (spec.clusterIP || nodePortsOf(spec).size)) {
      warn("an ExternalName Service holds no cluster IP or node port; the given ones were dropped");
      spec.clusterIP = undefined;
      dropNodePorts(spec);
    }
    allocation.holdTheRest();
    warningsFor(service).forEach((text) => warn(text));
  }

  const main: Strategy<Service> = {
    kind: "Service",
    resource: "services",
    schema: serviceSchema,
    resetField: "status",
    selectableFields: { "spec.type": ({ spec }) => spec.type, "spec.clusterIP": ({ spec }) => spec.clusterIP ?? "" },
    setDefaults,
    setDefaultsOnRead: (service) => setDefaultsOnRead(service, families[0]),
    claimsOf,
    admit(service, old, admission) {
      const { spec } = service, { restoring, warn } = admission;
      const allocation = new Allocation(service, ranges, admission);
      if (old) {
        upgradeOldSpec(old.spec, families[0]);
        carryOverAllocations(spec, old.spec);
        followClusterIP(spec, old.spec);
        settleFamilies(service, old.spec, families);
        allocation.forUpdate(old.spec);
        service.status = { ...old.status };
        dropUnneededFields(service, old.spec);
      } else if (restoring && isComplete(spec)) {
        // It was settled where it came from. Settling it again could add a family, or refuse a shared node port.
        upgradeOldSpec(spec, families[0]);
      } else {
        pluraliseClusterIP(spec);
        settleFamilies(service, undefined, families);
        allocation.forCreate();
        if (!restoring) service.status = { loadBalancer: {} };
      }
      finish(service, old, allocation, warn);
    },
  };

  const status: Strategy<Service> = {
    ...main,
    subresource: "status",
    resetField: "spec",
    setDefaultsOnRead() {}, // As in kube-apiserver, this subresource shows what is stored.
    admit(service, old, admission) {
      if (!old) {
        service.status = { loadBalancer: {} };
        return finish(service, undefined, new Allocation(service, ranges, admission), admission.warn);
      }
      service.spec = old.spec;
      const causes = new Causes();
      validateMetadata(causes, service.metadata, old.metadata, dns1035Label);
      validateStatus(causes, service);
      causes.throwIfAny("Service", service.metadata.name);
    },
  };
  return { main, status };
}
