import { nodeGroupsOf } from "../../config/node-groups";
import { findInstanceType, parseInstanceTypeName } from "../../eks/instance-types";
import type { NodeGroup } from "../../eks/resolve-node-group";
import { minorVersionOf } from "../../eks/versions";
import { groupRule, type Violation, type Rule } from "../rule";

const MIN_DISK_GIB = 50;
const FIRST_2025_MINOR = 35;
/** The instance families that cannot run Windows, from the EKS user guide. m4.16xlarge is the exception. */
const UNSUPPORTED_FAMILIES = ["c3", "c4", "d2", "i2", "m4", "r3"];

function* settingViolations(group: NodeGroup): Iterable<Violation> {
  const { type, ami, kubelet, maxPods, efa, localNvme, amiRefresh, disk } = group;
  const isBootstrappedByEks = type === "managed" && !ami;
  const unsupportedReasons = {
    kubelet: Object.keys(kubelet).length && "Windows reads no kubelet configuration from its user data",
    maxPods: isBootstrappedByEks && maxPods && "EKS writes the kubelet's flags of a managed group",
    efa: efa && "EKS supports EFA only on Linux",
    localNvme: localNvme && "its image does not set the disks up",
    amiRefresh: isBootstrappedByEks && amiRefresh && "AWS publishes no release version for a managed group to follow",
  };
  for (const [key, why] of Object.entries(unsupportedReasons))
    if (why) yield { path: [key], message: `${key} is not supported on Windows: ${why}.`, fix: "remove it." };
  if (disk.sizeGiB < MIN_DISK_GIB)
    yield { path: ["disk"], message: `Windows' image takes ${MIN_DISK_GIB} GiB.`, fix: "raise disk.sizeGiB." };
  for (const [index, name] of group.instanceTypes.entries()) {
    const isUnsupportedFamily =
      UNSUPPORTED_FAMILIES.includes(parseInstanceTypeName(name).family) && name !== "m4.16xlarge";
    if (isUnsupportedFamily || findInstanceType(name)?.arch === "arm64")
      yield {
        path: ["instanceTypes", index],
        message: `EKS runs no Windows on ${name}.`,
        fix: "use a type such as m6i.large.",
      };
  }
}

export const windowsRules: Rule[] = [
  groupRule({
    id: "windows-unfit",
    severity: "error",
    about: "A Windows group needs IPv4, an x86 type, a role that no Linux group has, and none of Linux's settings.",
    reads: ["ipFamily", "version"],
    *check(group, config) {
      if (group.os !== "windows") return;
      yield* settingViolations(group);
      const version = group.version ?? config.version;
      if (group.amiType?.includes("2025") && version && minorVersionOf(version) < FIRST_2025_MINOR)
        yield {
          path: ["amiType"],
          message: `Windows Server 2025 starts with 1.${FIRST_2025_MINOR}.`,
          fix: "use Windows Server 2022.",
        };
      if (config.ipFamily === "ipv6")
        yield { path: ["os"], message: "EKS has no Windows nodes in an IPv6 cluster.", fix: "use an IPv4 cluster." };
      const roleOf = ({ roleName, roleArn }: NodeGroup): unknown => roleName ?? roleArn?.replace(/.*\//, "");
      const linuxGroup = nodeGroupsOf(config).find((each) => each.os !== "windows" && roleOf(each) === roleOf(group));
      if (linuxGroup)
        yield {
          path: [group.roleArn ? "roleArn" : "roleName"],
          message: `Linux group "${linuxGroup.key}" has this role too, and a role's one access entry is for Linux or for Windows.`,
          fix: "give this group its own.",
        };
    },
  }),
  groupRule({
    id: "windows-untainted",
    severity: "warning",
    about: "The scheduler puts a Linux pod that names no OS on a Windows node, where it never starts.",
    *check({ os, taints }) {
      if (os !== "windows" || taints.some(({ effect }) => effect !== "PreferNoSchedule")) return;
      yield {
        path: ["os"],
        message:
          "Any pod that does not select kubernetes.io/os may be put on these nodes, and a Linux one never starts.",
        fix: "add `taints: [{ key: os, value: windows, effect: NoSchedule }]`, and let the Windows pods tolerate it.",
      };
    },
  }),
  groupRule({
    id: "windows-support-unknown",
    severity: "warning",
    about: "Windows pods get addresses only where the cluster's role and the VPC CNI are set up for it.",
    reads: ["addons", "iam", "existingCluster"],
    *check({ os }, { existingCluster, iam, addons }) {
      if (os !== "windows") return;
      const steps = [
        (existingCluster || iam.clusterRoleArn) && "attach AmazonEKSVPCResourceController to the cluster's role",
        (existingCluster || addons["vpc-cni"] === false) &&
          'set enable-windows-ipam: "true" in ConfigMap kube-system/amazon-vpc-cni',
      ].filter(Boolean);
      const message = "What gives Windows pods their addresses is not managed here. Without it they never start.";
      if (steps.length) yield { path: ["os"], message, fix: `${steps.join(", and ")}. Then waive this.` };
    },
  }),
];
