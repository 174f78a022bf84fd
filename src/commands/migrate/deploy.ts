import { change } from "../../clients/terraform/apply";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { PlanRefused } from "../../clients/terraform/refusal";
import { retaining, synthesize } from "../../clients/terraform/synthesize";
import { discardingPlans } from "../../clients/terraform/terraform";
import { Failure } from "../../diagnostics/failure";
import type { StackName } from "../../eks/names";
import { loadProject } from "../../project/project";
import { shownPath } from "../../yaml/text-file";
import type { LabelledChange } from "../plan/label";
import { planText } from "../plan/report";
import { planStack, type StackPlan } from "../plan/stack-plan";
import { ConfigEdit } from "./config-file";
import type { Edit } from "./edits";
import type { Run } from "./run";

interface Deployment {
  edit: Edit;
  /** The stacks of one batch are planned together, and confirmed once. */
  batches: StackName[][];
  /** Whether the phase intends this change. It is called only for changes that are not labelled harmless. */
  expects(change: ResourceChange): boolean;
}

type Planned = LabelledChange & { resource: ResourceChange };

// The Terraform process of an interrupted run may still be saving its state.
const WAIT_FOR_LOCK = "-lock-timeout=2m";

/**
 * Edits the config, and applies exactly the plans that it shows. On failure, the edit is undone unless an apply has
 * begun.
 */
export function editAndDeploy(run: Run, deployment: Deployment): Promise<"done" | "edited"> {
  return discardingPlans(() => deployEdit(run, deployment));
}

async function deployEdit(run: Run, deployment: Deployment): Promise<"done" | "edited"> {
  const edit = new ConfigEdit(run.file, deployment.edit);
  if (!edit.isEmpty) run.show(edit.diff);
  if (!edit.isEmpty && !run.deploy) await run.confirm(`Write this to ${shownPath(run.file)}?`);
  edit.write();

  let hasBegun = false;
  try {
    loadProject({ config: run.file, variables: run.var });
    if (!run.deploy) return "edited";
    let stacks = await run.progress("Synthesizing", () => synthesize(run));
    for (const batch of deployment.batches) {
      const due: StackPlan[] = [];
      for (const name of batch) {
        const planned = (): Promise<StackPlan> => planStack(stacks[name], { flags: [WAIT_FOR_LOCK] });
        const plan = await run.progress(`Planning ${name}`, async () => {
          const first = planned();
          const [outcome] = await Promise.allSettled([first]);
          const roles = adoptedRolesLostBy(outcome);
          if (roles.length === 0) return first;
          stacks = await retaining(stacks, roles);
          return planned();
        });
        if (plan.file) due.push(plan);
      }
      if (due.length === 0) continue;
      const changes = due.flatMap(withResources);
      run.show(planText({ changes, warnings: [], stranded: [], inUse: [], hasChanges: true }, { isBrief: true }));
      refuseSurprises(changes, deployment);
      await run.confirm(`Deploy ${due.map(({ terraform }) => terraform.stack.name).join(" and ")}?`);
      hasBegun = true;
      for (const { terraform, file = "" } of due) await change(terraform, run.progress, ["apply", WAIT_FOR_LOCK, file]);
    }
    return "done";
  } catch (error) {
    if (!hasBegun) edit.undo();
    throw error;
  }
}

/**
 * Returns the IAM roles that the plan would lose. An adopted role may also serve another cluster, so it is retained in
 * the account when its last node group is deleted.
 */
function adoptedRolesLostBy(outcome: PromiseSettledResult<StackPlan>): string[] {
  const refused = outcome.status === "rejected" && outcome.reason instanceof PlanRefused ? outcome.reason.losses : [];
  const losses = outcome.status === "fulfilled" ? outcome.value.losses : refused;
  return losses.map(({ name }) => name).filter((name) => /^aws_iam_role\.[\w-]+$/.test(name));
}

function withResources({ changes, json }: StackPlan): Planned[] {
  const resources = new Map(json.resource_changes?.map((resource) => [resource.address, resource]));
  return changes.map((each) => ({ ...each, resource: resources.get(each.address) as ResourceChange }));
}

function clusterAtRisk(): Failure {
  const fix = "`ekstack plan` names the setting that cannot change in place. Restore it.";
  return new Failure("The plan would replace the cluster, so it was not deployed.", fix, 1);
}

/**
 * Refuses risky changes that the phase does not intend. `--yes` approves the migration, not other edits of the config
 * and manifests that have not been deployed.
 */
export function refuseSurprises(changes: Planned[], deployment: Pick<Deployment, "expects">): void {
  const risky = changes.filter(({ effect }) => effect !== "harmless");
  if (risky.some(({ resource: { type, change } }) => type === "aws_eks_cluster" && change.actions.includes("delete"))) {
    throw clusterAtRisk();
  }
  const surprises = risky.filter(({ resource }) => !deployment.expects(resource));
  if (surprises.length === 0) return;
  throw new Failure(
    [
      "The plan was not deployed, because it holds changes that are no part of this phase and are not harmless:",
      ...surprises.map(({ effect, name }) => `${effect}  ${name}`),
    ].join("\n  "),
    "deploy them yourself with `ekstack deploy`, or undo the edits that cause them. Then run this again.",
    1,
  );
}
