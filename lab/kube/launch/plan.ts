import { NODE_LABEL } from "../../../src/eks/kubernetes/labels";
import { type Labels, type Requirement, type Taint, untoleratedTaints } from "../../../src/eks/kubernetes/requirements";
import type { ResourceAmounts } from "../../../src/eks/node-resources";
import type { DaemonSet, Pod } from "../control/objects";
import {
  nodeRequirementSets,
  type SchedulingNode,
  satisfiesInterPodConstraints,
  matchesLabelsAndTaints,
} from "./constraints";
import { type Offering, offeringsAt, type LaunchSite, launchSitesOf, type PoolWithNodeClass } from "./offerings";
import { parseQuantities, fitsIn, podRequests, sumResources, isWithinLimits } from "./resources";

/** A node that is not being removed, with the pods that are bound to it. */
export interface ExistingNode extends SchedulingNode {
  name: string;
  capacity: ResourceAmounts;
  allocatable: ResourceAmounts;
}

export interface LaunchPlanInput {
  region: string;
  /** Pods that need a node. */
  pods: Pod[];
  nodes: ExistingNode[];
  nodePools: PoolWithNodeClass[];
  daemonSets: DaemonSet[];
}

export interface PlannedLaunch {
  site: LaunchSite;
  offering: Offering;
  pods: Pod[];
}

export interface LaunchPlan {
  launches: PlannedLaunch[];
  /** For each pod that fits on an existing node, the name of that node. No node is launched for such a pod. */
  nominated: Map<Pod, string>;
  unplaced: Pod[];
}

type NonEmptyOfferings = [Offering, ...Offering[]];

/** A planned node that is being filled. Each pod narrows its instance types, and the cheapest one left is launched. */
interface DraftNode extends SchedulingNode {
  site: LaunchSite;
  candidateOfferings: NonEmptyOfferings;
  requests: ResourceAmounts;
}

/** Decides which nodes to launch: first fit, largest pod first, as Karpenter packs. */
export function planLaunches(input: LaunchPlanInput): LaunchPlan {
  return new LaunchPlanner(input).plan();
}

class LaunchPlanner {
  private readonly nodes: (ExistingNode & { requests: ResourceAmounts })[];
  private readonly drafts: DraftNode[] = [];
  private readonly daemons: { uid: string; spec: Pod["spec"]; requests: ResourceAmounts }[];
  private readonly nodePools: PoolWithNodeClass[];
  private emptyDomains?: SchedulingNode[];

  constructor(private readonly input: LaunchPlanInput) {
    this.daemons = input.daemonSets.flatMap(({ metadata: { uid }, spec: { template } }) =>
      template.spec ? [{ uid, spec: template.spec, requests: podRequests(template.spec) }] : [],
    );
    this.nodes = input.nodes.map((node) => ({
      ...node,
      pods: [...node.pods],
      requests: sumResources([...node.pods.map(({ spec }) => podRequests(spec)), this.pendingDaemonRequests(node)]),
    }));
    const weightOf = ({ pool }: PoolWithNodeClass): number => pool.spec.weight ?? 0;
    this.nodePools = input.nodePools.toSorted(
      (a, b) => weightOf(b) - weightOf(a) || a.pool.metadata.name.localeCompare(b.pool.metadata.name),
    );
  }

  plan(): LaunchPlan {
    for (const poolWithClass of this.nodePools) this.fillStaticPool(poolWithClass);

    const nominated = new Map<Pod, string>();
    const unplaced = [] as Pod[];
    const queue = this.input.pods
      .map((pod) => ({ pod, needs: podRequests(pod.spec) }))
      .sort(({ needs: a }, { needs: b }) => (b.cpu ?? 0) - (a.cpu ?? 0) || (b.memory ?? 0) - (a.memory ?? 0));
    for (const { pod, needs } of queue) {
      const node = this.nodes.find(
        (each) =>
          matchesLabelsAndTaints(pod.spec, each) &&
          fitsIn(sumResources([each.requests, needs]), each.allocatable) &&
          satisfiesInterPodConstraints(pod, each, this.domainsFor(pod)),
      );
      if (node) {
        node.pods.push(pod);
        node.requests = sumResources([node.requests, needs]);
        nominated.set(pod, node.name);
      } else if (!this.drafts.some((draft) => this.tryAddPod(draft, pod, needs)) && !this.addDraftFor(pod, needs)) {
        unplaced.push(pod);
      }
    }
    const launches = this.drafts.map(({ site, candidateOfferings, pods }) => ({
      site,
      offering: candidateOfferings[0],
      pods,
    }));
    return { launches, nominated, unplaced };
  }

  private get hosts(): SchedulingNode[] {
    return [...this.nodes, ...this.drafts];
  }

  /** For topology spread, Karpenter counts every zone in which a pool could launch, even if it has no node yet. */
  private domainsFor({ spec }: Pod): SchedulingNode[] {
    if (!spec.topologySpreadConstraints?.length) return this.hosts;
    this.emptyDomains ??= this.nodePools
      .filter(({ pool }) => pool.spec.replicas === undefined)
      .flatMap((poolWithClass) => launchSitesOf(poolWithClass, this.input.region, [], () => 0))
      .flatMap((site) => offeringsAt(site, []).slice(0, 1))
      .map(({ labels }) => ({ labels, taints: [], pods: [] }));
    const spreadsByZoneOrHost = spec.topologySpreadConstraints.every(({ topologyKey }) =>
      [NODE_LABEL.zone, NODE_LABEL.hostname].some((key) => key === topologyKey),
    );
    return spreadsByZoneOrHost ? [...this.hosts, ...this.emptyDomains] : this.hosts;
  }

  /** A static pool's nodes are of its cheapest type, whatever the pods need. */
  private fillStaticPool(poolWithClass: PoolWithNodeClass): void {
    const { metadata, spec } = poolWithClass.pool;
    while (
      this.hosts.filter(({ labels }) => labels[NODE_LABEL.nodePool] === metadata.name).length < (spec.replicas ?? 0)
    ) {
      const [draft] = this.draftsOf(poolWithClass, []);
      const offering = draft && this.offeringsWithinLimits(draft, draft.candidateOfferings)[0];
      if (!draft || !offering) return;
      this.drafts.push({ ...draft, candidateOfferings: [offering] });
    }
  }

  private addDraftFor(pod: Pod, podResources: ResourceAmounts): boolean {
    // Karpenter launches no node for a pod that selects nodes by name.
    const { nodeSelector, affinity } = pod.spec;
    const nodeSelectionJson = JSON.stringify([
      nodeSelector,
      affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution,
    ]);
    if (nodeSelectionJson.includes(`"${NODE_LABEL.hostname}"`) || nodeSelectionJson.includes('"matchFields"'))
      return false;
    for (const poolWithClass of this.nodePools) {
      const { replicas, template } = poolWithClass.pool.spec;
      if (replicas !== undefined || untoleratedTaints(template.spec.taints ?? [], pod.spec.tolerations).length > 0)
        continue;
      for (const podRequirements of nodeRequirementSets(pod.spec)) {
        for (const draft of this.draftsOf(poolWithClass, podRequirements)) {
          if (!this.tryAddPod(draft, pod, podResources)) continue;
          this.drafts.push(draft);
          return true;
        }
      }
    }
    return false;
  }

  /** Yields an empty draft node for each launch site of the pool, in order of preference. */
  private *draftsOf(poolWithClass: PoolWithNodeClass, podRequirements: Requirement[]): Generator<DraftNode> {
    const countNodesInZone = (zone: string): number =>
      this.hosts.filter(({ labels }) => labels[NODE_LABEL.zone] === zone).length;
    const taints: Taint[] = poolWithClass.pool.spec.template.spec.taints ?? [];
    for (const site of launchSitesOf(poolWithClass, this.input.region, podRequirements, countNodesInZone)) {
      const usesSameReservation = ({ labels }: SchedulingNode): boolean =>
        [NODE_LABEL.capacityType, NODE_LABEL.instanceType, NODE_LABEL.zone].every(
          (key) => labels[key] === site.labels[key],
        );
      if (site.maxNodes !== undefined && this.hosts.filter(usesSameReservation).length >= site.maxNodes) continue;
      const [first, ...rest] = offeringsAt(site, podRequirements);
      if (!first) continue;
      const labels: Labels = { ...first.labels, [NODE_LABEL.hostname]: `planned-${this.drafts.length}` };
      yield { site, labels, taints, pods: [], requests: {}, candidateOfferings: [first, ...rest] };
    }
  }

  private tryAddPod(draft: DraftNode, pod: Pod, podResources: ResourceAmounts): boolean {
    if (!satisfiesInterPodConstraints(pod, draft, this.domainsFor(pod))) return false;
    const requests = sumResources([draft.requests, podResources]);
    const fittingOfferings = draft.candidateOfferings.filter(({ labels, allocatable }) => {
      if (!fitsIn(requests, allocatable)) return false;
      const host = { labels, taints: draft.taints, pods: [] };
      return (
        matchesLabelsAndTaints(pod.spec, host) &&
        fitsIn(sumResources([requests, this.pendingDaemonRequests(host)]), allocatable)
      );
    });
    const [first, ...rest] = this.offeringsWithinLimits(draft, fittingOfferings);
    if (!first) return false;
    draft.candidateOfferings = [first, ...rest];
    draft.requests = requests;
    draft.pods.push(pod);
    return true;
  }

  /** Returns the offerings that keep the pool within its limits, counting its other nodes. */
  private offeringsWithinLimits(draft: DraftNode, offerings: Offering[]): Offering[] {
    const { metadata, spec } = draft.site.pool;
    if (!spec.limits) return offerings;
    const otherNodes = [
      ...this.nodes,
      ...this.drafts.filter((each) => each !== draft).map((each) => each.candidateOfferings[0]),
    ].filter(({ labels }) => labels[NODE_LABEL.nodePool] === metadata.name);
    const usedResources = sumResources([
      ...otherNodes.map(({ capacity }) => capacity),
      { nodes: otherNodes.length + 1 },
    ]);
    const limits = parseQuantities(spec.limits);
    return offerings.filter(({ capacity }) => isWithinLimits(sumResources([usedResources, capacity]), limits));
  }

  /** Returns the total requests of the DaemonSet pods that will run on the host but are not there yet. */
  private pendingDaemonRequests(host: SchedulingNode): ResourceAmounts {
    const ownerUids = new Set(host.pods.flatMap((pod) => pod.metadata.ownerReferences?.map(({ uid }) => uid) ?? []));
    return sumResources(
      this.daemons
        .filter(({ uid, spec }) => !ownerUids.has(uid) && matchesLabelsAndTaints(spec, host))
        .map((each) => each.requests),
    );
  }
}
