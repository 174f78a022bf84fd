import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { EC2, type Instance, paginateDescribeInstances } from "@aws-sdk/client-ec2";
import { allPages, type Aws } from "../../clients/aws/aws";
import { type DescribedNodeGroup, describeNodeGroups } from "../../clients/aws/node-groups";
import { conditionOf, instanceIdOf, type Node } from "../../clients/kubernetes/objects";
import type { Config } from "../../config/resolve";
import { formatList } from "../../diagnostics/wording";
import { NODE_GROUP_TAGS } from "../../eks/node-groups";
import { type Diagnosis, toDiagnosis, isOverdue, type RootCause, nodeSourceKey } from "./diagnosis";
import { findJoinFailureCause } from "./join-failures";
import type { DoctorSnapshot } from "./snapshot";

/** Lists the node groups that are not being deleted. Those that ekstack created get their names from the config. */
async function listActiveNodeGroups(aws: Aws): Promise<DescribedNodeGroup[]> {
  // An Auto Scaling group has a status only while it is being deleted.
  return (await describeNodeGroups(aws))
    .filter(({ managed, autoScalingGroup }) => (managed ? managed.status !== "DELETING" : !autoScalingGroup?.Status))
    .map((group) => ({ ...group, name: group.tags[NODE_GROUP_TAGS.key] ?? group.name }));
}

/** Diagnoses the node groups. Also returns the unready Nodes whose cause is among these diagnoses. */
export async function diagnoseNodeGroups(
  snapshot: DoctorSnapshot,
  config: Config,
): Promise<{ faults: Diagnosis[]; explained: Set<Node> }> {
  const groups = await listActiveNodeGroups(snapshot.aws);
  const diagnosedNodes = new Set<Node>();
  const diagnoses: Diagnosis[] = [];
  const addGroupDiagnoses = (name: string, groupDiagnoses: Diagnosis[]): void => {
    const groupRef = { kind: "node group", name };
    diagnoses.push(
      ...groupDiagnoses.map((diagnosis) => ({
        ...diagnosis,
        about: groupRef,
        blockedNodeSources: [nodeSourceKey(groupRef)],
      })),
    );
  };

  for (const name of Object.keys(config.nodeGroups).filter((key) => !groups.some((group) => group.name === key))) {
    const message = `Node group "${name}" is in the config, but not in the cluster.`;
    addGroupDiagnoses(name, [{ rule: "node-group-missing", message, fix: "run `ekstack deploy`." }]);
  }
  for (const group of groups) {
    const instanceDiagnoses = await diagnoseInstances(snapshot, group, diagnosedNodes);
    addGroupDiagnoses(group.name, [
      ...instanceDiagnoses,
      ...(await diagnoseGroupHealth(snapshot, group, instanceDiagnoses)),
    ]);
  }
  return { faults: diagnoses, explained: diagnosedNodes };
}

/**
 * Reports the health issues of a managed node group, or the last failed Auto Scaling activity of a self-managed group
 * that has too few instances.
 */
async function diagnoseGroupHealth(
  { aws, roles }: DoctorSnapshot,
  { name, managed, autoScalingGroup }: DescribedNodeGroup,
  instanceDiagnoses: Diagnosis[],
): Promise<Diagnosis[]> {
  const rule = "node-group-unhealthy";
  if (managed) {
    const issues = managed.health?.issues ?? [];
    if (issues.length === 0) return [];
    const role = await roles.find(managed.nodeRole ?? "");
    const type = managed.amiType?.startsWith("WINDOWS") ? "EC2_WINDOWS" : "EC2_LINUX";
    const cause = instanceDiagnoses.length === 0 && role ? await roles.checkNodeRole(role, type) : undefined;
    const lines = issues.map(
      ({ code, message, resourceIds = [] }) => `- ${code}: ${message} (${resourceIds.join(", ")})`,
    );
    const fallbackFix = instanceDiagnoses.length
      ? "fix the problem with its instances first."
      : "restore the resources that EKS lists. Failing that, rename the group in the config, with renamedFrom, and a deploy replaces it.";
    const message = [
      `EKS reports node group "${name}" as ${managed.status}:`,
      ...lines,
      ...(cause ? [`The cause: ${cause.why}.`] : []),
    ];
    return [{ rule, message: message.join("\n"), fix: cause?.fix ?? fallbackFix }];
  }
  const { AutoScalingGroupName, Instances = [], DesiredCapacity = 0 } = autoScalingGroup ?? {};
  if (Instances.length >= DesiredCapacity) return [];
  const { Activities: [lastActivity] = [] } = await aws
    .client(AutoScaling)
    .describeScalingActivities({ AutoScalingGroupName, MaxRecords: 1 });
  if (lastActivity?.StatusCode !== "Failed") return [];
  const message = `Node group "${name}" has ${Instances.length} of ${DesiredCapacity} instances, and its last launch failed: ${lastActivity.StatusMessage}`;
  return [{ rule, message, fix: "allow more instance types and zones, and check EC2's quotas." }];
}

/** Diagnoses instances that never joined, or whose kubelet stopped reporting. It reports each cause once. */
async function diagnoseInstances(
  snapshot: DoctorSnapshot,
  { name, managed, autoScalingGroup }: DescribedNodeGroup,
  diagnosedNodes: Set<Node>,
): Promise<Diagnosis[]> {
  const { aws, nodes, now } = snapshot;
  const nodeOf = (id?: string): Node | undefined => nodes.find((node) => instanceIdOf(node) === id);
  const isNotReporting = (node?: Node): boolean => !node || conditionOf(node, "Ready")?.status === "Unknown";
  const ids = (autoScalingGroup?.Instances ?? [])
    .filter(({ LifecycleState, InstanceId }) => LifecycleState === "InService" && isNotReporting(nodeOf(InstanceId)))
    .map(({ InstanceId = "" }) => InstanceId);
  if (ids.length === 0) return [];
  // A filter takes at most 200 values.
  const pages = paginateDescribeInstances(
    { client: aws.client(EC2) },
    { Filters: [{ Name: "instance-id", Values: ids.slice(0, 200) }] },
  );
  const instances = await allPages(pages, (page) => page.Reservations?.flatMap(({ Instances = [] }) => Instances));

  const byCause = new Map<string, { link: RootCause; verb: string; isEarly: boolean; ids: string[] }>();
  for (const instance of instances.filter(({ State }) => State?.Name === "running")) {
    const node = nodeOf(instance.InstanceId);
    const cause = await findJoinFailureCause(snapshot, instance, managed !== undefined && managed.amiType !== "CUSTOM");
    if (node && !cause) continue;
    if (node) diagnosedNodes.add(node);
    const isEarly = !cause && !isOverdue(instance.LaunchTime, now);
    const rootCause = cause ?? unknownJoinCause(instance, aws.target.region, isEarly);
    const verb = node ? "lost contact with the cluster" : isEarly ? "has not joined yet" : "never joined";
    const key = `${verb} ${rootCause.why}`;
    byCause.set(key, {
      link: rootCause,
      verb,
      isEarly,
      ids: [...(byCause.get(key)?.ids ?? []), instance.InstanceId ?? ""],
    });
  }
  return [...byCause.values()].map(({ link: rootCause, verb, isEarly, ids }) => {
    const instancesText = `${ids.length > 1 ? "Each of instances" : "Instance"} ${formatList(ids, "and", 3)}`;
    return toDiagnosis(rootCause, `${instancesText} of node group "${name}" ${verb}`, {
      severity: isEarly ? "note" : "error",
    });
  });
}

function unknownJoinCause({ InstanceId }: Instance, region: string, isEarly: boolean): RootCause {
  const consoleOutputHint = `read \`aws ec2 get-console-output --latest --instance-id ${InstanceId} --region ${region}\`.`;
  return {
    rule: "instance-not-joined",
    why: "no problem was found in its user data, role, access entry, security groups or route",
    fix: isEarly
      ? `joining takes a minute or two. After that, ${consoleOutputHint}`
      : `check network ACLs and the VPC's DNS, and ${consoleOutputHint}`,
  };
}
