// An adopted node group keeps its launch template until one of the settings that were read from it is edited.
import { isDeepStrictEqual } from "node:util";
import { mapValues } from "es-toolkit/object/mapValues";
import { omit } from "es-toolkit/object/omit";
import type { NodeGroupOptions } from "../eks/node-group-options";
import { resolveNodeGroups } from "../eks/resolve-node-group";
import { adoptedEntryOf } from "./adopted";
import { hasPodSubnets } from "./network";
import type { Config } from "./resolve";

/** The keys of a node group that are written into a launch template, or that its content depends on. */
export const LAUNCH_TEMPLATE_KEYS = [
  ...(["type", "instanceTypes", "capacityType", "os", "ami", "amiType", "disk", "maxPods", "kubelet"] as const),
  ...(["userData", "bootstrapCommand", "securityGroups", "clusterSecurityGroup", "metadataHopLimit", "ssh"] as const),
  ...(["efa", "placementGroup", "capacityReservation", "localNvme", "launchTemplate"] as const),
];

/** Returns the config's node groups, each with its adopted launch template if that still matches its settings. */
export function nodeGroupsWithAdoptedTemplates(config: Config): Record<string, NodeGroupOptions> {
  return mapValues(config.nodeGroups, (group, key): NodeGroupOptions => {
    const template = adoptedEntryOf(config, "launchTemplates", key);
    if (!template || hasPodSubnets(config)) return group;
    const asImported = { ...omit(group, LAUNCH_TEMPLATE_KEYS), ...template.settings };
    const [current, imported] = resolveNodeGroups({ current: group, imported: asImported }, config);
    const isUnchanged = LAUNCH_TEMPLATE_KEYS.every((setting) =>
      isDeepStrictEqual(current?.[setting], imported?.[setting]),
    );
    return isUnchanged ? { ...group, launchTemplate: { id: template.id, version: template.version } } : group;
  });
}
