import { isAutoNode, nameOf } from "../../../clients/kubernetes/objects";
import { waitFor } from "../../../clients/wait";
import { valueAt } from "../../../data/values";
import { listText } from "../../../diagnostics/english";
import { Failure } from "../../../diagnostics/failure";
import { GROUP_LABELS } from "../../../eks/node-groups";
import { editAndDeploy } from "../deploy";
import { removeAddons } from "../edits";
import {
  enforcesNetworkPolicy,
  findLeftovers,
  NETWORK_POLICY_SWITCH,
  removableAddons,
  REPLACED_ADDONS,
  SYSTEM_CONFIG_MAPS,
} from "../leftovers";
import type { Phase, Run } from "../run";
import { isGroupPart } from "./remove-groups";

export const tidy: Phase = {
  title: "Remove the add-ons that Auto Mode replaces",

  async isDone({ survey: { config, addons, manifests } }, { kube }) {
    const names = await removableAddons(kube);
    if (Object.keys(config.nodeGroups).length || names.some((name) => name in config.addons || name in addons)) {
      return false;
    }
    return (await findLeftovers(kube, names, manifests)).length === 0;
  },

  async run({ survey }, run) {
    const { kube } = run;
    await refuseOtherNodes(run);
    const names = await removableAddons(kube);
    for (const name of REPLACED_ADDONS.filter((each) => !names.includes(each))) {
      run.show(`${name} stays while it has volumes. Run this again when they have been moved or deleted.`);
    }
    const isListed = names.some((name) => name in survey.config.addons);
    const installed = async (): Promise<string[]> => {
      const { addons } = (await run.look()).survey;
      return names.filter((name) => name in addons);
    };

    await keepingNetworkPolicy(run, () =>
      editAndDeploy(run, {
        edit: removeAddons(names),
        batches: [["cluster", "kube"]],
        expects(change) {
          if (change.type === "aws_eks_addon")
            return names.includes(String(valueAt(change.change.before, ["addon_name"])));
          const isRole = names.some((name) => change.name.startsWith(`addon_${name}`));
          return (change.type.startsWith("aws_iam_role") && isRole) || isGroupPart(change);
        },
      }),
    );
    const remaining = await installed();
    if (!run.deploy && (isListed || remaining.length)) return "edited";
    if (remaining.length) throw notOurs(run, remaining);

    // Terraform does not delete objects that an add-on left because of `preserve`, or that the cluster's bootstrap
    // installed.
    const leftovers = await findLeftovers(kube, names, survey.manifests);
    if (leftovers.length === 0) return "done";
    run.show(["The add-ons have left these behind:", ...leftovers.map(({ title }) => title)].join("\n  "));
    await run.confirm("Delete them?");
    for (const { path } of leftovers) await kube.delete(path);
    const lacking = async (): Promise<string[]> =>
      (await findLeftovers(kube, names, survey.manifests)).map(({ title }) => `${title} is still there.`);
    await waitFor(
      run,
      lacking,
      "look at its finalizers, or remove it from the chart or the GitOps tool that restores it.",
    );
    return "done";
  },
};

async function refuseOtherNodes(run: Run): Promise<void> {
  // A Node object remains for a moment after its instance is terminated.
  const lingering = async (): Promise<string[]> => {
    const { nodes, groups } = (await run.look()).survey;
    return nodes
      .filter((node) => node.metadata.labels?.[GROUP_LABELS.key] && !isAutoNode(node))
      .filter((node) => !groups.some((group) => group.holds(node)))
      .map((node) => `Node ${nameOf(node)} is still there.`);
  };
  await waitFor(run, lingering, "its group is deleted. If its instance is too, delete the Node with kubectl.");
  const { foreign } = (await run.look()).scope;
  if (foreign.length === 0) return;
  throw new Failure(
    `The add-ons stay, because the cluster still has ${listText(foreign, "and")}. Only Auto Mode nodes work without CoreDNS, vpc-cni and kube-proxy.`,
    "drain and remove those, then run this again. The cluster works as it is meanwhile.",
    1,
  );
}

/**
 * Runs `work`, then recreates the ConfigMap that turns network policy on if it was deleted. Removing vpc-cni deletes
 * that ConfigMap, but Auto Mode reads it too.
 */
async function keepingNetworkPolicy({ kube }: Run, work: () => Promise<unknown>): Promise<void> {
  const { name, key } = NETWORK_POLICY_SWITCH;
  const read = (): Promise<unknown> => kube.get(`${SYSTEM_CONFIG_MAPS}/${name}`);
  const wasOn = enforcesNetworkPolicy(await read());
  try {
    await work();
  } finally {
    if (wasOn && !(await read()))
      await kube.create(SYSTEM_CONFIG_MAPS, { metadata: { name }, data: { [key]: "true" } });
  }
}

function notOurs({ aws: { target } }: Run, names: string[]): Failure {
  const command = (name: string): string =>
    `aws eks delete-addon --region ${target.region} --cluster-name ${target.name} --addon-name ${name}`;
  return new Failure(
    `EKS still has ${listText(names, "and")}, which the stacks did not install.`,
    ["delete each, and run this again:", ...names.map(command)].join("\n  "),
    1,
  );
}
