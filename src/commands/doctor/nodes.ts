import {
  conditionOf,
  DAEMON_SETS,
  isAutoModeNode,
  isTerminating,
  isHybridNode,
  isReady,
  namespacedName,
  type Node,
  type Pod,
  type ApiObject,
} from "../../clients/kubernetes/objects";
import { formatList } from "../../diagnostics/wording";
import { HYBRID_CNI } from "../../eks/hybrid-nodes";
import { NODE_GROUP_LABELS } from "../../eks/node-groups";
import { type Diagnosis, toDiagnosis, isOverdue, type RootCause, nodeSourceKey } from "./diagnosis";
import type { DoctorSnapshot } from "./snapshot";

const CNI_NAMES = /aws-node|calico-node|cilium|flannel|antrea-agent/;

function nodeGroupNameOf({ metadata }: Node): string | undefined {
  return metadata.labels?.[NODE_GROUP_LABELS.key] ?? metadata.labels?.[NODE_GROUP_LABELS.name];
}

/** Diagnoses nodes that joined but are not Ready. It skips `diagnosedNodes`, which already have a diagnosis. */
export async function diagnoseUnreadyNodes(
  snapshot: DoctorSnapshot,
  diagnosedNodes: ReadonlySet<Node>,
): Promise<Diagnosis[]> {
  const unreadyNodes = snapshot.nodes.filter(
    (node) => !isReady(node) && !isTerminating(node) && !diagnosedNodes.has(node),
  );
  if (unreadyNodes.length === 0) return [];
  const daemonSets = await snapshot.kube.list<ApiObject>(DAEMON_SETS);
  const names = unreadyNodes.every(isHybridNode) ? HYBRID_CNI : CNI_NAMES;
  const cni = daemonSets.find(({ metadata }) => names.test(metadata.name));
  const pods = cni ? await snapshot.kube.list<Pod>(`/api/v1/namespaces/${cni.metadata.namespace}/pods`) : [];
  const cniPods = pods.filter(({ metadata }) => metadata.ownerReferences?.some(({ uid }) => uid === cni?.metadata.uid));

  const byCause = new Map<string, { link: RootCause; nodes: Node[] }>();
  for (const node of unreadyNodes) {
    const cause = findNotReadyCause(node, cni, cniPods, snapshot.now);
    if (cause) byCause.set(cause.why, { link: cause, nodes: [...(byCause.get(cause.why)?.nodes ?? []), node] });
  }
  return [...byCause.values()].map(({ link: cause, nodes }) => {
    const names = formatList(nodes.map(namespacedName), "and", 3);
    const groups = [...new Set(nodes.flatMap((node) => nodeGroupNameOf(node) ?? []))].map((name) => ({
      kind: "node group",
      name,
    }));
    const messagePrefix = nodes.length > 1 ? `Nodes ${names} are not Ready` : `Node ${names} is not Ready`;
    return toDiagnosis(cause, messagePrefix, { about: groups[0], blockedNodeSources: groups.map(nodeSourceKey) });
  });
}

function findNotReadyCause(node: Node, cni: ApiObject | undefined, cniPods: Pod[], now: number): RootCause | undefined {
  const { name, creationTimestamp } = node.metadata;
  const { status, reason, message = "" } = conditionOf(node, "Ready") ?? {};
  const isStarting = status !== "Unknown" && !isOverdue(creationTimestamp, now);
  // Auto Mode's nodes bring a CNI of their own.
  if (!/cni plugin|NetworkPluginNotReady/i.test(message) || isAutoModeNode(node)) {
    const fix = "see `kubectl describe node`, and the instance's status checks. A terminated instance is replaced.";
    return isStarting ? undefined : { rule: "node-not-ready", why: `${reason}: ${message}`, fix };
  }

  const rule = "node-no-cni";
  if (isHybridNode(node) && !HYBRID_CNI.test(cni?.metadata.name ?? ""))
    return { rule, why: "the VPC CNI does not run on hybrid nodes", fix: "install Cilium for them, under `charts`." };
  if (!cni) {
    const fix = "run `ekstack deploy`, which installs vpc-cni for node groups unless `addons` leaves it out.";
    return { rule, why: "the cluster has no CNI, because there is no aws-node DaemonSet", fix };
  }
  const daemonSetName = namespacedName(cni);
  const cniPod = cniPods.find(({ spec }) => spec.nodeName === name);
  const hasFailed = cniPod?.status?.containerStatuses?.some(
    ({ restartCount, state }) => restartCount > 0 || /BackOff|Err/.test(state?.waiting?.reason ?? ""),
  );
  if (isStarting && !hasFailed) return undefined;
  if (!cniPod)
    return {
      rule,
      why: `DaemonSet ${daemonSetName} has no pod there`,
      fix: "check its node affinity and tolerations.",
    };
  const fix =
    "read that pod's log. aws-node needs AmazonEKS_CNI_Policy, on its own role or the node's, and a route to ECR and EC2.";
  return { rule, why: `the pod of DaemonSet ${daemonSetName} there has not set up the network`, fix };
}
