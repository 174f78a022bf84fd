import type { Nodegroup } from "@aws-sdk/client-eks";
import { pick } from "es-toolkit/object/pick";
import { LAUNCH_TEMPLATE_KEYS } from "../../../config/adopted-templates";
import { nodeGroups } from "../../../config/node-group-schema";
import { formatKeyPath } from "../../../data/values";
import { parseWithSchema } from "../../../diagnostics/schema-problems";
import { formatList } from "../../../diagnostics/wording";
import { amiTypeOf, NODE_GROUP_LABELS, osOfAmiType, TAINT_EFFECTS } from "../../../eks/node-groups";
import { amiHardwareOf } from "../../../eks/resolve-node-group";
import { type YamlMapping, OutputDraft } from "../output-draft";
import { omitUndefined, undefinedIfEmpty } from "../omit-empty";
import { type ClusterImportContext, copyTags, NOT_ADOPTED_NOTE, markSetByAws } from "./context";
import { nameInArn, type ImportSnapshot, type LaunchTemplateFacts } from "./cluster-resources";
import { convertLaunchTemplate } from "./launch-template";
import { adoptRole, describeOtherInstanceProfiles, describeClustersSharingRole } from "./roles";
import { plainNameOf } from "./terraform-names";

const MAPPED_FIELDS = [
  "nodegroupName",
  "version",
  "capacityType",
  "scalingConfig",
  "instanceTypes",
  "subnets",
  "remoteAccess",
  "amiType",
  "nodeRole",
  "labels",
  "taints",
  "diskSize",
  "launchTemplate",
  "updateConfig",
  "nodeRepairConfig",
];

/**
 * Imports the managed node groups. A group is adopted exactly as it is, or not at all, because nearly any difference
 * would replace or roll its nodes.
 */
export function importNodeGroups(context: ClusterImportContext): void {
  const { snapshot, inputRoot, config, warnings } = context;
  const candidates = Object.entries(snapshot.resources.nodeGroups).map(([name, group]) => {
    const settings = nodeGroupSettingsOf(group, snapshot, snapshot.templates[name]);
    return { name, group, settings, obstacle: adoptionBlockerOf(name, group, settings, snapshot) };
  });

  for (const { name, group, settings, obstacle } of candidates) {
    const input = inputRoot.at("nodeGroups", name);
    if (obstacle) {
      input.markUnsupported(`${obstacle} ${NOT_ADOPTED_NOTE}`);
      inputRoot.at("roles", nameInArn(group.nodeRole)).markMappedByDefault();
      continue;
    }
    markSetByAws(input, "nodegroupArn", "resources", "releaseVersion");
    input.markMappedAt(MAPPED_FIELDS);
    const key = plainNameOf(name, Object.keys(snapshot.resources.nodeGroups));
    const draft = new OutputDraft(nodeGroups.valueType, withTemplateSettings(context, key, { name, group }, settings));
    if (group.amiType !== "CUSTOM" && group.version !== snapshot.resources.cluster.version) {
      draft.set("version", group.version, "Behind the cluster. Removing this rolls the nodes.");
    }
    copyTags(draft, input.at("tags"));

    // An adopted role is deleted with its last node group, so a role that anything else needs is only referenced.
    const unadoptedGroupsWithRole = candidates.filter(
      (other) => other.obstacle && other.group.nodeRole === group.nodeRole,
    );
    const otherRoleUsers =
      describeClustersSharingRole(context, group.nodeRole) ||
      describeOtherInstanceProfiles(context, group.nodeRole) ||
      unadoptedGroupsWithRole.map((other) => other.name).join(", ");
    if (otherRoleUsers) {
      draft.set("roleArn", group.nodeRole, `Not adopted: it may also serve ${otherRoleUsers}.`);
      const note = `It may also serve ${otherRoleUsers}, so it is referred to by roleArn and never changed or deleted.`;
      inputRoot.at("roles", nameInArn(group.nodeRole)).markChanged(note);
    } else draft.set("roleName", adoptRole(context, group.nodeRole));

    config.include(["nodeGroups", key], draft);
    config.set(["adopted", "nodeGroups", key], name);
  }
  if (config.data.nodeGroups) {
    warnings.push(
      `The first deploy adds ekstack's tags and the label ${NODE_GROUP_LABELS.key} to each group, in place.`,
    );
  }
}

/**
 * Replaces the reference to the group's launch template with the template's settings, if the config can express them
 * all. The group keeps that template until one of them is edited.
 */
function withTemplateSettings(
  { snapshot, inputRoot, config }: ClusterImportContext,
  key: string,
  { name, group }: { name: string; group: Nodegroup },
  settings: YamlMapping,
): YamlMapping {
  const template = snapshot.templates[name]?.running;
  if (!template) return settings;
  const input = inputRoot.at("nodeGroups", name, "launchTemplate");
  const clusterGroupId = snapshot.resources.cluster.resourcesVpcConfig?.clusterSecurityGroupId ?? "";
  const converted = convertLaunchTemplate(template, osOfAmiType(group.amiType), clusterGroupId);
  const { launchTemplate, ...otherSettings } = settings;
  const allSettings = { ...otherSettings, ...converted.settings };
  const { problems } = parseWithSchema(nodeGroups, { [key]: allSettings });
  const unconverted = [...converted.unconverted, ...problems.map(({ path }) => formatKeyPath(path.slice(1)))];
  if (unconverted.length) {
    input.markChanged(
      `The config refers to the template by its id, because it cannot express its ${formatList(unconverted, "and")}. Removing \`launchTemplate\` drops all of the template's settings.`,
    );
    return settings;
  }
  const templateSettings = structuredClone(pick(allSettings, LAUNCH_TEMPLATE_KEYS));
  config.set(["adopted", "launchTemplates", key], { ...(launchTemplate as object), settings: templateSettings });
  if (converted.differences.length) {
    input.markChanged(
      `Its settings are keys of the group. Editing one replaces the nodes, and the new ones have ${formatList(converted.differences, "and")}.`,
    );
  }
  return allSettings;
}

function nodeGroupSettingsOf(group: Nodegroup, snapshot: ImportSnapshot, template?: LaunchTemplateFacts): YamlMapping {
  const { scalingConfig: size, remoteAccess: ssh, updateConfig: update, launchTemplate, amiType = "" } = group;
  const templateInstanceType = template?.running.data.InstanceType;
  const instanceTypes = templateInstanceType
    ? [templateInstanceType]
    : (undefinedIfEmpty(group.instanceTypes ?? []) ?? ["t3.medium"]);
  const os = osOfAmiType(amiType);
  const isAmiTypeImplied =
    amiType === "CUSTOM" || amiType === amiTypeOf({ os, ...amiHardwareOf(instanceTypes[0] ?? "") });
  const labels = Object.entries(group.labels ?? {}).filter(([key]) => key !== NODE_GROUP_LABELS.key);
  const taints = (group.taints ?? []).map(({ key, value, effect }) => ({
    key,
    ...(value && { value }),
    effect: Object.entries(TAINT_EFFECTS).find(([, eksEffect]) => eksEffect === effect)?.[0],
  }));
  const { maxUnavailable, maxUnavailablePercentage, updateStrategy } = update ?? {};
  const { enabled: isRepairEnabled, ...repairSettings } = group.nodeRepairConfig ?? {};
  const settings = {
    instanceTypes,
    capacityType: { SPOT: "spot", CAPACITY_BLOCK: "capacityBlock", ON_DEMAND: undefined }[
      group.capacityType ?? "ON_DEMAND"
    ],
    size: { min: size?.minSize, desired: size?.desiredSize, max: size?.maxSize },
    os: os === "al2023" ? undefined : os,
    amiType: isAmiTypeImplied ? undefined : amiType,
    subnets: snapshot.subnets.map(({ id }) => id).filter((id) => group.subnets?.includes(id)),
    launchTemplate: launchTemplate ? { id: launchTemplate.id, version: Number(launchTemplate.version) } : false,
    disk: launchTemplate ? undefined : { sizeGiB: group.diskSize },
    labels: omitUndefined(Object.fromEntries(labels)),
    taints: undefinedIfEmpty(taints),
    ssh:
      ssh?.ec2SshKey &&
      omitUndefined({ keyName: ssh.ec2SshKey, securityGroups: undefinedIfEmpty(ssh.sourceSecurityGroups ?? []) }),
    update: omitUndefined({
      maxUnavailable: maxUnavailable === 1 ? undefined : maxUnavailable,
      maxUnavailablePercentage,
      updateStrategy: updateStrategy === "DEFAULT" ? undefined : updateStrategy,
    }),
    nodeRepair: isRepairEnabled ? (omitUndefined(repairSettings) ?? true) : undefined,
  };
  return omitUndefined(settings) ?? {};
}

function adoptionBlockerOf(
  name: string,
  group: Nodegroup,
  settings: YamlMapping,
  { resources, templates }: ImportSnapshot,
): string | undefined {
  const template = templates[name];
  if (group.status !== "ACTIVE" && group.status !== "DEGRADED")
    return `It is ${group.status}: import again once it is ACTIVE.`;
  if (!resources.roles[nameInArn(group.nodeRole)]) return "Its role no longer exists.";
  if ([resources.cluster.roleArn, resources.cluster.computeConfig?.nodeRoleArn].includes(group.nodeRole)) {
    return "It shares its role with the control plane or with Auto Mode.";
  }
  if (group.launchTemplate && !template) return "Its launch template no longer exists.";
  if (template) {
    const running = template.running.data;
    const latest = template.latest.data;
    if (!running.InstanceType !== !latest.InstanceType || !running.ImageId !== !latest.ImageId) {
      return "The newest version of its launch template adds or drops the instance type or the image, which would replace the group. Create a new version like the one that it runs, and import again.";
    }
  }
  const [problem] = parseWithSchema(nodeGroups, { [name]: settings }).problems;
  return problem && `The config cannot express it: ${problem.message}`;
}
