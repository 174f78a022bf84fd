import { roleNamesOf } from "../../config/names";
import { nodeGroupsOf } from "../../config/node-groups";
import type { KeyPath } from "../../data/values";
import type { NodeGroup } from "../../eks/resolve-node-group";
import { groupRule, type Violation, type Rule } from "../rule";

/** Returns the group's keys that belong in a launch template and differ from their defaults. */
function launchTemplateKeys({ disk, kubelet, securityGroups, ssh, launchTemplate, ...group }: NodeGroup): KeyPath[] {
  const hasNoLaunchTemplate = launchTemplate === false;
  const isSetByKey: Record<string, unknown> = {
    ami: hasNoLaunchTemplate && group.ami,
    userData: group.userData,
    maxPods: group.maxPods,
    kubelet: Object.keys(kubelet).length,
    securityGroups: securityGroups.length,
    clusterSecurityGroup: !group.clusterSecurityGroup,
    metadataHopLimit: group.metadataHopLimit,
    bootstrapCommand: group.bootstrapCommand,
    efa: group.efa,
    placementGroup: !group.efa && group.placementGroup,
    localNvme: group.localNvme,
    capacityReservation: group.capacityReservation,
    disk:
      disk.iops ??
      disk.throughput ??
      disk.kmsKeyArn ??
      (disk.type !== "gp3" || (!hasNoLaunchTemplate && disk.sizeGiB !== 80)),
    ssh: ssh && (!hasNoLaunchTemplate || ssh.publicKey || ssh.cidrs),
  };
  return Object.keys(isSetByKey).flatMap((key) => (isSetByKey[key] ? [[key]] : []));
}

// AWS allows fifty tags, and ekstack adds up to nine of its own to a group.
const MAX_TAGS = 41;
// The default EKS quota of nodes in a managed node group. It can be raised.
const MAX_MANAGED_NODES = 450;

export const groupConflictRule: Rule = groupRule({
  id: "group-setting-conflict",
  severity: "error",
  about: "A setting of a group would be ignored, or refused by AWS, because of another.",
  *check(group, config) {
    const conflict = (path: KeyPath, why: string, fix = "remove it."): Violation => ({
      path,
      message: `${path.join(".")} ${why}.`,
      fix,
    });
    const { type, launchTemplate, disk } = group;
    if (type === "selfManaged") {
      const given = (["update", "nodeRepair", "amiType"] as const).filter(
        (key) => group[key] !== undefined && !(key === "amiType" && group.os === "windows"),
      );
      for (const key of [...given, ...(launchTemplate === true ? [] : ["launchTemplate"])]) {
        yield conflict([key], "is for managed groups only");
      }
    } else if (launchTemplate !== true) {
      for (const path of launchTemplateKeys(group)) {
        yield conflict(path, "needs ekstack's launch template", "remove it, or remove launchTemplate.");
      }
    }
    if (type === "managed" && group.instancesDistribution)
      yield conflict(
        ["instancesDistribution"],
        "is for self-managed groups",
        "set type: selfManaged, or use two groups.",
      );
    if (group.bootstrapCommand && (!group.ami || group.os !== "al2023"))
      yield conflict(
        ["bootstrapCommand"],
        "is for a Linux ami of your own",
        "remove it. A script goes under userData.",
      );
    for (const key of group.bootstrapCommand ? (["kubelet", "localNvme"] as const) : []) {
      if (key === "kubelet" ? Object.keys(group.kubelet).length : group[key])
        yield conflict([key], "needs nodeadm, and bootstrapCommand takes its place", "set it up in that command.");
    }
    for (const key of group.ami ? (["amiRefresh", "amiType"] as const) : []) {
      if (group[key]) yield conflict([key], "is for AWS's images, and ami names your own");
    }
    if (config.existingCluster && Array.isArray(group.subnets) && group.subnets.some((each) => /^[\d.]+\//.test(each)))
      yield conflict(["subnets"], "lists a range, which is looked up only in network.vpcId", "list ids.");
    if (group.zones && Array.isArray(group.subnets)) yield conflict(["zones"], "cannot narrow a list of subnet ids");
    if (Array.isArray(group.subnets) && !config.existingCluster && !("vpcId" in config.network)) {
      yield conflict(["subnets"], "lists ids, but this config creates the VPC", "write private or public, and zones.");
    }
    if (group.os === "bottlerocket" && Object.keys(group.kubelet).length) {
      yield conflict(["kubelet"], "is for AL2023", "write Bottlerocket's settings as TOML under userData.");
    }
    if (type === "managed" && (group.update?.maxUnavailable ?? 0) > group.size.max) {
      yield conflict(
        ["update", "maxUnavailable"],
        `is more than the group's ${group.size.max} nodes, which EKS refuses`,
        "lower it.",
      );
    }
    if (type === "managed" && group.size.max > MAX_MANAGED_NODES) {
      const fix = "split the group, or waive this once the quota is raised.";
      yield conflict(["size"], `is more than the ${MAX_MANAGED_NODES} nodes that EKS allows a managed group`, fix);
    }
    if (disk.throughput && disk.type !== "gp3") yield conflict(["disk", "throughput"], "is for gp3 only");
    if (disk.iops && disk.type === "gp2") yield conflict(["disk", "iops"], "cannot be set for gp2");
    if (!disk.iops && disk.type.startsWith("io")) yield conflict(["disk", "type"], "needs iops", "add disk.iops.");
    const given = group.roleArn?.split("/").at(-1);
    if (Object.values(roleNamesOf(config)).some((name) => name === (group.roleName ?? given))) {
      const why = "is a role of the control plane or of Auto Mode, and a role can have only one access entry";
      yield conflict([group.roleArn ? "roleArn" : "roleName"], why, "give the group its own.");
    }
    const groupCreatingRole = given && nodeGroupsOf(config).find(({ roleName }) => roleName === given);
    if (groupCreatingRole) {
      const fix = `write roleName: ${groupCreatingRole.roleName} instead, to share it.`;
      yield conflict(["roleArn"], `names the role that is created for group "${groupCreatingRole.key}"`, fix);
    }
    if (Object.keys({ ...config.tags, ...group.tags }).length > MAX_TAGS) {
      yield conflict(["tags"], `and the cluster's tags are more than ${MAX_TAGS} together`, "remove some.");
    }
  },
});
