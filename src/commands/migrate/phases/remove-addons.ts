import { isAutoModeNode, namespacedName } from "../../../clients/kubernetes/objects";
import { waitForConditions } from "../../../clients/wait";
import { valueAt } from "../../../data/values";
import { formatList } from "../../../diagnostics/wording";
import { Failure } from "../../../diagnostics/failure";
import { NODE_GROUP_LABELS } from "../../../eks/node-groups";
import { editAndDeploy } from "../deploy";
import { removeAddons } from "../edits";
import {
  enforcesNetworkPolicy,
  findLeftoverAddonObjects,
  NETWORK_POLICY_CONFIG_MAP,
  listRemovableAddons,
  REPLACED_ADDONS,
  SYSTEM_CONFIG_MAPS,
} from "../replaced-addons";
import type { MigrationPhase, MigrationRun } from "../run";
import { isNodeGroupSupportChange } from "./remove-node-groups";

export const removeAddonsPhase: MigrationPhase = {
  title: "Remove the add-ons that Auto Mode replaces",

  async isDone({ snapshot: { config, addons, manifests } }, { kube }) {
    const removableAddons = await listRemovableAddons(kube);
    if (
      Object.keys(config.nodeGroups).length ||
      removableAddons.some((name) => name in config.addons || name in addons)
    ) {
      return false;
    }
    return (await findLeftoverAddonObjects(kube, removableAddons, manifests)).length === 0;
  },

  async run({ snapshot }, run) {
    const { kube } = run;
    await refuseOtherNodes(run);
    const removableAddons = await listRemovableAddons(kube);
    for (const name of REPLACED_ADDONS.filter((each) => !removableAddons.includes(each))) {
      run.show(`${name} stays while it has volumes. Run this again when they have been moved or deleted.`);
    }
    const isAnyInConfig = removableAddons.some((name) => name in snapshot.config.addons);
    const listInstalledAddons = async (): Promise<string[]> => {
      const { addons } = (await run.readState()).snapshot;
      return removableAddons.filter((name) => name in addons);
    };

    await preserveNetworkPolicyConfig(run, () =>
      editAndDeploy(run, {
        edit: removeAddons(removableAddons),
        batches: [["cluster", "kube"]],
        isExpectedChange(change) {
          if (change.type === "aws_eks_addon")
            return removableAddons.includes(String(valueAt(change.change.before, ["addon_name"])));
          const isAddonResource = removableAddons.some((name) => change.name.startsWith(`addon_${name}`));
          return (change.type.startsWith("aws_iam_role") && isAddonResource) || isNodeGroupSupportChange(change);
        },
      }),
    );
    const remainingAddons = await listInstalledAddons();
    if (!run.deploy && (isAnyInConfig || remainingAddons.length)) return "edited";
    if (remainingAddons.length) throw unmanagedAddonsFailure(run, remainingAddons);

    // Terraform does not delete objects that an add-on left because of `preserve`, or that the cluster's bootstrap
    // installed.
    const leftovers = await findLeftoverAddonObjects(kube, removableAddons, snapshot.manifests);
    if (leftovers.length === 0) return "done";
    run.show(["The add-ons have left these behind:", ...leftovers.map(({ title }) => title)].join("\n  "));
    await run.confirm("Delete them?");
    for (const { path } of leftovers) await kube.delete(path);
    const pendingConditions = async (): Promise<string[]> =>
      (await findLeftoverAddonObjects(kube, removableAddons, snapshot.manifests)).map(
        ({ title }) => `${title} is still there.`,
      );
    await waitForConditions(
      run,
      pendingConditions,
      "look at its finalizers, or remove it from the chart or the GitOps tool that restores it.",
    );
    return "done";
  },
};

async function refuseOtherNodes(run: MigrationRun): Promise<void> {
  // A Node object remains for a moment after its instance is terminated.
  const pendingConditions = async (): Promise<string[]> => {
    const { nodes, groups } = (await run.readState()).snapshot;
    return nodes
      .filter((node) => node.metadata.labels?.[NODE_GROUP_LABELS.key] && !isAutoModeNode(node))
      .filter((node) => !groups.some((group) => group.hasNode(node)))
      .map((node) => `Node ${namespacedName(node)} is still there.`);
  };
  await waitForConditions(
    run,
    pendingConditions,
    "its group is deleted. If its instance is too, delete the Node with kubectl.",
  );
  const { foreign: foreignCompute } = (await run.readState()).scope;
  if (foreignCompute.length === 0) return;
  throw new Failure(
    `The add-ons stay, because the cluster still has ${formatList(foreignCompute, "and")}. Only Auto Mode nodes work without CoreDNS, vpc-cni and kube-proxy.`,
    "drain and remove those, then run this again. The cluster works as it is meanwhile.",
    1,
  );
}

/**
 * Runs `work`, then recreates the ConfigMap that turns network policy on if it was deleted. Removing vpc-cni deletes
 * that ConfigMap, but Auto Mode reads it too.
 */
async function preserveNetworkPolicyConfig({ kube }: MigrationRun, work: () => Promise<unknown>): Promise<void> {
  const { name, key } = NETWORK_POLICY_CONFIG_MAP;
  const readConfigMap = (): Promise<unknown> => kube.get(`${SYSTEM_CONFIG_MAPS}/${name}`);
  const wasEnforced = enforcesNetworkPolicy(await readConfigMap());
  try {
    await work();
  } finally {
    if (wasEnforced && !(await readConfigMap()))
      await kube.create(SYSTEM_CONFIG_MAPS, { metadata: { name }, data: { [key]: "true" } });
  }
}

function unmanagedAddonsFailure({ aws: { target } }: MigrationRun, names: string[]): Failure {
  const deleteCommand = (name: string): string =>
    `aws eks delete-addon --region ${target.region} --cluster-name ${target.name} --addon-name ${name}`;
  return new Failure(
    `EKS still has ${formatList(names, "and")}, which the stacks did not install.`,
    ["delete each, and run this again:", ...names.map(deleteCommand)].join("\n  "),
    1,
  );
}
