/** The Service kind, and the order in which its rules run. */
import type { Ranges } from "../../allocation/ranges.ts";
import type { ResourceDefinition, Rules, WriteContext } from "../../registry/definition.ts";
import type { Causes } from "../../validation/causes.ts";
import { dns1035Label } from "../../validation/formats.ts";
import { validateMetadata } from "../../validation/metadata.ts";
import { Allocation, claimsOf } from "./allocate.ts";
import { carryOverAllocations, dropNodePorts, dropUnneededFields, followClusterIP } from "./carry_over.ts";
import { serviceColumns } from "./columns.ts";
import { hasDefaultsOfRead, pluraliseClusterIP, setDefaults, setDefaultsOnRead, upgradeOldSpec } from "./defaults.ts";
import { settleFamilies } from "./families.ts";
import { serviceSchema } from "./schema.ts";
import { isComplete, needsClusterIP, nodePortsOf } from "./traits.ts";
import type { IPFamily, Service } from "./types.ts";
import { validateSpec, validateStatus } from "./validate.ts";
import { statusWarnings, warningsFor } from "./warnings.ts";

function validate(causes: Causes, service: Service, old: Service | undefined): void {
  validateMetadata(causes, service.metadata, old?.metadata, dns1035Label);
  validateSpec(causes, service, old);
  if (!old) {
    validateStatus(causes, service);
  }
}

/** A Service that is created through its status skips allocation, which would find a port that it uses twice. */
function validateUnallocated(causes: Causes, service: Service): void {
  validate(causes, service, undefined);
  const { healthCheckNodePort = 0 } = service.spec;
  if (nodePortsOf(service.spec).has(healthCheckNodePort)) {
    causes.invalid("spec.healthCheckNodePort", healthCheckNodePort, "is also one of the Service's node ports");
  }
}

/** Leaves a valid Service holding exactly the addresses and ports that it names. */
function holdValues(service: Service, ranges: Ranges, context: WriteContext): void {
  const { spec } = service;
  if (!needsClusterIP(spec) && (spec.clusterIP || nodePortsOf(spec).size)) {
    context.warn("an ExternalName Service holds no cluster IP or node port; the given ones were dropped");
    spec.clusterIP = undefined;
    dropNodePorts(spec);
  }
  new Allocation(service, ranges, context).holdTheRest();
}

function serviceRules(ranges: Ranges): Rules<Service> {
  const families = ranges.clusterIPs.map(({ kind }) => kind) as [IPFamily, ...IPFamily[]];
  return {
    resetField: "status",
    setDefaults,
    setDefaultsOnRead: (service) => setDefaultsOnRead(service, families[0]),
    hasDefaultsOfRead,
    prepare(service, old, context) {
      const { spec } = service;
      const allocation = new Allocation(service, ranges, context);
      if (old) {
        upgradeOldSpec(old.spec, families[0]);
        carryOverAllocations(spec, old.spec);
        followClusterIP(spec, old.spec);
        settleFamilies(service, old.spec, families);
        allocation.forUpdate(old.spec);
        service.status = { ...old.status };
        dropUnneededFields(service, old.spec);
      } else if (context.restoring && isComplete(spec)) {
        // It was settled where it came from. Settling it again could add a family, or refuse a shared node port.
        upgradeOldSpec(spec, families[0]);
      } else {
        pluraliseClusterIP(spec);
        settleFamilies(service, undefined, families);
        allocation.forCreate();
        if (!context.restoring) {
          service.status = { loadBalancer: {} };
        }
      }
    },
    validate,
    canonicalize: (service, _old, context) => holdValues(service, ranges, context),
    warnings: (service) => warningsFor(service),
  };
}

/** As in kube-apiserver, this subresource shows what is stored, and a PUT to it can create a Service. */
function statusRules(ranges: Ranges): Rules<Service> {
  return {
    resetField: "spec",
    setDefaults,
    prepare(service, old) {
      if (old) {
        service.spec = old.spec;
      } else {
        service.status = { loadBalancer: {} };
      }
    },
    validate(causes, service, old) {
      if (!old) {
        return validateUnallocated(causes, service);
      }
      validateMetadata(causes, service.metadata, old.metadata, dns1035Label);
      validateStatus(causes, service);
    },
    canonicalize(service, old, context) {
      if (!old) {
        holdValues(service, ranges, context);
      }
    },
    warnings: (service, old) => old ? statusWarnings(service) : warningsFor(service),
  };
}

export function serviceDefinition(ranges: Ranges): ResourceDefinition<Service> {
  return {
    group: "",
    version: "v1",
    kind: "Service",
    plural: "services",
    shortNames: ["svc"],
    categories: ["all"],
    scope: "Namespaced",
    schema: serviceSchema,
    columns: serviceColumns,
    selectableFields: { "spec.type": ({ spec }) => spec.type, "spec.clusterIP": ({ spec }) => spec.clusterIP ?? "" },
    rules: serviceRules(ranges),
    subresources: { status: statusRules(ranges) },
    hasProxy: true,
    allowCreateOnUpdate: true,
    returnDeletedObject: true,
    claimsOf,
  };
}
