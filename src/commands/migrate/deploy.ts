import { applyOrDestroy } from "../../clients/terraform/apply";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { PlanRefused } from "../../clients/terraform/plan-errors";
import { synthesize, synthesizeAgain } from "../../clients/terraform/synthesize";
import { withSavedPlanCleanup } from "../../clients/terraform/terraform";
import { Failure } from "../../diagnostics/failure";
import type { StackName } from "../../eks/names";
import { loadProject } from "../../project/project";
import { displayPath } from "../../yaml/text-file";
import type { LabelledChange } from "../plan/label";
import { planText } from "../plan/report";
import { planStack, type StackPlan } from "../plan/stack-plan";
import { ConfigEdit, type ConfigTextEdit } from "../../yaml/config-edit";
import type { MigrationRun } from "./run";

interface PhaseDeployment {
  edit: ConfigTextEdit;
  /** The stacks of one batch are planned together, and confirmed once. */
  batches: StackName[][];
  /** Whether the phase intends this change. It is called only for changes that are not labelled harmless. */
  isExpectedChange(change: ResourceChange): boolean;
}

type PlannedResourceChange = LabelledChange & { resource: ResourceChange };

// The Terraform process of an interrupted run may still be saving its state.
const WAIT_FOR_LOCK = "-lock-timeout=2m";

/**
 * Edits the config, and applies exactly the plans that it shows. On failure, the edit is undone unless an apply has
 * begun.
 */
export function editAndDeploy(run: MigrationRun, deployment: PhaseDeployment): Promise<"done" | "edited"> {
  return withSavedPlanCleanup(() => deployEdit(run, deployment));
}

async function deployEdit(run: MigrationRun, deployment: PhaseDeployment): Promise<"done" | "edited"> {
  const edit = new ConfigEdit(run.file, deployment.edit);
  if (!edit.isEmpty) run.show(edit.diff);
  if (!edit.isEmpty && !run.deploy) await run.confirm(`Write this to ${displayPath(run.file)}?`);
  edit.write();

  let hasApplyStarted = false;
  try {
    const { config } = loadProject({ config: run.file, variables: run.var });
    if (!run.deploy) return "edited";
    let stacks = await run.progress("Synthesizing", () => synthesize(run));
    for (const batch of deployment.batches) {
      const plansToApply: StackPlan[] = [];
      for (const name of batch) {
        const runPlan = (): Promise<StackPlan> => planStack(stacks[name], { flags: [WAIT_FOR_LOCK] });
        const plan = await run.progress(`Planning ${name}`, async () => {
          const firstAttempt = runPlan();
          const [outcome] = await Promise.allSettled([firstAttempt]);
          const roles = adoptedRolesLostBy(outcome);
          if (roles.length === 0) return firstAttempt;
          // An adopted role may also serve another cluster, unless the cluster's own Terraform root created it.
          stacks = await synthesizeAgain(stacks, config.adopted?.fromTerraformState ? "allowLoss" : "retain", roles);
          return runPlan();
        });
        if (plan.file) plansToApply.push(plan);
      }
      if (plansToApply.length === 0) continue;
      const changes = plansToApply.flatMap(plannedResourceChangesOf);
      run.show(planText({ changes, warnings: [], stranded: [], inUse: [], hasChanges: true }, { isBrief: true }));
      refuseUnexpectedChanges(changes, deployment);
      await run.confirm(`Deploy ${plansToApply.map(({ terraform }) => terraform.stack.name).join(" and ")}?`);
      hasApplyStarted = true;
      for (const { terraform, file = "" } of plansToApply)
        await applyOrDestroy(terraform, run.progress, ["apply", WAIT_FOR_LOCK, file]);
    }
    return "done";
  } catch (error) {
    if (!hasApplyStarted) edit.undo();
    throw error;
  }
}

/** Returns the adopted IAM roles that the plan would delete with their last node group. */
function adoptedRolesLostBy(outcome: PromiseSettledResult<StackPlan>): string[] {
  const refusedLosses =
    outcome.status === "rejected" && outcome.reason instanceof PlanRefused ? outcome.reason.losses : [];
  const losses = outcome.status === "fulfilled" ? outcome.value.losses : refusedLosses;
  return losses.map(({ name }) => name).filter((name) => /^aws_iam_role\.[\w-]+$/.test(name));
}

function plannedResourceChangesOf({ changes, json }: StackPlan): PlannedResourceChange[] {
  const resources = new Map(json.resource_changes?.map((resource) => [resource.address, resource]));
  return changes.map((each) => ({ ...each, resource: resources.get(each.address) as ResourceChange }));
}

function clusterReplacementFailure(): Failure {
  const fix = "`ekstack plan` names the setting that cannot change in place. Restore it.";
  return new Failure("The plan would replace the cluster, so it was not deployed.", fix, 1);
}

/**
 * Refuses risky changes that the phase does not intend. `--yes` approves the migration, not other edits of the config
 * and manifests that have not been deployed.
 */
export function refuseUnexpectedChanges(
  changes: PlannedResourceChange[],
  deployment: Pick<PhaseDeployment, "isExpectedChange">,
): void {
  const riskyChanges = changes.filter(({ effect }) => effect !== "harmless");
  if (
    riskyChanges.some(
      ({ resource: { type, change } }) => type === "aws_eks_cluster" && change.actions.includes("delete"),
    )
  ) {
    throw clusterReplacementFailure();
  }
  const unexpectedChanges = riskyChanges.filter(({ resource }) => !deployment.isExpectedChange(resource));
  if (unexpectedChanges.length === 0) return;
  throw new Failure(
    [
      "The plan was not deployed, because it holds changes that are no part of this phase and are not harmless:",
      ...unexpectedChanges.map(({ effect, name }) => `${effect}  ${name}`),
    ].join("\n  "),
    "deploy them yourself with `ekstack deploy`, or undo the edits that cause them. Then run this again.",
    1,
  );
}
