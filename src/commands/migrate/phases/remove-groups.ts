import { nameOf } from "../../../clients/kubernetes/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { waitFor } from "../../../clients/wait";
import { guardsUndrained } from "../../../config/node-groups";
import { valueAt } from "../../../data/values";
import { PROFILE_TYPE } from "../../../eks/addresses";
import { drainAndTag } from "../../drain/drained-tag";
import { isGroup } from "../../plan/group-effects";
import { editAndDeploy } from "../deploy";
import { removeGroups } from "../edits";
import { removeProbes } from "../probe";
import type { Phase } from "../run";

/** The types of the supporting resources that the stacks create for a node group. */
const GROUP_PARTS = /^aws_(iam_(role|instance_profile)|(vpc_)?security_group|key_pair)/;

export const retire: Phase = {
  title: "Remove the groups",
  isDone: ({ scope }) => scope.keys.length + scope.profiles.length === 0,

  async run({ scope, survey }, run) {
    const [groups, nodes] = [scope.groups.map(({ name }) => name), scope.nodes.map(nameOf)];
    if (groups.length && guardsUndrained(survey.config)) await drainAndTag({ ...run, by: "migrate" }, groups);
    const outcome = await editAndDeploy(run, {
      edit: removeGroups(scope.keys, scope.profiles),
      batches: [["cluster", "kube"]],
      expects: (change) => (isGroup(change) ? scope.keys.includes(String(change.index)) : isGroupPart(change)),
    });
    await removeProbes(run.kube);
    if (outcome === "edited") return outcome;

    const lacking = async (): Promise<string[]> => {
      const { survey } = await run.look();
      return [
        ...survey.groups.filter(({ name }) => groups.includes(name)).map(({ name }) => `Group ${name} is still there.`),
        ...survey.nodes
          .filter((node) => nodes.includes(nameOf(node)))
          .map((node) => `Node ${nameOf(node)} is still there.`),
      ];
    };
    await waitFor(run, lacking, "if another config created it, remove it there. Then run this again.");
    return outcome;
  },
};

/**
 * Whether the change is to a resource that is deleted along with node groups or Fargate profiles. Phase 5 uses this
 * too, because its deploy completes an interrupted deploy of this phase.
 */
export function isGroupPart({ type, name, change }: ResourceChange): boolean {
  if (type === "aws_eks_access_entry") return /^(EC2_|FARGATE_)/.test(String(valueAt(change.before, ["type"])));
  if (type === PROFILE_TYPE) return !change.after;
  return GROUP_PARTS.test(type) && /^((group|windows|role|ssh)_|(efa|fargate)$)/.test(name);
}
