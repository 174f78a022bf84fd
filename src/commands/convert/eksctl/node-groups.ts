import { nodeGroups } from "../../../config/node-group-schema";
import { valueAt } from "../../../data/values";
import { Draft } from "../draft";
import type { Input } from "../input";
import { compact, nonEmpty } from "../omit-empty";
import { type Context, eksctlDefault } from "./context";
import { importInstances } from "./instances";
import { zonesOf } from "./network";
import { importImage } from "./node-image";
import { importNodeRole } from "./permissions";
import { importSsh } from "./ssh";

const LACKING = {
  additionalVolumes: "A node has one disk.",
  localZones: "ekstack creates no subnets in Local Zones. The group is kept, in the region's own zones.",
  outpostARN: "ekstack has no Outposts.",
  enableDetailedMonitoring: "ekstack does not turn on detailed monitoring.",
  enclaveEnabled: "ekstack has no Nitro Enclaves.",
  targetGroupARNs: "ekstack attaches no group to a load balancer. Use a TargetGroupBinding.",
  classicLoadBalancerNames: "ekstack attaches no group to a load balancer.",
};

export function importGroups(context: Context): void {
  const { root, config, warnings } = context;
  const listed = [...root.at("managedNodeGroups").items(), ...root.at("nodeGroups").items()];
  for (const input of listed) {
    if (input.entries().length) {
      config.include(["nodeGroups", keyOf(input.at("name"), context)], importGroup(input, context));
      warnings.add(
        "Nodes get the label ekstack/node-group, not eksctl's alpha.eksctl.io/nodegroup-name, and EKS's name for a group gets a suffix. Check what selects on those.",
      );
    }
  }
}

function keyOf(name: Input, { config }: Context): string {
  const written = name.text();
  const base =
    written
      ?.replace(/[^\w-]+/g, "-")
      .slice(0, 63)
      .replace(/^[_-]+|[_-]+$/g, "") || "nodes";
  let key = base;
  for (let n = 2; valueAt(config.data, ["nodeGroups", key]); n++) key = `${base.slice(0, 58)}-${n}`;
  if (key === written) name.mapped();
  else name.changed(`The group is named ${key}: a name is unique, and has only letters, digits, - and _.`);
  return key;
}

function importGroup(input: Input, context: Context): Draft {
  const group = new Draft(nodeGroups.valueType);
  const isManaged = input.path[0] === "managedNodeGroups";
  if (!isManaged) group.set("type", "selfManaged");
  for (const [key, note] of Object.entries(LACKING)) input.at(key).lacking(note);

  const template = input.at("launchTemplate");
  if (isManaged && template.isSet) {
    const version = template.at("version").text();
    const own = { id: template.at("id").text(), version: version === undefined ? undefined : Number(version) };
    if (group.put("launchTemplate", own, template.at("id"))) template.at("version").mapped();
    else template.unsupported("A launch template needs a real id, and the number of its version.");
  }
  importInstances(input, group, context);
  importSubnets(input, group, context);
  importImage(input, group, context);
  importDisk(input, group, context);
  importLabels(input.at("labels"), group);
  importTaints(input.at("taints"), group);
  importTags(input, group, context);
  importSecurity(input, group);
  importSsh(input, group, context);

  const update = input.at("updateConfig");
  if (isManaged) {
    for (const key of ["maxUnavailable", "maxUnavailablePercentage"]) group.copy(["update", key], update.at(key));
    importRepair(input.at("nodeRepairConfig"), group);
  } else update.lacking("A deploy replaces a self-managed group whole, and drains one node at a time.");
  importNodeRole(input, group, context);
  return group;
}

/** Maps the repair actions in eksctl's own example, which EKS refuses, to the names that EKS accepts. */
const REPAIR_ACTIONS: Record<string, string | undefined> = { Terminate: "Replace", Restart: "Reboot" };

function importRepair(input: Input, group: Draft): void {
  const isOn = input.at("enabled").flag();
  const limits = isOn ? input.entries().filter(({ key }) => key.startsWith("max")) : [];
  for (const limit of limits) group.copy(["nodeRepair", limit.key], limit);
  for (const override of isOn ? input.at("nodeRepairConfigOverrides").items() : []) {
    const action = override.at("repairAction");
    const renamed = REPAIR_ACTIONS[action.text() ?? ""];
    if (renamed) action.changed(`EKS calls it ${renamed}.`);
    const settings = { ...(override.value as object), repairAction: renamed ?? action.text() };
    group.add("nodeRepair.nodeRepairConfigOverrides", settings, override);
  }
  group.set("nodeRepair", group.data.nodeRepair ?? isOn);
}

function importSubnets(input: Input, group: Draft, context: Context): void {
  const { subnets, existingCluster, config, warnings } = context;
  const privacy = input.at("privateNetworking");
  const named = input.at("subnets");
  const listedZones = input.at("availabilityZones");
  const tier = privacy.flag() ? "private" : "public";
  const isNewVpc = !existingCluster && valueAt(config.data, ["network", "vpcId"]) === undefined;
  const ofTier = subnets.filter((subnet) => subnet.tier === tier && subnet.id);
  const zones = zonesOf(listedZones, context);
  const inZones = ofTier.flatMap(({ id = "", zone = "" }) => (!zones || zones.includes(zone) ? id : []));
  const ids = nonEmpty(named.texts().map((name) => subnets.find(({ alias }) => alias === name)?.id ?? name));

  if (ids && isNewVpc) named.unsupported("ekstack creates this VPC, so none of its subnets has a name or an id yet.");
  if (!ids || isNewVpc || !group.put("subnets", ids, named)) {
    if (existingCluster && inZones.length) group.set("subnets", inZones);
    else if (isNewVpc || existingCluster || ofTier.length) eksctlDefault(group, "subnets", tier, privacy);
    else warnings.add(`The file lists no ${tier} subnets, so groups that would use them use the others.`);
  }
  for (const { id, input: subnet } of existingCluster ? subnets : []) {
    if (id && group.list("subnets").includes(id)) subnet.at("id").mapped("the subnets of a group");
  }
  if (Array.isArray(group.data.subnets)) listedZones.changed("The group's subnets decide its zones.");
  else group.put("zones", zones, listedZones);
}

function importDisk(input: Input, group: Draft, { partition, region }: Context): void {
  const keys = { sizeGiB: "volumeSize", type: "volumeType", iops: "volumeIOPS", throughput: "volumeThroughput" };
  for (const [ours, theirs] of Object.entries(keys)) group.copy(["disk", ours], input.at(theirs));
  const key = input.at("volumeKmsKeyID");
  if (!/^(mrk-)?[\da-f-]{32,36}$/.test(key.text() ?? "")) group.put("disk.kmsKeyArn", key.text(), key);
  else group.set("disk.kmsKeyArn", `arn:${partition}:kms:${region}:\${account_id}:key/${key.mapped().text()}`);
  const { type, iops } = (group.data.disk ?? {}) as { type?: string; iops?: number };
  if (type?.startsWith("io") && !iops) eksctlDefault(group, "disk.iops", 100);
  if (input.at("volumeEncrypted").flag() === false) input.at("volumeEncrypted").changed("Disks are always encrypted.");
  const device = { bottlerocket: "/dev/xvdb", windows: "/dev/sda1" }[String(group.data.os)] ?? "/dev/xvda";
  if (input.at("volumeName").value === device) input.at("volumeName").mapped();
  else input.at("volumeName").lacking(`The disk is ${device}.`);
  const optimized = input.at("ebsOptimized");
  if (optimized.flag() !== undefined)
    optimized.changed("The instance type decides. Current ones are all EBS-optimized.");
}

function importLabels(labels: Input, group: Draft): void {
  const isReserved = ({ key }: Input): boolean =>
    /(^|\.)(kubernetes\.io|k8s\.io|eks\.amazonaws\.com)\//.test(key) &&
    !/(^|\.)(node|kubelet)\.kubernetes\.io\//.test(key);
  for (const label of labels.entries().filter(isReserved))
    label.unsupported("A node may not give itself a label with this prefix.");
  const allowed = labels.entries().filter((label) => !isReserved(label));
  group.copyTexts("labels", allowed);
}

function importTaints(taints: Input, group: Draft): void {
  if (!Array.isArray(taints.value)) {
    // eksctl's older form of taints is a mapping of `key: value:effect`.
    for (const entry of taints.entries()) {
      const [, value, effect] = /^(?:(.*):)?(.*)$/s.exec(entry.text() ?? "") ?? [];
      group.add("taints", compact({ key: entry.key, value: value || undefined, effect }), entry);
    }
    return;
  }
  for (const taint of taints.items()) group.add("taints", taint.textMapping(), taint);
}

function importTags(input: Input, group: Draft, { name: cluster }: Context): void {
  group.copyTexts("tags", input.at("tags").entries());
  const [prefix, name] = [input.at("instancePrefix"), input.at("instanceName")];
  if (prefix.text() ?? name.text()) {
    const parts = [prefix.text(), name.text() ?? `${cluster}-${input.at("name").text()}-Node`];
    const given = [prefix, name].filter((part) => part.text());
    for (const part of given) group.put("tags.Name", parts.filter(Boolean).join("-"), part.mapped("the Name tag"));
  }
  const propagate = input.at("propagateASGTags");
  propagate.lacking("Labels and taints are not copied to tags. To scale from zero, add Cluster Autoscaler's tags.");
  if (group.data.type === "selfManaged" && input.at("iam", "withAddonPolicies", "autoScaler").value === true) {
    group.set(["tags", "k8s.io/cluster-autoscaler/enabled"], "true");
    group.set(["tags", `k8s.io/cluster-autoscaler/${cluster}`], "owned");
  }
}

function importSecurity(input: Input, group: Draft): void {
  const groups = input.at("securityGroups");
  for (const id of groups.at("attachIDs").items()) group.add("securityGroups", id.text(), id);
  for (const key of ["withShared", "withLocal"]) {
    if (groups.at(key).flag() === false) groups.at(key).changed("Nodes always have the cluster's security group.");
  }
  if (input.at("disableIMDSv1").flag() === false) input.at("disableIMDSv1").unsupported("IMDSv2 is always required.");
  if (!input.at("disablePodIMDS").flag() && !group.data.launchTemplate) {
    group.set("metadataHopLimit", 2, "as with eksctl, pods can use the node's role");
  }
}
