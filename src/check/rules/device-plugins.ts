import { nodeGroupsOf } from "../../config/node-groups";
import type { Config } from "../../config/resolve";
import type { KeyPath } from "../../data/values";
import { AUTO_MODE_DEVICE_RESOURCES, DEVICE_PLUGINS, type DevicePlugin, EFA_RESOURCE } from "../../eks/device-plugins";
import { findInstanceType } from "../../eks/instance-types";
import { objectTitleOf } from "../../eks/kubernetes/object";
import { type Toleration, untoleratedTaints } from "../../eks/kubernetes/requirements";
import { estimateNodeResources } from "../../eks/node-resources";
import type { NodeGroup } from "../../eks/resolve-node-group";
import { builtInDevices } from "../../fit/configured-groups";
import { arrayField, recordField } from "../../fit/objects";
import { workloadOf } from "../../fit/workloads";
import type { Manifest } from "../../manifests/manifest";
import { configRule, type Violation, type Rule } from "../rule";

/** Returns one resource name for each device plugin that the group's nodes need. */
function deviceResourcesOf(group: NodeGroup): string[] {
  const type = findInstanceType(group.instanceTypes[0] ?? "");
  const { capacity = {} } = type ? estimateNodeResources(type, { efaInterfaces: Number(group.efa) }) : {};
  return Object.keys(capacity).filter((each) => !each.endsWith("neuroncore") && !builtInDevices(group).includes(each));
}

function resourceLimitNamesOf({ object }: Manifest): string[] {
  const containers = arrayField(workloadOf(object)?.spec, "containers");
  return containers.flatMap((each) => Object.keys(recordField(each, "resources", "limits")));
}

interface PluginInstall extends Pick<Violation, "manifest" | "path"> {
  /** The plugin's tolerations. They are not a list if they cannot be known without rendering a chart. */
  tolerations?: unknown;
}

function pluginInstallsOf(plugin: DevicePlugin, { charts }: Config, manifests: readonly Manifest[]): PluginInstall[] {
  const releases = Object.entries(charts)
    .filter(([name, { chart }]) => plugin.name.test(name) || plugin.name.test(chart))
    .map(([name, { chart, values, valuesFiles }]) => {
      const hasKnownDefaults = plugin.chart.startsWith(`chart: ${chart},`) && valuesFiles.length === 0;
      return {
        path: ["charts", name, "values"],
        tolerations: hasKnownDefaults && (values.tolerations ?? plugin.tolerations),
      };
    });
  const daemonSets = manifests
    .filter(({ kind, name }) => kind === "DaemonSet" && plugin.name.test(name))
    .map((manifest) => ({
      manifest,
      path: ["spec", "template", "spec"],
      tolerations: arrayField(workloadOf(manifest.object)?.spec, "tolerations"),
    }));
  return [...releases, ...daemonSets];
}

/** Reports a plugin that is installed, but that a taint keeps off the group's nodes. */
function* taintViolations(
  { key, taints }: NodeGroup,
  { title }: DevicePlugin,
  installs: PluginInstall[],
): Iterable<Violation> {
  const blockingTaints = installs.map(({ tolerations }) =>
    Array.isArray(tolerations) ? untoleratedTaints(taints, tolerations.filter(Boolean) as Toleration[])[0] : undefined,
  );
  const [firstInstall] = installs;
  const [taint] = blockingTaints;
  if (!firstInstall || !taint || !blockingTaints.every(Boolean)) return;
  yield {
    manifest: firstInstall.manifest,
    path: firstInstall.path,
    message: `Taint ${taint.key} keeps ${title} off the nodes of group "${key}".\nA pod that asks for the device would stay Pending.`,
    fix: `add \`{ key: ${taint.key}, operator: Exists }\` under tolerations.`,
  };
}

export const devicePluginRules: Rule[] = [
  configRule({
    id: "device-plugin-missing",
    severity: "warning",
    about: "A node offers its GPUs, Neuron chips and EFAs to pods only through a device plugin that runs on it.",
    reads: ["nodeGroups", "charts", "manifests", "existingCluster", "adopted"],
    *check(config, { manifests }) {
      if (config.existingCluster || config.adopted) return;
      const reportedResources = new Set<string>();
      const reportMissingPlugin = (
        resource: string,
        messagePrefix: string,
        path: KeyPath,
        manifest?: Manifest,
      ): Violation[] => {
        const plugin = DEVICE_PLUGINS[resource];
        if (!plugin || reportedResources.has(resource) || pluginInstallsOf(plugin, config, manifests).length) return [];
        reportedResources.add(resource);
        const message = `${messagePrefix} ${resource}, and nothing installs ${plugin.title}.\nA pod that asks for it would stay Pending.`;
        return [{ manifest, path, message, fix: `add it under charts, with ${plugin.chart}.` }];
      };
      for (const group of nodeGroupsOf(config)) {
        for (const resource of deviceResourcesOf(group)) {
          const path = ["nodeGroups", group.key, resource === EFA_RESOURCE ? "efa" : "instanceTypes"];
          yield* reportMissingPlugin(resource, `The nodes of group "${group.key}" have`, path);
          const plugin = DEVICE_PLUGINS[resource];
          if (plugin) yield* taintViolations(group, plugin, pluginInstallsOf(plugin, config, manifests));
        }
      }
      for (const manifest of manifests) {
        for (const resource of resourceLimitNamesOf(manifest).filter(
          (each) => !AUTO_MODE_DEVICE_RESOURCES.includes(each),
        ))
          yield* reportMissingPlugin(resource, `${objectTitleOf(manifest)} asks for`, ["spec"], manifest);
      }
    },
  }),
];
