/** Which entries of shared rules the sync of one Service removes. */
import type { SecurityRule } from "../../arm/network_resources.ts";
import { canonicalAddress, familyOf } from "../../ip/addresses.ts";
import type { Goal } from "../goal/goal.ts";
import { sameMembers } from "../plan/edits.ts";
import { internalAddresses } from "../plan/eligibility.ts";
import { addressOf, heldFrontends } from "../plan/frontends.ts";
import { isMadeByAService } from "../plan/names.ts";
import type { PlanContext } from "../plan/stage.ts";
import { destinationsOf, isInTreeShared, isManaged, portsOf, ruleProtocol, sourcesOf } from "./format.ts";
import { resolveSources } from "./sources.ts";
import {
  additionalAddresses,
  asksForNodePorts,
  includes,
  NODES,
  statusAddresses,
  type Usage,
  type Use,
} from "./usage.ts";
import type { Wanted } from "./wanted.ts";

/** What is the same for every Service of a stage. */
export interface Survey {
  /** The usage now. */
  usage: Usage;
  /** The usage by load-balancing rules before the pass. */
  initial: Usage;
  /** The addresses of the nodes. None means that they are not known. */
  nodes: ReadonlySet<string>;
}

export function nodeAddresses({ nodes }: PlanContext): Set<string> {
  return new Set([...nodes.values()].flatMap(internalAddresses).map(canonicalAddress));
}

export class Cleanup {
  readonly #owner: string;
  readonly #survey: Survey;
  readonly #knowsCluster: boolean;
  /** The frontend and additional addresses that the Service has, or had. */
  readonly #addresses: Set<string>;
  /** The ports that it has or had, as `protocol/port`. */
  readonly #ports = new Set<string>();
  readonly #nodePorts = new Set<string>();
  /** The nodes that it wants open, or that were open on its node ports before the pass. */
  readonly #nodes = new Set<string>();

  constructor(goal: Goal, wanted: Wanted, survey: Survey, context: PlanContext) {
    this.#owner = goal.prefix.toLowerCase();
    this.#survey = survey;
    this.#knowsCluster = context.cluster?.services !== undefined;
    this.#addresses = new Set([...ownAddresses(goal, context), ...wanted.frontends]);
    for (const { protocol, port, nodePort } of goal.service.spec?.ports ?? []) {
      this.#ports.add(`${ruleProtocol(protocol || "TCP")}/${port}`);
      this.#nodePorts.add(`${ruleProtocol(protocol || "TCP")}/${nodePort}`);
    }
    const uses = survey.initial.by(this.#owner);
    for (const { destination, protocol, port } of uses) {
      const ports = destination === NODES ? this.#nodePorts : this.#ports;
      ports.add(`${protocol}/${port}`);
    }
    if (asksForNodePorts(goal.service) || uses.some(({ destination }) => destination === NODES)) {
      this.#nodes = new Set([...wanted.destinations, ...this.#openedOnNodePorts(context)]);
    }
  }

  /** Whether the Service's sync may edit the entries for this address. Those of other Services are left to them. */
  concerns(address: string): boolean {
    if (this.#addresses.has(address)) return true;
    if (this.#survey.usage.serviceAddresses.has(address)) return false;
    if (this.#nodes.has(address) || this.#survey.nodes.has(address)) return true;
    // A status can lag behind Azure, so the cluster alone cannot show an address to be unused.
    return this.#knowsCluster && !this.#survey.usage.hasUnknownFrontend;
  }

  /** Whether a port of an allow rule must stay open at the address for the sake of someone else. */
  isNeededByOthers(rule: SecurityRule, address: string, port: string): boolean {
    const protocol = ruleProtocol(rule.properties?.protocol);
    const users = this.#neighbours(address).filter((use) => includes(use, protocol, port));
    // Where two Services list one port, the rule may be this one's, and must not outlive its sources.
    if (this.#isOwnPort(rule, address, port)) return users.some((use) => this.#mayWant(use, rule, address));
    return users.length > 0 || !this.#seesEveryUser(address);
  }

  /** Whether another Service wants the address in the deny rule, or may do so. */
  isDeniedForOthers(address: string, allowRules: readonly SecurityRule[]): boolean {
    if (this.#neighbours(address).some((use) => this.#mayDeny(use))) return true;
    if (this.#seesEveryUser(address)) return false;
    return allowRules.some((rule) =>
      destinationsOf(rule).includes(address) && portsOf(rule).some((port) => !this.#isOwnPort(rule, address, port))
    );
  }

  /** The traffic that the Service's own load-balancing rules send to the address now. */
  deliveries(address: string): Use[] {
    return this.#usesAt(address).filter((use) => use.owner === this.#owner && use.frontend);
  }

  #neighbours(address: string): Use[] {
    return this.#usesAt(address).filter((use) => use.owner !== this.#owner);
  }

  #usesAt(address: string): Use[] {
    const { usage, nodes } = this.#survey;
    const mayBeNode = nodes.size === 0 && !usage.serviceAddresses.has(address) && !this.#addresses.has(address);
    return usage.at(nodes.has(address) || mayBeNode ? NODES : address);
  }

  /** Without the cluster, only a frontend's users are known: each has a load-balancing rule on it. */
  #seesEveryUser(address: string): boolean {
    const { usage, initial } = this.#survey;
    return this.#knowsCluster || usage.frontends.has(address) || initial.frontends.has(address);
  }

  #isOwnPort(rule: SecurityRule, address: string, port: string): boolean {
    const key = `${ruleProtocol(rule.properties?.protocol)}/${port}`;
    return this.#nodePorts.has(key) || (this.#addresses.has(address) && this.#ports.has(key));
  }

  #mayWant({ owner }: Use, rule: SecurityRule, address: string): boolean {
    const wish = this.#survey.usage.wishOf(owner);
    if (!wish || isInTreeShared(rule)) return true;
    const { allowed } = resolveSources(wish.access, { internal: wish.internal, isDenied: false });
    const wanted = wish.access.writesRules ? allowed[familyOf(address) ?? "IPv4"] : [];
    return wanted.some((sources) => sameMembers(sources, sourcesOf(rule)));
  }

  #mayDeny({ owner, destination, frontend }: Use): boolean {
    const wish = this.#survey.usage.wishOf(owner);
    if (!wish) return isMadeByAService({ name: owner });
    // An internal port that it has given up, but still has, may rely on the deny rule. Its own sync will lift that.
    const isGivenUp = !wish.internal || (frontend?.port !== "0" && !wish.ports.includes(frontend?.port ?? ""));
    if (frontend?.isInternal && isGivenUp) return true;
    // A Service puts either the nodes or its frontends in the deny rule, never both.
    const isDestination = wish.floatingIp ? destination !== NODES : !this.#survey.usage.frontends.has(destination);
    const { denyOthers } = resolveSources(wish.access, { internal: wish.internal, isDenied: true });
    return isDestination && wish.access.writesRules && denyOthers;
  }

  #openedOnNodePorts({ observed }: PlanContext): string[] {
    const rules = observed.all("securityGroup").flatMap((group) => group.properties?.securityRules ?? []);
    const isOwn = (rule: SecurityRule) =>
      portsOf(rule).some((port) => this.#nodePorts.has(`${ruleProtocol(rule.properties?.protocol)}/${port}`));
    return rules.filter(isManaged).filter(isOwn).flatMap(destinationsOf).map(canonicalAddress);
  }
}

/** If someone has removed the frontends by hand, the Service's status still tells what their addresses were. */
function ownAddresses(goal: Goal, context: PlanContext): string[] {
  const held = [context.observed, context.world].flatMap((world) => {
    const frontends = world.all("loadBalancer").flatMap((loadBalancer) => heldFrontends(loadBalancer, goal));
    return frontends.flatMap((frontend) => addressOf(frontend, world) ?? []);
  });
  return [...held.map(canonicalAddress), ...statusAddresses(goal.service), ...additionalAddresses(goal.service)];
}
