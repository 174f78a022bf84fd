import { groupBy } from "es-toolkit/array/groupBy";
import {
  POD_DISRUPTION_BUDGETS,
  isAutoModeNode,
  isFargateNode,
  isPodFinished,
  isTerminating,
  namespacedName,
  type Node,
  type Pod,
  PODS,
  podsOnNodes,
} from "../../clients/kubernetes/objects";
import type { Config } from "../../config/resolve";
import { formatList } from "../../diagnostics/wording";
import { NODE_LABEL } from "../../eks/kubernetes/labels";
import { NODE_GROUP_LABELS } from "../../eks/node-groups";
import { minorVersionOf } from "../../eks/versions";
import { createFitChecker } from "../../fit/fit";
import { closestNodeSourceFix } from "../../fit/reason-text";
import { findEvictionBlockers } from "../drain/eviction-blockers";
import { type EvictionBlocker, needsEviction } from "../drain/evictions";
import { replacementWorkloadOf } from "../drain/stranded-pods";
import type { Diagnosis } from "./diagnosis";
import { liveCapacityOf } from "./pods";
import type { DoctorSnapshot } from "./snapshot";

const kubeletVersionOf = ({ status }: Node): string =>
  /\d+\.\d+/.exec(status?.nodeInfo?.kubeletVersion ?? "")?.[0] ?? "";
const nodeGroupNameOf = ({ metadata }: Node): string | undefined =>
  metadata.labels?.[NODE_GROUP_LABELS.key] ?? metadata.labels?.[NODE_GROUP_LABELS.name];

/** Diagnoses nodes whose version is behind the control plane's, unless the config pins their group to that version. */
export async function diagnoseVersionSkew(snapshot: DoctorSnapshot, config: Config): Promise<Diagnosis[]> {
  const {
    kube,
    cluster: { version = "" },
  } = snapshot;
  const outdatedNodes = snapshot.nodes.filter(
    (node) =>
      minorVersionOf(kubeletVersionOf(node)) < minorVersionOf(version) &&
      config.nodeGroups[nodeGroupNameOf(node) ?? ""]?.version !== kubeletVersionOf(node),
  );
  if (outdatedNodes.length === 0) return [];
  const [allPods, budgets] = await Promise.all([
    kube.list<Pod>(PODS),
    kube.listKinds({ PodDisruptionBudget: POD_DISRUPTION_BUDGETS }),
  ]);
  const pods = allPods.filter((pod) => !isPodFinished(pod) && !isTerminating(pod));
  const pools = snapshot.pools.map((pool) => ({ ...pool, apiVersion: "karpenter.sh/v1", kind: "NodePool" }));
  const checkFit = createFitChecker(await liveCapacityOf(snapshot, config));

  const nodeSourceOf = (node: Node): { kind: string; name: string } =>
    isAutoModeNode(node)
      ? { kind: "NodePool", name: node.metadata.labels?.[NODE_LABEL.nodePool] ?? "" }
      : { kind: "node group", name: nodeGroupNameOf(node) ?? "" };
  return Object.values(groupBy(outdatedNodes, (node) => JSON.stringify([nodeSourceOf(node), isFargateNode(node)]))).map(
    (nodes): Diagnosis => {
      const firstNode = nodes[0] as Node;
      const nodeSource = nodeSourceOf(firstNode);
      const strandedPodBlockers = podsOnNodes(pods, nodes.filter(isAutoModeNode))
        .filter(needsEviction)
        .flatMap((pod): EvictionBlocker[] => {
          const { verdict, reasons } = checkFit(replacementWorkloadOf(pod));
          const fix = closestNodeSourceFix(reasons) ?? "add a pool that suits it.";
          return verdict === "pending" ? [{ reason: `Pod ${namespacedName(pod)} would fit on no new node.`, fix }] : [];
        });
      const blockers = [...findEvictionBlockers(nodes, { pods, budgets, pools }), ...strandedPodBlockers.slice(0, 3)];
      const names = `${nodes.length > 1 ? "Nodes" : "Node"} ${formatList(nodes.map(namespacedName), "and", 3)}`;
      const summary = `${names}${nodeSource.name && ` of ${nodeSource.kind} "${nodeSource.name}"`} still ${nodes.length > 1 ? "run" : "runs"} ${kubeletVersionOf(firstNode)}, and the control plane ${version}.`;
      const baseDiagnosis = { rule: "node-version-behind", about: nodeSource } as const;
      if (blockers[0])
        return {
          ...baseDiagnosis,
          message: [summary, ...blockers.map(({ reason }) => reason)].join("\n"),
          fix: blockers[0].fix,
        };
      if (isAutoModeNode(firstNode))
        return {
          ...baseDiagnosis,
          severity: "note",
          message: `${summary} Nothing blocks their replacement.`,
          fix: "wait: Auto Mode replaces them within the pool's budgets.",
        };
      const group = config.nodeGroups[nodeSource.name];
      const fix = isFargateNode(firstNode)
        ? "restart their pods, with `kubectl rollout restart`. Fargate starts each on a new node."
        : !group
          ? "upgrade them where they were created: this config does not manage them."
          : group.ami
            ? `give nodeGroups.${nodeSource.name}.ami an image for ${version}, and deploy.`
            : "run `ekstack deploy`, which rolls the group.";
      return { ...baseDiagnosis, severity: "warning", message: summary, fix };
    },
  );
}
