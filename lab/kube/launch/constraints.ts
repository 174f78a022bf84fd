import type { V1LabelSelector } from "@kubernetes/client-node";
import { LABEL } from "../../../src/eks/kubernetes/labels";
import {
  type Labels,
  type Requirement,
  satisfies,
  selectorRequirements,
  type Taint,
  untolerated,
} from "../../../src/eks/kubernetes/requirements";
import type { Pod } from "../control/objects";

/** An existing or planned node, with the fields that a pod's scheduling constraints depend on. */
export interface Host {
  labels: Labels;
  taints: readonly Taint[];
  pods: Pod[];
}

/** Returns the pod's alternative sets of node requirements. A node must meet one of the sets. */
export function alternatives({ nodeSelector, affinity }: Pod["spec"]): Requirement[][] {
  const always = selectorRequirements(nodeSelector);
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  if (!terms) return [always];
  return terms
    .map(({ matchExpressions = [], matchFields = [] }) => [
      ...matchExpressions,
      // The only field that a term can name is the node's name, which is also its hostname.
      ...matchFields.map((field) => ({ ...field, key: LABEL.hostname })),
    ])
    .filter((term) => term.length > 0)
    .map((term) => [...always, ...term]);
}

export function suits(spec: Pod["spec"], { labels, taints }: Omit<Host, "pods">): boolean {
  return (
    untolerated(taints, spec.tolerations).length === 0 && alternatives(spec).some((each) => satisfies(labels, each))
  );
}

function selects(selector: V1LabelSelector | undefined, namespaces: (string | undefined)[], pod: Pod): boolean {
  if (!selector || !namespaces.includes(pod.metadata.namespace)) return false;
  const { matchLabels, matchExpressions = [] } = selector;
  return satisfies(pod.metadata.labels ?? {}, [...selectorRequirements(matchLabels), ...matchExpressions]);
}

function repels(pod: Pod, here: Host, other: Pod, there: Host): boolean {
  const terms = pod.spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  return terms.some(
    ({ topologyKey: key, labelSelector, namespaces = [pod.metadata.namespace] }) =>
      key in here.labels && here.labels[key] === there.labels[key] && selects(labelSelector, namespaces, other),
  );
}

function staysSpread(pod: Pod, host: Host, hosts: Host[]): boolean {
  const strict = pod.spec.topologySpreadConstraints?.filter((each) => each.whenUnsatisfiable === "DoNotSchedule");
  return (strict ?? []).every(({ topologyKey, labelSelector, maxSkew, minDomains = 1 }) => {
    const counted = (each: Pod): boolean =>
      !each.metadata.deletionTimestamp && selects(labelSelector, [pod.metadata.namespace], each);
    const counts = new Map<string | undefined, number>();
    for (const { labels, pods } of new Set([host, ...hosts])) {
      const domain = labels[topologyKey];
      if (domain === undefined || !(labels === host.labels || suits(pod.spec, { labels, taints: [] }))) continue;
      counts.set(domain, (counts.get(domain) ?? 0) + pods.filter(counted).length);
    }
    const here = counts.get(host.labels[topologyKey]);
    const fewest = counts.size < minDomains ? 0 : Math.min(...counts.values());
    return here !== undefined && here + Number(counted(pod)) - fewest <= maxSkew;
  });
}

/** Whether required anti-affinity and topology spread let the pod onto this host, given where the others are. */
export function keepsApart(pod: Pod, host: Host, hosts: Host[]): boolean {
  const clashes = hosts.some((there) =>
    there.pods.some((other) => repels(pod, host, other, there) || repels(other, there, pod, host)),
  );
  return !clashes && staysSpread(pod, host, hosts);
}
