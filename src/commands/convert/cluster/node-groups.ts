import type { Nodegroup } from "@aws-sdk/client-eks";
import { nodeGroups } from "../../../config/node-group-schema";
import { parseWith } from "../../../diagnostics/schema-problems";
import { amiTypeOf, GROUP_LABELS, osOfAmiType, TAINT_EFFECTS } from "../../../eks/node-groups";
import { hardwareOf } from "../../../eks/resolve-group";
import { type Data, Draft } from "../draft";
import { compact, nonEmpty } from "../omit-empty";
import { type Context, copyTags, LEFT_OUT, setByAws, stays } from "./context";
import { nameInArn, type Survey, type TemplateFacts } from "./found";
import { adoptRole, otherProfilesOf, sharersOf } from "./roles";

const CARRIED = [
  ...["nodegroupName", "version", "capacityType", "scalingConfig", "instanceTypes", "subnets", "remoteAccess"],
  ...["amiType", "nodeRole", "labels", "taints", "diskSize", "launchTemplate"],
  ...["updateConfig.maxUnavailable", "updateConfig.maxUnavailablePercentage", "nodeRepairConfig"],
];

/**
 * Imports the managed node groups. A group is adopted exactly as it is, or not at all, because nearly any difference
 * would replace or roll its nodes.
 */
export function importGroups(context: Context): void {
  const { survey, root, config, warnings } = context;
  const judged = Object.entries(survey.found.nodeGroups).map(([name, group]) => {
    const settings = settingsOf(group, survey, survey.templates[name]);
    return { name, group, settings, obstacle: obstacleTo(name, group, settings, survey) };
  });

  for (const { name, group, settings, obstacle } of judged) {
    const input = root.at("nodeGroups", name);
    if (obstacle) {
      input.unsupported(`${obstacle} ${LEFT_OUT}`);
      root.at("roles", nameInArn(group.nodeRole)).carried();
      continue;
    }
    setByAws(input, "nodegroupArn", "resources", "releaseVersion");
    input.mappedAt(CARRIED);
    stays(input.at("updateConfig"), "updateStrategy");
    const draft = new Draft(nodeGroups.valueType, settings);
    if (group.amiType !== "CUSTOM" && group.version !== survey.found.cluster.version) {
      draft.set("version", group.version, "Behind the cluster. Removing this rolls the nodes.");
    }
    copyTags(draft, input.at("tags"));

    // An adopted role is deleted with its last node group, so a role that anything else needs is only referenced.
    const others = judged.filter((other) => other.obstacle && other.group.nodeRole === group.nodeRole);
    const sharers =
      sharersOf(context, group.nodeRole) ||
      otherProfilesOf(context, group.nodeRole) ||
      others.map((other) => other.name).join(", ");
    if (sharers) {
      draft.set("roleArn", group.nodeRole, `Not adopted: it may also serve ${sharers}.`);
      const note = `It may also serve ${sharers}, so it is referred to by roleArn and never changed or deleted.`;
      root.at("roles", nameInArn(group.nodeRole)).changed(note);
    } else draft.set("roleName", adoptRole(context, group.nodeRole));

    config.include(["nodeGroups", name], draft);
    config.set(["adopted", "nodeGroups", name], name);
  }
  if (config.data.nodeGroups) {
    warnings.push(`The first deploy adds ekstack's tags and the label ${GROUP_LABELS.key} to each group, in place.`);
  }
}

function settingsOf(group: Nodegroup, survey: Survey, template?: TemplateFacts): Data {
  const { scalingConfig: size, remoteAccess: ssh, updateConfig: update, launchTemplate, amiType = "" } = group;
  const inTemplate = template?.running.instanceType;
  const instanceTypes = inTemplate ? [inTemplate] : (nonEmpty(group.instanceTypes ?? []) ?? ["t3.medium"]);
  const os = osOfAmiType(amiType);
  const isDerived = amiType === "CUSTOM" || amiType === amiTypeOf({ os, ...hardwareOf(instanceTypes[0] ?? "") });
  const labels = Object.entries(group.labels ?? {}).filter(([key]) => key !== GROUP_LABELS.key);
  const taints = (group.taints ?? []).map(({ key, value, effect }) => ({
    key,
    ...(value && { value }),
    effect: Object.entries(TAINT_EFFECTS).find(([, inEks]) => inEks === effect)?.[0],
  }));
  const { maxUnavailable, maxUnavailablePercentage } = update ?? {};
  const { enabled: isRepaired, ...repair } = group.nodeRepairConfig ?? {};
  const settings = {
    instanceTypes,
    capacityType: { SPOT: "spot", CAPACITY_BLOCK: "capacityBlock", ON_DEMAND: undefined }[
      group.capacityType ?? "ON_DEMAND"
    ],
    size: { min: size?.minSize, desired: size?.desiredSize, max: size?.maxSize },
    os: os === "al2023" ? undefined : os,
    amiType: isDerived ? undefined : amiType,
    subnets: survey.subnets.map(({ id }) => id).filter((id) => group.subnets?.includes(id)),
    launchTemplate: launchTemplate ? { id: launchTemplate.id, version: Number(launchTemplate.version) } : false,
    disk: launchTemplate ? undefined : { sizeGiB: group.diskSize },
    labels: compact(Object.fromEntries(labels)),
    taints: nonEmpty(taints),
    ssh:
      ssh?.ec2SshKey && compact({ keyName: ssh.ec2SshKey, securityGroups: nonEmpty(ssh.sourceSecurityGroups ?? []) }),
    update: compact({ maxUnavailable: maxUnavailable === 1 ? undefined : maxUnavailable, maxUnavailablePercentage }),
    nodeRepair: isRepaired ? (compact(repair) ?? true) : undefined,
  };
  return compact(settings) ?? {};
}

function obstacleTo(name: string, group: Nodegroup, settings: Data, { found, templates }: Survey): string | undefined {
  const template = templates[name];
  if (group.status !== "ACTIVE" && group.status !== "DEGRADED")
    return `It is ${group.status}: import again once it is ACTIVE.`;
  if (!found.roles[nameInArn(group.nodeRole)]) return "Its role no longer exists.";
  if ([found.cluster.roleArn, found.cluster.computeConfig?.nodeRoleArn].includes(group.nodeRole)) {
    return "It shares its role with the control plane or with Auto Mode.";
  }
  if (group.launchTemplate && !template) return "Its launch template no longer exists.";
  if (template) {
    const { running, latest } = template;
    if (!running.instanceType !== !latest.instanceType || running.hasImage !== latest.hasImage) {
      return "The newest version of its launch template adds or drops the instance type or the image, which would replace the group. Create a new version like the one that it runs, and import again.";
    }
  }
  const [problem] = parseWith(nodeGroups, { [name]: settings }).problems;
  return problem && `The config cannot express it: ${problem.message}`;
}
