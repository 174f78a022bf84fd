import type { V1LabelSelector } from "@kubernetes/client-node";
import { NODE_LABEL } from "../../../src/eks/kubernetes/labels";
import {
  type Labels,
  type Requirement,
  satisfiesRequirements,
  selectorRequirements,
  type Taint,
  untoleratedTaints,
} from "../../../src/eks/kubernetes/requirements";
import type { Pod } from "../control/objects";

/** An existing or planned node, with the fields that a pod's scheduling constraints depend on. */
export interface SchedulingNode {
  labels: Labels;
  taints: readonly Taint[];
  pods: Pod[];
}

/** Returns the pod's alternative sets of node requirements. A node must meet one of the sets. */
export function nodeRequirementSets({ nodeSelector, affinity }: Pod["spec"]): Requirement[][] {
  const nodeSelectorRequirements = selectorRequirements(nodeSelector);
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  if (!terms) return [nodeSelectorRequirements];
  return terms
    .map(({ matchExpressions = [], matchFields = [] }) => [
      ...matchExpressions,
      // The only field that a term can name is the node's name, which is also its hostname.
      ...matchFields.map((field) => ({ ...field, key: NODE_LABEL.hostname })),
    ])
    .filter((term) => term.length > 0)
    .map((term) => [...nodeSelectorRequirements, ...term]);
}

export function matchesLabelsAndTaints(spec: Pod["spec"], { labels, taints }: Omit<SchedulingNode, "pods">): boolean {
  return (
    untoleratedTaints(taints, spec.tolerations).length === 0 &&
    nodeRequirementSets(spec).some((each) => satisfiesRequirements(labels, each))
  );
}

function selectsPod(selector: V1LabelSelector | undefined, namespaces: (string | undefined)[], pod: Pod): boolean {
  if (!selector || !namespaces.includes(pod.metadata.namespace)) return false;
  const { matchLabels, matchExpressions = [] } = selector;
  return satisfiesRequirements(pod.metadata.labels ?? {}, [...selectorRequirements(matchLabels), ...matchExpressions]);
}

function violatesAntiAffinity(pod: Pod, podHost: SchedulingNode, otherPod: Pod, otherHost: SchedulingNode): boolean {
  const terms = pod.spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  return terms.some(
    ({ topologyKey: key, labelSelector, namespaces = [pod.metadata.namespace] }) =>
      key in podHost.labels &&
      podHost.labels[key] === otherHost.labels[key] &&
      selectsPod(labelSelector, namespaces, otherPod),
  );
}

function satisfiesTopologySpread(pod: Pod, host: SchedulingNode, hosts: SchedulingNode[]): boolean {
  const hardConstraints = pod.spec.topologySpreadConstraints?.filter(
    (each) => each.whenUnsatisfiable === "DoNotSchedule",
  );
  return (hardConstraints ?? []).every(({ topologyKey, labelSelector, maxSkew, minDomains = 1 }) => {
    const countsTowardSkew = (each: Pod): boolean =>
      !each.metadata.deletionTimestamp && selectsPod(labelSelector, [pod.metadata.namespace], each);
    const counts = new Map<string | undefined, number>();
    for (const { labels, pods } of new Set([host, ...hosts])) {
      const domain = labels[topologyKey];
      if (domain === undefined || !(labels === host.labels || matchesLabelsAndTaints(pod.spec, { labels, taints: [] })))
        continue;
      counts.set(domain, (counts.get(domain) ?? 0) + pods.filter(countsTowardSkew).length);
    }
    const podsInDomain = counts.get(host.labels[topologyKey]);
    const minPodsInDomain = counts.size < minDomains ? 0 : Math.min(...counts.values());
    return podsInDomain !== undefined && podsInDomain + Number(countsTowardSkew(pod)) - minPodsInDomain <= maxSkew;
  });
}

/** Whether required anti-affinity and topology spread let the pod onto this host, given where the others are. */
export function satisfiesInterPodConstraints(pod: Pod, host: SchedulingNode, hosts: SchedulingNode[]): boolean {
  const hasAntiAffinityConflict = hosts.some((otherHost) =>
    otherHost.pods.some(
      (otherPod) =>
        violatesAntiAffinity(pod, host, otherPod, otherHost) || violatesAntiAffinity(otherPod, otherHost, pod, host),
    ),
  );
  return !hasAntiAffinityConflict && satisfiesTopologySpread(pod, host, hosts);
}
