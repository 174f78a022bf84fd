import { groupBy } from "es-toolkit/array/groupBy";
import {
  BUDGETS,
  isAutoNode,
  isFargateNode,
  isFinished,
  isGoing,
  nameOf,
  type Node,
  type Pod,
  PODS,
  podsOn,
} from "../../clients/kubernetes/objects";
import type { Config } from "../../config/resolve";
import { listText } from "../../diagnostics/english";
import { LABEL } from "../../eks/kubernetes/labels";
import { GROUP_LABELS } from "../../eks/node-groups";
import { minorOf } from "../../eks/versions";
import { fitter } from "../../fit/fit";
import { nearestFix } from "../../fit/reason-text";
import { blockersOf } from "../drain/budgets";
import { type Hold, mustMove } from "../drain/evictions";
import { successorOf } from "../drain/stranded";
import type { Fault } from "./fault";
import { capacityOf } from "./pods";
import type { Snapshot } from "./snapshot";

const versionOf = ({ status }: Node): string => /\d+\.\d+/.exec(status?.nodeInfo?.kubeletVersion ?? "")?.[0] ?? "";
const groupOf = ({ metadata }: Node): string | undefined =>
  metadata.labels?.[GROUP_LABELS.key] ?? metadata.labels?.[GROUP_LABELS.name];

/** Diagnoses nodes whose version is behind the control plane's, unless the config pins their group to that version. */
export async function versionFaults(snapshot: Snapshot, config: Config): Promise<Fault[]> {
  const {
    kube,
    cluster: { version = "" },
  } = snapshot;
  const old = snapshot.nodes.filter(
    (node) =>
      minorOf(versionOf(node)) < minorOf(version) &&
      config.nodeGroups[groupOf(node) ?? ""]?.version !== versionOf(node),
  );
  if (old.length === 0) return [];
  const [all, budgets] = await Promise.all([kube.list<Pod>(PODS), kube.listKinds({ PodDisruptionBudget: BUDGETS })]);
  const pods = all.filter((pod) => !isFinished(pod) && !isGoing(pod));
  const pools = snapshot.pools.map((pool) => ({ ...pool, apiVersion: "karpenter.sh/v1", kind: "NodePool" }));
  const fit = fitter(await capacityOf(snapshot, config));

  const aboutOf = (node: Node): { kind: string; name: string } =>
    isAutoNode(node)
      ? { kind: "NodePool", name: node.metadata.labels?.[LABEL.nodePool] ?? "" }
      : { kind: "node group", name: groupOf(node) ?? "" };
  return Object.values(groupBy(old, (node) => JSON.stringify([aboutOf(node), isFargateNode(node)]))).map(
    (nodes): Fault => {
      const first = nodes[0] as Node;
      const about = aboutOf(first);
      const unplaced = podsOn(pods, nodes.filter(isAutoNode))
        .filter(mustMove)
        .flatMap((pod): Hold[] => {
          const { verdict, reasons } = fit(successorOf(pod));
          const fix = nearestFix(reasons) ?? "add a pool that suits it.";
          return verdict === "pending" ? [{ reason: `Pod ${nameOf(pod)} would fit on no new node.`, fix }] : [];
        });
      const holds = [...blockersOf(nodes, { pods, budgets, pools }), ...unplaced.slice(0, 3)];
      const names = `${nodes.length > 1 ? "Nodes" : "Node"} ${listText(nodes.map(nameOf), "and", 3)}`;
      const lead = `${names}${about.name && ` of ${about.kind} "${about.name}"`} still ${nodes.length > 1 ? "run" : "runs"} ${versionOf(first)}, and the control plane ${version}.`;
      const fault = { rule: "node-version-behind", about } as const;
      if (holds[0])
        return { ...fault, message: [lead, ...holds.map(({ reason }) => reason)].join("\n"), fix: holds[0].fix };
      if (isAutoNode(first))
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
