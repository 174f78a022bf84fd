import { NODE_LABEL } from "../eks/kubernetes/labels";
import { satisfiesRequirements, selectorRequirements } from "../eks/kubernetes/requirements";
import type { LabelSelector, PodSpec } from "./pod-spec";
import { withCurrentLabelKey } from "./pool-types";
import type { Workload } from "./workloads";

export interface TopologySpread {
  key: string;
  maxSkew: number;
  minDomains: number;
  /** Whether the workload's own pods are among those counted. */
  countsItself: boolean;
  /** Whether the skew counts nodes that the pod's selectors exclude, and nodes whose taints it does not tolerate. */
  countsUnselected: boolean;
  countsTainted: boolean;
}

/** The required constraints on where a workload's pods run in relation to other pods. */
export interface SpreadConstraints {
  /** The topology keys of its anti-affinity to itself: no two of its pods may share a value of these keys. */
  selfAntiAffinityKeys: readonly string[];
  spreads: readonly TopologySpread[];
  /** The pod needs a node without certain other pods. Only a NodePool that launches nodes is sure to provide one. */
  avoidsOtherPods: boolean;
  unknowns: readonly string[];
}

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

export function spreadConstraintsOf({ labels, namespace, replicas }: Workload, spec: PodSpec): SpreadConstraints {
  const selectsItself = (selector: LabelSelector): boolean =>
    !!selector &&
    satisfiesRequirements(labels, [
      ...selectorRequirements(selector.matchLabels),
      ...(selector.matchExpressions ?? []),
    ]);
  const termsOf = (kind: "podAffinity" | "podAntiAffinity"): { key: string; isOwn: boolean }[] =>
    (spec.affinity?.[kind]?.[REQUIRED] ?? []).map(({ topologyKey, labelSelector, namespaces, namespaceSelector }) => ({
      key: currentLabelKey(topologyKey),
      isOwn:
        selectsItself(labelSelector) && (!!namespaceSelector || !namespaces?.length || namespaces.includes(namespace)),
    }));

  const antiAffinityTerms = termsOf("podAntiAffinity");
  const unknowns = [
    ...antiAffinityTerms
      .filter(({ key, isOwn }) => !isOwn && key !== NODE_LABEL.hostname)
      .map(({ key }) => `its anti-affinity over ${key} depends on where other pods run`),
    ...termsOf("podAffinity").flatMap(({ key, isOwn }) => {
      if (!isOwn) return [`its pod affinity over ${key} depends on where other pods run`];
      // A single pod meets an affinity to itself on any node that has the label.
      const isMet = replicas === 1 && (key === NODE_LABEL.zone || key === NODE_LABEL.hostname);
      return isMet ? [] : [`its pod affinity wants all its pods in one ${key}, which the first of them picks`];
    }),
  ];
  const spreads = (spec.topologySpreadConstraints ?? [])
    .filter(({ whenUnsatisfiable }) => whenUnsatisfiable === "DoNotSchedule")
    .map(({ topologyKey, maxSkew, minDomains = 1, labelSelector, nodeAffinityPolicy, nodeTaintsPolicy }) => ({
      key: currentLabelKey(topologyKey),
      maxSkew,
      minDomains,
      countsItself: selectsItself(labelSelector),
      countsUnselected: nodeAffinityPolicy === "Ignore",
      countsTainted: nodeTaintsPolicy !== "Honor",
    }));
  return {
    selfAntiAffinityKeys: antiAffinityTerms.filter(({ isOwn }) => isOwn).map(({ key }) => key),
    spreads,
    avoidsOtherPods: antiAffinityTerms.some(({ key, isOwn }) => !isOwn && key === NODE_LABEL.hostname),
    unknowns,
  };
}

function currentLabelKey(key: string): string {
  return withCurrentLabelKey({ key, operator: "Exists" }).key;
}
