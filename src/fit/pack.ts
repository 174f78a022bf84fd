// Estimates the nodes that Auto Mode would launch for a set of workloads. It packs the largest pod first, onto the
// first node that has room.
import type { InstanceType } from "../eks/instance-types";
import { LABEL } from "../eks/kubernetes/labels";
import type { Requirement } from "../eks/kubernetes/requirements";
import type { Resources } from "../eks/node-resources";
import { type Attempt, attemptsAt, isOpen } from "./attempt";
import type { Capacity } from "./capacity";
import type { LoadedPlace } from "./daemons";
import { placesOf } from "./fit";
import { type Needs, needsOf, type Term } from "./needs";
import { isMeasured } from "./place";
import { LISTED, SPOT } from "./pool-types";
import { combineResources } from "./requests";
import { ROUNDING, typesWithRoom } from "./room";
import { ALL_TYPES, type TypeSet, typesMeeting } from "./type-set";
import type { Workload } from "./workloads";

export interface Launch {
  pool: string;
  type: InstanceType;
  isSpot: boolean;
  /** The label keys that the node's pods select on. */
  selected: ReadonlySet<string>;
}

export interface Packed {
  launches: Launch[];
  /** The workloads that have a pod for which no node was found. */
  unplaced: Workload[];
}

type Cheapest = (types: TypeSet) => InstanceType | undefined;

/** A node that is being filled. Each pod narrows its instance types, and the cheapest remaining one is launched. */
interface Node {
  place: LoadedPlace;
  types: TypeSet;
  requests: Resources;
  /** An upper bound on the free resources of any of its instance types. It rejects most pods cheaply. */
  spare: Resources;
  /** Its pods' requirements on the labels that do not follow from the instance type. */
  asked: Map<string, Requirement[]>;
  selected: Set<string>;
  isSpot: boolean;
}

/** More pods than any cluster holds. */
const MOST_PODS = 200_000;

export function pack(workloads: readonly Workload[], capacity: Capacity, cheapest: Cheapest): Packed {
  const { places, storage } = placesOf(capacity);
  const packer = new Packer(places, cheapest);
  const unplaced: Workload[] = [];
  const queue = workloads.flatMap((workload) => {
    const needs = needsOf(workload, storage);
    if (typeof needs === "object" && !needs.stops.length && needs.replicas <= MOST_PODS) return { workload, needs };
    unplaced.push(workload);
    return [];
  });
  const more = (a: Needs, b: Needs, resource: string): number =>
    (b.requests[resource] ?? 0) - (a.requests[resource] ?? 0);
  queue.sort(({ needs: a }, { needs: b }) => more(a, b, "cpu") || more(a, b, "memory"));
  for (const { workload, needs } of queue) if (!packer.addAll(needs)) unplaced.push(workload);
  return { launches: packer.launches(), unplaced };
}

class Packer {
  private readonly nodes: Node[] = [];
  /** What each pool's nodes count against its limits. */
  private readonly used = new Map<LoadedPlace, Resources>();

  constructor(
    private readonly places: readonly LoadedPlace[],
    private readonly cheapest: Cheapest,
  ) {
    for (const place of places) {
      const type = this.typeOf(place.types, place);
      const types = type ? typesMeeting({ key: LABEL.instanceType, operator: "In", values: [type.name] }) : 0n;
      for (let count = 0; types && !place.broken && count < (place.size?.now ?? 0); count++)
        this.nodes.push(this.empty(place, types, new Map()));
    }
  }

  launches(): Launch[] {
    return this.nodes.flatMap(({ place, types, isSpot, selected }) => {
      const type = place.kind === "NodePool" && this.typeOf(types, place);
      return type ? { pool: place.name, type, isSpot, selected } : [];
    });
  }

  /** Places the replicas on nodes, and returns whether every replica found one. */
  addAll(needs: Needs): boolean {
    const attempts = new Map<LoadedPlace, Attempt[]>();
    const attemptsOf = (place: LoadedPlace): Attempt[] => {
      if (!attempts.has(place)) attempts.set(place, attemptsAt(place, needs, false).filter(isOpen));
      return attempts.get(place) as Attempt[];
    };
    const { alone, spreads } = needs.apart;
    const own = spreads.filter(({ countsItself }) => countsItself);
    const perNode = Math.min(
      alone.length ? 1 : Infinity,
      ...own.filter(({ key }) => key === LABEL.hostname).map(({ maxSkew }) => maxSkew),
    );
    const isZoned = [...alone, ...own.map(({ key }) => key)].includes(LABEL.zone);
    const turns = isZoned ? Math.max(1, zonesOf(this.places.flatMap(attemptsOf)[0]).length) : 1;
    const held = new Map<Node, number>();
    /** For each zone, the index of the first node that has not yet rejected this workload. */
    const starts: number[] = [];

    for (let replica = 0; replica < needs.replicas; replica++) {
      const turn = replica % turns;
      const join = (node: Node): boolean =>
        (held.get(node) ?? 0) < perNode &&
        hasSpare(node, needs.requests) &&
        attemptsOf(node.place).some((attempt) => this.add(node, attempt, needs, isZoned ? replica : undefined));
      let index = starts[turn] ?? 0;
      while (index < this.nodes.length && !join(this.nodes[index] as Node)) index++;
      starts[turn] = index;
      if (index === this.nodes.length && !this.open(attemptsOf, join)) return false;
      const node = this.nodes[index] as Node;
      held.set(node, (held.get(node) ?? 0) + 1);
    }
    return true;
  }

  private open(attemptsOf: (place: LoadedPlace) => Attempt[], join: (node: Node) => boolean): boolean {
    for (const place of this.places.filter(({ size }) => !size)) {
      for (const { term } of attemptsOf(place)) {
        const node = this.empty(place, place.types, term);
        if (join(node)) return this.nodes.push(node) > 0;
      }
    }
    return false;
  }

  /** Returns a node without pods. It is a spot node wherever spot is allowed. */
  private empty(place: LoadedPlace, types: TypeSet, term: Term): Node {
    const allowed = place.labels.get(LABEL.capacityType)?.(term.get(LABEL.capacityType) ?? []).values ?? [];
    const isSpot = allowed.includes("spot") && (types & SPOT) !== 0n;
    const bought = { key: LABEL.capacityType, operator: "In", values: isSpot ? ["spot"] : ["on-demand", "reserved"] };
    const asked = new Map(allowed.length ? [[LABEL.capacityType, [bought]]] : []);
    return {
      place,
      types: types & (isSpot ? SPOT : ALL_TYPES),
      requests: {},
      spare: {},
      asked,
      selected: new Set(),
      isSpot,
    };
  }

  /** Adds the pod to the node if it fits. `replica` is given for pods that are spread round-robin over the zones. */
  private add(node: Node, attempt: Attempt, { requests: own }: Needs, replica?: number): boolean {
    const { place } = node;
    const zones = replica === undefined ? [] : zonesOf(attempt);
    const inZone = { key: LABEL.zone, operator: "In", values: [zones[(replica ?? 0) % zones.length] ?? ""] };
    const asked = [...attempt.term, ...(zones.length ? [[LABEL.zone, [inZone]] as const] : [])]
      .filter(([key]) => place.labels.has(key) && key !== LABEL.hostname)
      .map(([key, more]) => [key, distinct([...(node.asked.get(key) ?? []), ...more])] as const);
    if (asked.some(([key, all]) => !place.labels.get(key)?.(all).values.length)) return false;

    const requests = combineResources([node.requests, own]);
    let types = node.types & attempt.types;
    for (const [resource, amount] of Object.entries(requests))
      if (types && isMeasured(resource, place)) types &= typesWithRoom(place.room, place.loads, resource, amount);
    if (!types || !this.staysWithinLimits(node, types)) return false;

    for (const [key, all] of asked) node.asked.set(key, all);
    for (const key of attempt.term.keys()) node.selected.add(key);
    for (const resource of ["cpu", "memory", "pods"]) {
      const roomiest = place.room.roomiest(resource, types);
      node.spare[resource] = (roomiest ? place.room.allocatable(roomiest, resource) : 0) - (requests[resource] ?? 0);
    }
    Object.assign(node, { types, requests });
    return true;
  }

  /**
   * Whether the pool stays within its limits if the node has the cheapest of these types. If it does, the pool's usage
   * is updated to that type.
   */
  private staysWithinLimits(node: Node, types: TypeSet): boolean {
    const { place } = node;
    const resources = Object.keys(place.limits);
    if (!resources.length) return true;
    const [before, after] = [
      node.requests.pods ? this.typeOf(node.types, place) : undefined,
      this.typeOf(types, place),
    ];
    const counted = (type: InstanceType | undefined, resource: string): number =>
      type ? place.room.capacity(type, resource) : 0;
    const used = resources.map(
      (each) => [each, (this.used.get(place)?.[each] ?? 0) - counted(before, each) + counted(after, each)] as const,
    );
    if (used.some(([each, amount]) => amount > (place.limits[each] ?? 0) + ROUNDING)) return false;
    this.used.set(place, Object.fromEntries(used));
    return true;
  }

  private typeOf(types: TypeSet, { kind }: LoadedPlace): InstanceType | undefined {
    return this.cheapest((kind === "NodePool" && types & LISTED) || types);
  }
}

function hasSpare({ spare }: Node, requests: Resources): boolean {
  for (const resource in spare) if ((requests[resource] ?? 0) > (spare[resource] ?? 0) + ROUNDING) return false;
  return true;
}

function distinct(all: readonly Requirement[]): Requirement[] {
  return [...new Map(all.map((each) => [`${each.operator} ${each.values?.join()}`, each])).values()];
}

/** Returns the zones that the pod can use, but no more of them than the cluster can have. */
function zonesOf(attempt: Attempt | undefined): string[] {
  const { values = [], most } = attempt?.place.labels.get(LABEL.zone)?.(attempt.term.get(LABEL.zone) ?? []) ?? {};
  return values.slice(0, most).flatMap((zone) => zone ?? []);
}
