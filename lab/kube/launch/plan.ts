import { LABEL } from "../../../src/eks/kubernetes/labels";
import { type Labels, type Requirement, type Taint, untolerated } from "../../../src/eks/kubernetes/requirements";
import type { Resources } from "../../../src/eks/node-resources";
import type { DaemonSet, Pod } from "../control/objects";
import { alternatives, type Host, keepsApart, suits } from "./constraints";
import { type Offering, offeringsAt, type Site, sitesOf, type Source } from "./offerings";
import { amounts, fitsIn, podRequests, sum, withinLimits } from "./resources";

/** A node that is not being removed, with the pods that are bound to it. */
export interface ExistingNode extends Host {
  name: string;
  capacity: Resources;
  allocatable: Resources;
}

export interface Demand {
  region: string;
  /** Pods that need a node. */
  pods: Pod[];
  nodes: ExistingNode[];
  sources: Source[];
  daemonSets: DaemonSet[];
}

export interface Launch {
  site: Site;
  offering: Offering;
  pods: Pod[];
}

export interface Plan {
  launches: Launch[];
  /** For each pod that fits on an existing node, the name of that node. No node is launched for such a pod. */
  nominated: Map<Pod, string>;
  unplaced: Pod[];
}

type Choices = [Offering, ...Offering[]];

/** A planned node that is being filled. Each pod narrows its instance types, and the cheapest one left is launched. */
interface Draft extends Host {
  site: Site;
  choices: Choices;
  requests: Resources;
}

/** Decides which nodes to launch: first fit, largest pod first, as Karpenter packs. */
export function planLaunches(demand: Demand): Plan {
  return new Planner(demand).plan();
}

class Planner {
  private readonly nodes: (ExistingNode & { requests: Resources })[];
  private readonly drafts: Draft[] = [];
  private readonly daemons: { uid: string; spec: Pod["spec"]; requests: Resources }[];
  private readonly sources: Source[];
  private vacant?: Host[];

  constructor(private readonly demand: Demand) {
    this.daemons = demand.daemonSets.flatMap(({ metadata: { uid }, spec: { template } }) =>
      template.spec ? [{ uid, spec: template.spec, requests: podRequests(template.spec) }] : [],
    );
    this.nodes = demand.nodes.map((node) => ({
      ...node,
      pods: [...node.pods],
      requests: sum([...node.pods.map(({ spec }) => podRequests(spec)), this.daemonsToCome(node)]),
    }));
    const weight = ({ pool }: Source): number => pool.spec.weight ?? 0;
    this.sources = demand.sources.toSorted(
      (a, b) => weight(b) - weight(a) || a.pool.metadata.name.localeCompare(b.pool.metadata.name),
    );
  }

  plan(): Plan {
    for (const source of this.sources) this.fillStaticPool(source);

    const [nominated, unplaced] = [new Map<Pod, string>(), [] as Pod[]];
    const queue = this.demand.pods
      .map((pod) => ({ pod, needs: podRequests(pod.spec) }))
      .sort(({ needs: a }, { needs: b }) => (b.cpu ?? 0) - (a.cpu ?? 0) || (b.memory ?? 0) - (a.memory ?? 0));
    for (const { pod, needs } of queue) {
      const node = this.nodes.find(
        (each) =>
          suits(pod.spec, each) &&
          fitsIn(sum([each.requests, needs]), each.allocatable) &&
          keepsApart(pod, each, this.domainsFor(pod)),
      );
      if (node) {
        node.pods.push(pod);
        node.requests = sum([node.requests, needs]);
        nominated.set(pod, node.name);
      } else if (!this.drafts.some((draft) => this.add(draft, pod, needs)) && !this.openFor(pod, needs)) {
        unplaced.push(pod);
      }
    }
    const launches = this.drafts.map(({ site, choices, pods }) => ({ site, offering: choices[0], pods }));
    return { launches, nominated, unplaced };
  }

  private get hosts(): Host[] {
    return [...this.nodes, ...this.drafts];
  }

  /** For topology spread, Karpenter counts every zone in which a pool could launch, even if it has no node yet. */
  private domainsFor({ spec }: Pod): Host[] {
    if (!spec.topologySpreadConstraints?.length) return this.hosts;
    this.vacant ??= this.sources
      .filter(({ pool }) => pool.spec.replicas === undefined)
      .flatMap((source) => sitesOf(source, this.demand.region, [], () => 0))
      .flatMap((site) => offeringsAt(site, []).slice(0, 1))
      .map(({ labels }) => ({ labels, taints: [], pods: [] }));
    const isOfSite = spec.topologySpreadConstraints.every(({ topologyKey }) =>
      [LABEL.zone, LABEL.hostname].some((key) => key === topologyKey),
    );
    return isOfSite ? [...this.hosts, ...this.vacant] : this.hosts;
  }

  /** A static pool's nodes are of its cheapest type, whatever the pods need. */
  private fillStaticPool(source: Source): void {
    const { metadata, spec } = source.pool;
    while (this.hosts.filter(({ labels }) => labels[LABEL.nodePool] === metadata.name).length < (spec.replicas ?? 0)) {
      const [draft] = this.draftsOf(source, []);
      const offering = draft && this.affordable(draft, draft.choices)[0];
      if (!draft || !offering) return;
      this.drafts.push({ ...draft, choices: [offering] });
    }
  }

  private openFor(pod: Pod, needs: Resources): boolean {
    // Karpenter launches no node for a pod that selects nodes by name.
    const { nodeSelector, affinity } = pod.spec;
    const required = JSON.stringify([
      nodeSelector,
      affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution,
    ]);
    if (required.includes(`"${LABEL.hostname}"`) || required.includes('"matchFields"')) return false;
    for (const source of this.sources) {
      const { replicas, template } = source.pool.spec;
      if (replicas !== undefined || untolerated(template.spec.taints ?? [], pod.spec.tolerations).length > 0) continue;
      for (const wanted of alternatives(pod.spec)) {
        for (const draft of this.draftsOf(source, wanted)) {
          if (!this.add(draft, pod, needs)) continue;
          this.drafts.push(draft);
          return true;
        }
      }
    }
    return false;
  }

  /** Yields an empty draft node for each launch site of the pool, in order of preference. */
  private *draftsOf(source: Source, wanted: Requirement[]): Generator<Draft> {
    const nodesIn = (zone: string): number => this.hosts.filter(({ labels }) => labels[LABEL.zone] === zone).length;
    const taints: Taint[] = source.pool.spec.template.spec.taints ?? [];
    for (const site of sitesOf(source, this.demand.region, wanted, nodesIn)) {
      const isAlike = ({ labels }: Host): boolean =>
        [LABEL.capacityType, LABEL.instanceType, LABEL.zone].every((key) => labels[key] === site.labels[key]);
      if (site.most !== undefined && this.hosts.filter(isAlike).length >= site.most) continue;
      const [first, ...rest] = offeringsAt(site, wanted);
      if (!first) continue;
      const labels: Labels = { ...first.labels, [LABEL.hostname]: `planned-${this.drafts.length}` };
      yield { site, labels, taints, pods: [], requests: {}, choices: [first, ...rest] };
    }
  }

  private add(draft: Draft, pod: Pod, needs: Resources): boolean {
    if (!keepsApart(pod, draft, this.domainsFor(pod))) return false;
    const requests = sum([draft.requests, needs]);
    const fitting = draft.choices.filter(({ labels, allocatable }) => {
      if (!fitsIn(requests, allocatable)) return false;
      const host = { labels, taints: draft.taints, pods: [] };
      return suits(pod.spec, host) && fitsIn(sum([requests, this.daemonsToCome(host)]), allocatable);
    });
    const [first, ...rest] = this.affordable(draft, fitting);
    if (!first) return false;
    draft.choices = [first, ...rest];
    draft.requests = requests;
    draft.pods.push(pod);
    return true;
  }

  /** Returns the offerings that keep the pool within its limits, counting its other nodes. */
  private affordable(draft: Draft, offerings: Offering[]): Offering[] {
    const { metadata, spec } = draft.site.pool;
    if (!spec.limits) return offerings;
    const others = [
      ...this.nodes,
      ...this.drafts.filter((each) => each !== draft).map((each) => each.choices[0]),
    ].filter(({ labels }) => labels[LABEL.nodePool] === metadata.name);
    const used = sum([...others.map(({ capacity }) => capacity), { nodes: others.length + 1 }]);
    const limits = amounts(spec.limits);
    return offerings.filter(({ capacity }) => withinLimits(sum([used, capacity]), limits));
  }

  /** Returns the total requests of the DaemonSet pods that will run on the host but are not there yet. */
  private daemonsToCome(host: Host): Resources {
    const present = new Set(host.pods.flatMap((pod) => pod.metadata.ownerReferences?.map(({ uid }) => uid) ?? []));
    return sum(
      this.daemons.filter(({ uid, spec }) => !present.has(uid) && suits(spec, host)).map((each) => each.requests),
    );
  }
}
