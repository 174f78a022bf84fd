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
  const old = snapshot.nodes.filter(
    (node) =>
      minorVersionOf(kubeletVersionOf(node)) < minorVersionOf(version) &&
      config.nodeGroups[nodeGroupNameOf(node) ?? ""]?.version !== kubeletVersionOf(node),
  );
  if (old.length === 0) return [];
  const [all, budgets] = await Promise.all([
    kube.list<Pod>(PODS),
    kube.listKinds({ PodDisruptionBudget: POD_DISRUPTION_BUDGETS }),
  ]);
  const pods = all.filter((pod) => !isPodFinished(pod) && !isTerminating(pod));
  const pools = snapshot.pools.map((pool) => ({ ...pool, apiVersion: "karpenter.sh/v1", kind: "NodePool" }));
  const fit = createFitChecker(await liveCapacityOf(snapshot, config));

  const aboutOf = (node: Node): { kind: string; name: string } =>
    isAutoModeNode(node)
      ? { kind: "NodePool", name: node.metadata.labels?.[NODE_LABEL.nodePool] ?? "" }
      : { kind: "node group", name: nodeGroupNameOf(node) ?? "" };
  return Object.values(groupBy(old, (node) => JSON.stringify([aboutOf(node), isFargateNode(node)]))).map(
    (nodes): Diagnosis => {
      const first = nodes[0] as Node;
      const about = aboutOf(first);
      const unplaced = podsOnNodes(pods, nodes.filter(isAutoModeNode))
        .filter(needsEviction)
        .flatMap((pod): EvictionBlocker[] => {
          const { verdict, reasons } = fit(replacementWorkloadOf(pod));
          const fix = closestNodeSourceFix(reasons) ?? "add a pool that suits it.";
          return verdict === "pending" ? [{ reason: `Pod ${namespacedName(pod)} would fit on no new node.`, fix }] : [];
        });
      const holds = [...findEvictionBlockers(nodes, { pods, budgets, pools }), ...unplaced.slice(0, 3)];
      const names = `${nodes.length > 1 ? "Nodes" : "Node"} ${formatList(nodes.map(namespacedName), "and", 3)}`;
      const lead = `${names}${about.name && ` of ${about.kind} "${about.name}"`} still ${nodes.length > 1 ? "run" : "runs"} ${kubeletVersionOf(first)}, and the control plane ${version}.`;
      const fault = { rule: "node-version-behind", about } as const;
      if (holds[0])
        return { ...fault, message: [lead, ...holds.map(({ reason }) => reason)].join("\n"), fix: holds[0].fix };
      if (isAutoModeNode(first))
        return {
          ...fault,
          severity: "note",
          message: `${lead} Nothing blocks their replacement.`,
          fix: "wait: Auto Mode replaces them within the pool's budgets.",
        };
      const group = config.nodeGroups[about.name];
      const fix = isFargateNode(first)
        ? "restart their pods, with `kubectl rollout restart`. Fargate starts each on a new node."
        : !group
          ? "upgrade them where they were created: this config does not manage them."
          : group.ami
            ? `give nodeGroups.${about.name}.ami an image for ${version}, and deploy.`
            : "run `ekstack deploy`, which rolls the group.";
      return { ...fault, severity: "warning", message: lead, fix };
    },
  );
}
