import { namespacedName } from "../../../clients/kubernetes/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { waitForConditions } from "../../../clients/wait";
import { refusesUndrainedDeletion } from "../../../config/node-groups";
import { valueAt } from "../../../data/values";
import { FARGATE_PROFILE_RESOURCE_TYPE } from "../../../eks/terraform-addresses";
import { drainAndTag } from "../../drain/drained-tag";
import { isNodeGroupChange } from "../../plan/node-group-effects";
import { editAndDeploy } from "../deploy";
import { removeGroups } from "../edits";
import { deleteProbePods } from "../probe";
import type { MigrationPhase } from "../run";

/** The types of the supporting resources that the stacks create for a node group. */
const NODE_GROUP_SUPPORT_TYPES = /^aws_(iam_(role|instance_profile)|(vpc_)?security_group|key_pair)/;

export const removeNodeGroupsPhase: MigrationPhase = {
  title: "Remove the groups",
  isDone: ({ scope }) => scope.keys.length + scope.profiles.length === 0,

  async run({ scope, snapshot }, run) {
    const groupNames = scope.groups.map(({ name }) => name);
    const nodeNames = scope.nodes.map(namespacedName);
    if (groupNames.length && refusesUndrainedDeletion(snapshot.config))
      await drainAndTag({ ...run, cordonOwner: "migrate" }, groupNames);
    const outcome = await editAndDeploy(run, {
      edit: removeGroups(scope.keys, scope.profiles),
      batches: [["cluster", "kube"]],
      isExpectedChange: (change) =>
        isNodeGroupChange(change) ? scope.keys.includes(String(change.index)) : isNodeGroupSupportChange(change),
    });
    await deleteProbePods(run.kube);
    if (outcome === "edited") return outcome;

    const pendingConditions = async (): Promise<string[]> => {
      const { snapshot } = await run.readState();
      return [
        ...snapshot.groups
          .filter(({ name }) => groupNames.includes(name))
          .map(({ name }) => `Group ${name} is still there.`),
        ...snapshot.nodes
          .filter((node) => nodeNames.includes(namespacedName(node)))
          .map((node) => `Node ${namespacedName(node)} is still there.`),
      ];
    };
    await waitForConditions(
      run,
      pendingConditions,
      "if another config created it, remove it there. Then run this again.",
    );
    return outcome;
  },
};

/**
 * Whether the change is to a resource that is deleted along with node groups or Fargate profiles. Phase 5 uses this
 * too, because its deploy completes an interrupted deploy of this phase.
 */
export function isNodeGroupSupportChange({ type, name, change }: ResourceChange): boolean {
  if (type === "aws_eks_access_entry") return /^(EC2_|FARGATE_)/.test(String(valueAt(change.before, ["type"])));
  if (type === FARGATE_PROFILE_RESOURCE_TYPE) return !change.after;
  return NODE_GROUP_SUPPORT_TYPES.test(type) && /^((group|windows|role|ssh)_|(efa|fargate)$)/.test(name);
}
