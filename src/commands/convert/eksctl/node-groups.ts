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
  const { inputRoot, config, warnings } = context;
  const groupInputs = [...inputRoot.at("managedNodeGroups").items(), ...inputRoot.at("nodeGroups").items()];
  for (const input of groupInputs) {
    if (input.entries().length) {
      config.include(["nodeGroups", chooseNodeGroupKey(input.at("name"), context)], importNodeGroup(input, context));
      warnings.add(
        "Nodes get the label ekstack/node-group, not eksctl's alpha.eksctl.io/nodegroup-name, and EKS's name for a group gets a suffix. Check what selects on those.",
      );
    }
  }
}

function chooseNodeGroupKey(name: InputValue, { config }: EksctlImportContext): string {
  const originalName = name.text();
  const sanitizedName =
    originalName
      ?.replace(/[^\w-]+/g, "-")
      .slice(0, 63)
      .replace(/^[_-]+|[_-]+$/g, "") || "nodes";
  let key = sanitizedName;
  for (let n = 2; valueAt(config.data, ["nodeGroups", key]); n++) key = `${sanitizedName.slice(0, 58)}-${n}`;
  if (key === originalName) name.markMapped();
  else name.markChanged(`The group is named ${key}: a name is unique, and has only letters, digits, - and _.`);
  return key;
}

function importNodeGroup(input: InputValue, context: EksctlImportContext): OutputDraft {
  const group = new OutputDraft(nodeGroups.valueType);
  const isManaged = input.path[0] === "managedNodeGroups";
  if (!isManaged) group.set("type", "selfManaged");
  for (const [key, note] of Object.entries(UNSUPPORTED_KEY_NOTES)) input.at(key).markUnsupportedIfUsed(note);

  const template = input.at("launchTemplate");
  if (isManaged && template.isSet) {
    const version = template.at("version").text();
    const launchTemplate = {
      id: template.at("id").text(),
      version: version === undefined ? undefined : Number(version),
    };
    if (group.setIfValid("launchTemplate", launchTemplate, template.at("id"))) template.at("version").markMapped();
    else template.markUnsupported("A launch template needs a real id, and the number of its version.");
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
  } else update.markUnsupportedIfUsed("A deploy replaces a self-managed group whole, and drains one node at a time.");
  importNodeRole(input, group, context);
  return group;
}

/** Maps the repair actions in eksctl's own example, which EKS refuses, to the names that EKS accepts. */
const REPAIR_ACTIONS: Record<string, string | undefined> = { Terminate: "Replace", Restart: "Reboot" };

function importNodeRepair(input: InputValue, group: OutputDraft): void {
  const isEnabled = input.at("enabled").flag();
  const limits = isEnabled ? input.entries().filter(({ key }) => key.startsWith("max")) : [];
  for (const limit of limits) group.copy(["nodeRepair", limit.key], limit);
  for (const override of isEnabled ? input.at("nodeRepairConfigOverrides").items() : []) {
    const action = override.at("repairAction");
    const eksAction = REPAIR_ACTIONS[action.text() ?? ""];
    if (eksAction) action.markChanged(`EKS calls it ${eksAction}.`);
    const settings = { ...(override.value as object), repairAction: eksAction ?? action.text() };
    group.appendIfValid("nodeRepair.nodeRepairConfigOverrides", settings, override);
  }
  group.set("nodeRepair", group.data.nodeRepair ?? isEnabled);
}

function importSubnets(input: InputValue, group: OutputDraft, context: EksctlImportContext): void {
  const { subnets, existingCluster, config, warnings } = context;
  const privateNetworking = input.at("privateNetworking");
  const subnetsInput = input.at("subnets");
  const zonesInput = input.at("availabilityZones");
  const tier = privateNetworking.flag() ? "private" : "public";
  const isNewVpc = !existingCluster && valueAt(config.data, ["network", "vpcId"]) === undefined;
  const tierSubnets = subnets.filter((subnet) => subnet.tier === tier && subnet.id);
  const zones = readZonesInRegion(zonesInput, context);
  const subnetIdsInZones = tierSubnets.flatMap(({ id = "", zone = "" }) => (!zones || zones.includes(zone) ? id : []));
  const ids = undefinedIfEmpty(
    subnetsInput.texts().map((name) => subnets.find(({ alias }) => alias === name)?.id ?? name),
  );

  if (ids && isNewVpc)
    subnetsInput.markUnsupported("ekstack creates this VPC, so none of its subnets has a name or an id yet.");
  if (!ids || isNewVpc || !group.setIfValid("subnets", ids, subnetsInput)) {
    if (existingCluster && subnetIdsInZones.length) group.set("subnets", subnetIdsInZones);
    else if (isNewVpc || existingCluster || tierSubnets.length)
      setEksctlDefault(group, "subnets", tier, privateNetworking);
    else warnings.add(`The file lists no ${tier} subnets, so groups that would use them use the others.`);
  }
  for (const { id, input: subnet } of existingCluster ? subnets : []) {
    if (id && group.list("subnets").includes(id)) subnet.at("id").markMapped("the subnets of a group");
  }
  if (Array.isArray(group.data.subnets)) zonesInput.markChanged("The group's subnets decide its zones.");
  else group.setIfValid("zones", zones, zonesInput);
}

function importDisk(input: InputValue, group: OutputDraft, { partition, region }: EksctlImportContext): void {
  const eksctlKeys = { sizeGiB: "volumeSize", type: "volumeType", iops: "volumeIOPS", throughput: "volumeThroughput" };
  for (const [configKey, eksctlKey] of Object.entries(eksctlKeys)) group.copy(["disk", configKey], input.at(eksctlKey));
  const kmsKey = input.at("volumeKmsKeyID");
  if (!/^(mrk-)?[\da-f-]{32,36}$/.test(kmsKey.text() ?? "")) group.setIfValid("disk.kmsKeyArn", kmsKey.text(), kmsKey);
  else group.set("disk.kmsKeyArn", `arn:${partition}:kms:${region}:\${account_id}:key/${kmsKey.markMapped().text()}`);
  const { type, iops } = (group.data.disk ?? {}) as { type?: string; iops?: number };
  if (type?.startsWith("io") && !iops) setEksctlDefault(group, "disk.iops", 100);
  if (input.at("volumeEncrypted").flag() === false)
    input.at("volumeEncrypted").markChanged("Disks are always encrypted.");
  const device = { bottlerocket: "/dev/xvdb", windows: "/dev/sda1" }[String(group.data.os)] ?? "/dev/xvda";
  if (input.at("volumeName").value === device) input.at("volumeName").markMapped();
  else input.at("volumeName").markUnsupportedIfUsed(`The disk is ${device}.`);
  const ebsOptimized = input.at("ebsOptimized");
  if (ebsOptimized.flag() !== undefined)
    ebsOptimized.markChanged("The instance type decides. Current ones are all EBS-optimized.");
}

function importLabels(labels: InputValue, group: OutputDraft): void {
  const isReserved = ({ key }: InputValue): boolean =>
    /(^|\.)(kubernetes\.io|k8s\.io|eks\.amazonaws\.com)\//.test(key) &&
    !/(^|\.)(node|kubelet)\.kubernetes\.io\//.test(key);
  for (const label of labels.entries().filter(isReserved))
    label.markUnsupported("A node may not give itself a label with this prefix.");
  const allowedLabels = labels.entries().filter((label) => !isReserved(label));
  group.copyStringEntries("labels", allowedLabels);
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

function importTags(input: InputValue, group: OutputDraft, { name: clusterName }: EksctlImportContext): void {
  group.copyStringEntries("tags", input.at("tags").entries());
  const prefix = input.at("instancePrefix");
  const name = input.at("instanceName");
  if (prefix.text() ?? name.text()) {
    const parts = [prefix.text(), name.text() ?? `${clusterName}-${input.at("name").text()}-Node`];
    const nameInputs = [prefix, name].filter((part) => part.text());
    for (const part of nameInputs)
      group.setIfValid("tags.Name", parts.filter(Boolean).join("-"), part.markMapped("the Name tag"));
  }
  const propagateTags = input.at("propagateASGTags");
  propagateTags.markUnsupportedIfUsed(
    "Labels and taints are not copied to tags. To scale from zero, add Cluster Autoscaler's tags.",
  );
  if (group.data.type === "selfManaged" && input.at("iam", "withAddonPolicies", "autoScaler").value === true) {
    group.set(["tags", "k8s.io/cluster-autoscaler/enabled"], "true");
    group.set(["tags", `k8s.io/cluster-autoscaler/${clusterName}`], "owned");
  }
}

function importSecurityGroupsAndImds(input: InputValue, group: OutputDraft): void {
  const securityGroups = input.at("securityGroups");
  for (const id of securityGroups.at("attachIDs").items()) group.appendIfValid("securityGroups", id.text(), id);
  for (const key of ["withShared", "withLocal"]) {
    if (securityGroups.at(key).flag() === false)
      securityGroups.at(key).markChanged("The nodes have the cluster security group instead.");
  }
  if (input.at("disableIMDSv1").flag() === false)
    input.at("disableIMDSv1").markUnsupported("IMDSv2 is always required.");
  if (!input.at("disablePodIMDS").flag() && !group.data.launchTemplate) {
    group.set("metadataHopLimit", 2, "as with eksctl, pods can use the node's role");
  }
}
