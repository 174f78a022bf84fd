import { FARGATE_SCHEDULER } from "../eks/fargate";
import { NODE_LABEL } from "../eks/kubernetes/labels";
import { type Requirement, selectorRequirements, type Toleration } from "../eks/kubernetes/requirements";
import type { ResourceAmounts } from "../eks/node-resources";
import type { UnschedulableReason } from "./node-source";
import { parseOrExplain, podSpec, type PodSpec, runtimeClass } from "./pod-spec";
import { withCurrentLabelKey } from "./pool-types";
import { podRequests, whyResourcesInvalid } from "./requests";
import { type SpreadConstraints, spreadConstraintsOf } from "./spread-constraints";
import { type StorageContext, type PodVolume, volumesOf } from "./volumes";
import type { Workload } from "./workloads";

/** A requirement on a node's labels, and the part of the pod that it comes from. */
export interface NodeRequirement extends Requirement {
  /** The origin as messages word it, such as `its nodeSelector`. */
  from: string;
}

export const isFromSelectorOrAffinity = ({ from }: NodeRequirement): boolean => from.startsWith("its node");

/** Requirements that must all hold, grouped by label key. */
export type NodeSelectorTerm = ReadonlyMap<string, readonly NodeRequirement[]>;

/** What a workload's pods ask of their nodes. */
export interface PodNeeds {
  replicas: number;
  isDaemon: boolean;
  /** A node must meet at least one of these terms. */
  terms: readonly NodeSelectorTerm[];
  tolerations: readonly Toleration[];
  requests: ResourceAmounts;
  volumes: readonly PodVolume[];
  spreadConstraints: SpreadConstraints;
  /** The access to the host that the pod needs, such as `hostNetwork`. */
  hostAccess: readonly string[];
  /** These unknowns and unschedulable reasons apply on every node source. */
  unknowns: readonly string[];
  unschedulableReasons: readonly UnschedulableReason[];
}

/** Each volume with several allowed topologies multiplies the terms. */
const MAX_TERMS = 256;

/** Returns what the workload's pods need, or a clause that explains why the workload cannot be checked. */
export function podNeedsOf(workload: Workload, storage: StorageContext, ordinal?: number): PodNeeds | string {
  const parsedSpec = parseOrExplain(podSpec, workload.spec);
  if (typeof parsedSpec === "string") {
    if (parsedSpec.endsWith(" is a placeholder"))
      return `it is incomplete: in its pod, ${parsedSpec}. Fill it in, or pass --var`;
    return parsedSpec.endsWith(" is missing")
      ? `it is incomplete, as a patch is: in its pod, ${parsedSpec}. Render it first, for example with \`kubectl kustomize\``
      : `the API server would refuse its pod: ${parsedSpec}`;
  }
  const refusal = whyResourcesInvalid(parsedSpec);
  if (refusal) return `the API server would refuse its pod: ${refusal}`;
  if (!Number.isInteger(workload.replicas)) return "its number of pods is not a whole number";
  if (parsedSpec.nodeName) return `its nodeName pins it to node "${parsedSpec.nodeName}", bypassing the scheduler`;

  const spec = withRuntimeClass(parsedSpec, storage);
  if (!spec) return `RuntimeClass "${parsedSpec.runtimeClassName}" can change where it runs: name its file too`;
  const volumes = volumesOf(workload, spec, storage, ordinal);
  const spreadConstraints = spreadConstraintsOf(workload, spec);
  let terms = nodeSelectorTermsOf(spec, spreadConstraints);
  for (const { terms: volumeTerms, title } of volumes) {
    if (volumeTerms)
      terms = terms.flatMap((term) => volumeTerms.map((each) => [...term, ...requirementsFrom(each, title)]));
    if (terms.length > MAX_TERMS) return `its affinity and volumes combine in more than ${MAX_TERMS} ways`;
  }
  const unknowns = [
    ...volumes.map(({ unknownReason }) => unknownReason),
    ...spreadConstraints.unknowns,
    ...schedulingUnknowns(spec),
  ];
  const unschedulableReasons = volumes.flatMap(({ unschedulableReason }) => unschedulableReason ?? []);
  if (!terms.length)
    unschedulableReasons.push({
      why: "its node affinity has only empty terms, which match no node",
      fix: "remove it.",
    });
  return {
    replicas: workload.replicas,
    isDaemon: workload.kind === "DaemonSet",
    terms: terms.map(groupByLabelKey),
    tolerations: spec.tolerations ?? [],
    requests: podRequests(spec),
    volumes,
    spreadConstraints,
    hostAccess: hostAccessOf(spec),
    unknowns: unknowns.filter((unknownReason) => unknownReason !== undefined),
    unschedulableReasons,
  };
}

function hostAccessOf({ hostNetwork, volumes = [], containers, initContainers = [] }: PodSpec): string[] {
  const isPrivileged = [...containers, ...initContainers].some((each) => each.securityContext?.privileged === true);
  return [
    hostNetwork && "hostNetwork",
    volumes.some(({ hostPath }) => hostPath) && "hostPath volumes",
    isPrivileged && "privileged containers",
  ].filter((each) => typeof each === "string");
}

function requirementsFrom(requirements: readonly Requirement[], from: string): NodeRequirement[] {
  return requirements.map((each) => withCurrentLabelKey({ ...each, from }));
}

function nodeSelectorTermsOf(
  { nodeSelector, os, affinity }: PodSpec,
  { spreads }: SpreadConstraints,
): NodeRequirement[][] {
  const commonRequirements = [
    ...requirementsFrom(selectorRequirements(nodeSelector), "its nodeSelector"),
    // The scheduler ignores this field, but the kubelet refuses a pod for another OS.
    ...requirementsFrom(selectorRequirements(os && { [NODE_LABEL.os]: os.name }), "its os"),
    ...spreads.map(({ key }) => ({ key, operator: "Exists", from: "its topology spread" })),
  ];
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  if (!terms) return [commonRequirements];
  return terms.flatMap(({ matchExpressions = [], matchFields = [] }) => {
    // The only field that a term can name is the node's name.
    const term = [...matchExpressions, ...matchFields.map((field) => ({ ...field, key: NODE_LABEL.hostname }))];
    return term.length ? [[...commonRequirements, ...requirementsFrom(term, "its node affinity")]] : [];
  });
}

function groupByLabelKey(requirements: readonly NodeRequirement[]): NodeSelectorTerm {
  const term = new Map<string, NodeRequirement[]>();
  for (const requirement of requirements)
    term.set(requirement.key, [...(term.get(requirement.key) ?? []), requirement]);
  return term;
}

function withRuntimeClass(spec: PodSpec, { objects }: StorageContext): PodSpec | undefined {
  if (!spec.runtimeClassName) return spec;
  const runtimeClassSpec = parseOrExplain(runtimeClass, objects.runtimeClasses.get(spec.runtimeClassName));
  if (typeof runtimeClassSpec === "string") return undefined;
  return {
    ...spec,
    overhead: runtimeClassSpec.overhead?.podFixed,
    nodeSelector: { ...spec.nodeSelector, ...runtimeClassSpec.scheduling?.nodeSelector },
    tolerations: [...(spec.tolerations ?? []), ...(runtimeClassSpec.scheduling?.tolerations ?? [])],
  };
}

function* schedulingUnknowns({ schedulerName, schedulingGates = [], resourceClaims = [] }: PodSpec): Generator<string> {
  // EKS writes Fargate's scheduler name into each pod that a profile selects, but not into the pod's template.
  if (schedulerName && !["default-scheduler", FARGATE_SCHEDULER].includes(schedulerName))
    yield `scheduler "${schedulerName}" has rules of its own`;
  for (const { name } of schedulingGates) yield `it waits until something removes its scheduling gate "${name}"`;
  for (const { name } of resourceClaims) yield `its resource claim "${name}" depends on a DRA driver`;
}
