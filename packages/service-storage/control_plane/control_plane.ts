/** The registries of every kind, over one store. */
import type { RangeUsage } from "../allocation/ledger.ts";
import { BUILT_IN_KINDS } from "../kinds/built_in.ts";
import { endpointSliceDefinition } from "../kinds/endpoint_slice/definition.ts";
import { mirroredSlices } from "../kinds/endpoints/mirror.ts";
import type { Catalog } from "../registry/catalog.ts";
import type { CallOptions } from "../stores/store.ts";
import { ServiceRegistry, type ServiceRegistryOptions } from "./service_registry.ts";

export class ControlPlane {
  readonly services: ServiceRegistry;
  readonly catalog: Catalog;
  constructor(options: ServiceRegistryOptions = {}) {
    this.services = new ServiceRegistry(options);
    this.catalog = this.services.catalog;
    for (const definition of BUILT_IN_KINDS) this.catalog.add(definition);
    this.catalog.add({ ...endpointSliceDefinition, derived: mirroredSlices });
  }
  ready(options?: CallOptions): Promise<void> {
    return this.services.ready(options);
  }
  usage(options?: CallOptions): Promise<RangeUsage[]> {
    return this.services.usage(options);
  }
}
