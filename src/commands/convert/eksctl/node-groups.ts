import { nodeGroups } from "../../../config/node-group-schema";
import { valueAt } from "../../../data/values";
import { OutputDraft } from "../output-draft";
import type { InputValue } from "../input-value";
import { omitUndefined, undefinedIfEmpty } from "../omit-empty";
import { type EksctlImportContext, setEksctlDefault } from "./context";
import { importInstances } from "./instances";
import { readZonesInRegion } from "./network";
import { importNodeImage } from "./node-image";
import { importNodeRole } from "./permissions";
import { importSsh } from "./ssh";

const UNSUPPORTED_KEY_NOTES = {
  additionalVolumes: "A node has one disk.",
  localZones: "ekstack creates no subnets in Local Zones. The group is kept, in the region's own zones.",
  outpostARN: "ekstack has no Outposts.",
  enableDetailedMonitoring: "ekstack does not turn on detailed monitoring.",
  enclaveEnabled: "ekstack has no Nitro Enclaves.",
  targetGroupARNs: "ekstack attaches no group to a load balancer. Use a TargetGroupBinding.",
  classicLoadBalancerNames: "ekstack attaches no group to a load balancer.",
};

export function importNodeGroups(context: EksctlImportContext): void {
  const { root, config, warnings } = context;
  const listed = [...root.at("managedNodeGroups").items(), ...root.at("nodeGroups").items()];
  for (const input of listed) {
    if (input.entries().length) {
      config.include(["nodeGroups", chooseNodeGroupKey(input.at("name"), context)], importNodeGroup(input, context));
      warnings.add(
        "Nodes get the label ekstack/node-group, not eksctl's alpha.eksctl.io/nodegroup-name, and EKS's name for a group gets a suffix. Check what selects on those.",
      );
    }
  }
}

function chooseNodeGroupKey(name: InputValue, { config }: EksctlImportContext): string {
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

function importNodeGroup(input: InputValue, context: EksctlImportContext): OutputDraft {
  const group = new OutputDraft(nodeGroups.valueType);
  const isManaged = input.path[0] === "managedNodeGroups";
  if (!isManaged) group.set("type", "selfManaged");
  for (const [key, note] of Object.entries(UNSUPPORTED_KEY_NOTES)) input.at(key).unsupportedIfUsed(note);

  const template = input.at("launchTemplate");
  if (isManaged && template.isSet) {
    const version = template.at("version").text();
    const own = { id: template.at("id").text(), version: version === undefined ? undefined : Number(version) };
    if (group.setIfValid("launchTemplate", own, template.at("id"))) template.at("version").mapped();
    else template.unsupported("A launch template needs a real id, and the number of its version.");
  }
  importInstances(input, group, context);
  importSubnets(input, group, context);
  importNodeImage(input, group, context);
  importDisk(input, group, context);
  importLabels(input.at("labels"), group);
  importTaints(input.at("taints"), group);
  importTags(input, group, context);
  importSecurityGroupsAndImds(input, group);
  importSsh(input, group, context);

  const update = input.at("updateConfig");
  if (isManaged) {
    for (const key of ["maxUnavailable", "maxUnavailablePercentage"]) group.copy(["update", key], update.at(key));
    importNodeRepair(input.at("nodeRepairConfig"), group);
  } else update.unsupportedIfUsed("A deploy replaces a self-managed group whole, and drains one node at a time.");
  importNodeRole(input, group, context);
  return group;
}

/** Maps the repair actions in eksctl's own example, which EKS refuses, to the names that EKS accepts. */
const REPAIR_ACTIONS: Record<string, string | undefined> = { Terminate: "Replace", Restart: "Reboot" };

function importNodeRepair(input: InputValue, group: OutputDraft): void {
  const isOn = input.at("enabled").flag();
  const limits = isOn ? input.entries().filter(({ key }) => key.startsWith("max")) : [];
  for (const limit of limits) group.copy(["nodeRepair", limit.key], limit);
  for (const override of isOn ? input.at("nodeRepairConfigOverrides").items() : []) {
    const action = override.at("repairAction");
    const renamed = REPAIR_ACTIONS[action.text() ?? ""];
    if (renamed) action.changed(`EKS calls it ${renamed}.`);
    const settings = { ...(override.value as object), repairAction: renamed ?? action.text() };
    group.appendIfValid("nodeRepair.nodeRepairConfigOverrides", settings, override);
  }
  group.set("nodeRepair", group.data.nodeRepair ?? isOn);
}

function importSubnets(input: InputValue, group: OutputDraft, context: EksctlImportContext): void {
  const { subnets, existingCluster, config, warnings } = context;
  const privacy = input.at("privateNetworking");
  const named = input.at("subnets");
  const listedZones = input.at("availabilityZones");
  const tier = privacy.flag() ? "private" : "public";
  const isNewVpc = !existingCluster && valueAt(config.data, ["network", "vpcId"]) === undefined;
  const ofTier = subnets.filter((subnet) => subnet.tier === tier && subnet.id);
  const zones = readZonesInRegion(listedZones, context);
  const inZones = ofTier.flatMap(({ id = "", zone = "" }) => (!zones || zones.includes(zone) ? id : []));
  const ids = undefinedIfEmpty(named.texts().map((name) => subnets.find(({ alias }) => alias === name)?.id ?? name));

  if (ids && isNewVpc) named.unsupported("ekstack creates this VPC, so none of its subnets has a name or an id yet.");
  if (!ids || isNewVpc || !group.setIfValid("subnets", ids, named)) {
    if (existingCluster && inZones.length) group.set("subnets", inZones);
    else if (isNewVpc || existingCluster || ofTier.length) setEksctlDefault(group, "subnets", tier, privacy);
    else warnings.add(`The file lists no ${tier} subnets, so groups that would use them use the others.`);
  }
  for (const { id, input: subnet } of existingCluster ? subnets : []) {
    if (id && group.list("subnets").includes(id)) subnet.at("id").mapped("the subnets of a group");
  }
  if (Array.isArray(group.data.subnets)) listedZones.changed("The group's subnets decide its zones.");
  else group.setIfValid("zones", zones, listedZones);
}

function importDisk(input: InputValue, group: OutputDraft, { partition, region }: EksctlImportContext): void {
  const keys = { sizeGiB: "volumeSize", type: "volumeType", iops: "volumeIOPS", throughput: "volumeThroughput" };
  for (const [ours, theirs] of Object.entries(keys)) group.copy(["disk", ours], input.at(theirs));
  const key = input.at("volumeKmsKeyID");
  if (!/^(mrk-)?[\da-f-]{32,36}$/.test(key.text() ?? "")) group.setIfValid("disk.kmsKeyArn", key.text(), key);
  else group.set("disk.kmsKeyArn", `arn:${partition}:kms:${region}:\${account_id}:key/${key.mapped().text()}`);
  const { type, iops } = (group.data.disk ?? {}) as { type?: string; iops?: number };
  if (type?.startsWith("io") && !iops) setEksctlDefault(group, "disk.iops", 100);
  if (input.at("volumeEncrypted").flag() === false) input.at("volumeEncrypted").changed("Disks are always encrypted.");
  const device = { bottlerocket: "/dev/xvdb", windows: "/dev/sda1" }[String(group.data.os)] ?? "/dev/xvda";
  if (input.at("volumeName").value === device) input.at("volumeName").mapped();
  else input.at("volumeName").unsupportedIfUsed(`The disk is ${device}.`);
  const optimized = input.at("ebsOptimized");
  if (optimized.flag() !== undefined)
    optimized.changed("The instance type decides. Current ones are all EBS-optimized.");
}

function importLabels(labels: InputValue, group: OutputDraft): void {
  const isReserved = ({ key }: InputValue): boolean =>
    /(^|\.)(kubernetes\.io|k8s\.io|eks\.amazonaws\.com)\//.test(key) &&
    !/(^|\.)(node|kubelet)\.kubernetes\.io\//.test(key);
  for (const label of labels.entries().filter(isReserved))
    label.unsupported("A node may not give itself a label with this prefix.");
  const allowed = labels.entries().filter((label) => !isReserved(label));
  group.copyStringEntries("labels", allowed);
}

function importTaints(taints: InputValue, group: OutputDraft): void {
  if (!Array.isArray(taints.value)) {
    // eksctl's older form of taints is a mapping of `key: value:effect`.
    for (const entry of taints.entries()) {
      const [, value, effect] = /^(?:(.*):)?(.*)$/s.exec(entry.text() ?? "") ?? [];
      group.appendIfValid("taints", omitUndefined({ key: entry.key, value: value || undefined, effect }), entry);
    }
    return;
  }
  for (const taint of taints.items()) group.appendIfValid("taints", taint.textMapping(), taint);
}

function importTags(input: InputValue, group: OutputDraft, { name: cluster }: EksctlImportContext): void {
  group.copyStringEntries("tags", input.at("tags").entries());
  const prefix = input.at("instancePrefix");
  const name = input.at("instanceName");
  if (prefix.text() ?? name.text()) {
    const parts = [prefix.text(), name.text() ?? `${cluster}-${input.at("name").text()}-Node`];
    const given = [prefix, name].filter((part) => part.text());
    for (const part of given)
      group.setIfValid("tags.Name", parts.filter(Boolean).join("-"), part.mapped("the Name tag"));
  }
  const propagate = input.at("propagateASGTags");
  propagate.unsupportedIfUsed(
    "Labels and taints are not copied to tags. To scale from zero, add Cluster Autoscaler's tags.",
  );
  if (group.data.type === "selfManaged" && input.at("iam", "withAddonPolicies", "autoScaler").value === true) {
    group.set(["tags", "k8s.io/cluster-autoscaler/enabled"], "true");
    group.set(["tags", `k8s.io/cluster-autoscaler/${cluster}`], "owned");
  }
}

function importSecurityGroupsAndImds(input: InputValue, group: OutputDraft): void {
  const groups = input.at("securityGroups");
  for (const id of groups.at("attachIDs").items()) group.appendIfValid("securityGroups", id.text(), id);
  for (const key of ["withShared", "withLocal"]) {
    if (groups.at(key).flag() === false) groups.at(key).changed("Nodes always have the cluster's security group.");
  }
  if (input.at("disableIMDSv1").flag() === false) input.at("disableIMDSv1").unsupported("IMDSv2 is always required.");
  if (!input.at("disablePodIMDS").flag() && !group.data.launchTemplate) {
    group.set("metadataHopLimit", 2, "as with eksctl, pods can use the node's role");
  }
}
