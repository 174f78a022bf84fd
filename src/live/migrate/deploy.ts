import { rmSync } from "node:fs";
import { join } from "node:path";
import type { StackName } from "../../config/names";
import { loadProject } from "../../project/project";
import { Failure } from "../../source/failure";
import { shownPath } from "../../source/text-file";
import { synthesize, type SynthesizedStack } from "../../terraform/app";
import { labelOf } from "../../terraform/effects";
import { Interrupted } from "../../terraform/interrupt";
import type { LabelledChange } from "../../terraform/label";
import { planText } from "../../terraform/plan-report";
import { type PlanJson, type ResourceChange, Terraform } from "../../terraform/terraform";
import { ConfigEdit } from "./config-file";
import type { Edit } from "./edits";
import type { Run } from "./run";

interface Deployment {
  edit: Edit;
  /** The stacks of one batch are planned together, and confirmed once. */
  batches: StackName[][];
  /** Whether this change, which is not harmless, is what the phase is for. */
  expects(change: ResourceChange): boolean;
}

interface SavedPlan {
  terraform: Terraform;
  file: string;
  changes: (LabelledChange & { resource: ResourceChange })[];
  isEmpty: boolean;
}

// The Terraform of a run that was interrupted may still be saving its state.
const WAIT_FOR_LOCK = "-lock-timeout=2m";

/** Edits the config, and applies the very plans that it shows. The edit is taken back unless an apply has begun. */
export async function editAndDeploy(run: Run, deployment: Deployment): Promise<"done" | "edited"> {
  const edit = new ConfigEdit(run.file, deployment.edit);
  if (!edit.isEmpty) run.show(edit.diff);
  if (!edit.isEmpty && !run.deploy) await run.confirm(`Write this to ${shownPath(run.file)}?`);
  edit.write();

  let hasBegun = false;
  const plans: SavedPlan[] = [];
  try {
    loadProject({ config: run.file, variables: run.var });
    if (!run.deploy) return "edited";
    const stacks = await run.progress("Synthesizing", () => synthesize(run));
    for (const batch of deployment.batches) {
      for (const name of batch) plans.push(await run.progress(`Planning ${name}`, () => plan(stacks[name])));
      const due = plans.slice(-batch.length).filter(({ isEmpty }) => !isEmpty);
      if (due.length === 0) continue;
      const changes = due.flatMap((each) => each.changes);
      run.show(planText({ changes, warnings: [] }));
      refuseSurprises(changes, deployment);
      await run.confirm(`Deploy ${due.map(({ terraform }) => terraform.stack.name).join(" and ")}?`);
      hasBegun = true;
      for (const each of due) await applyPlan(each);
    }
    return "done";
  } catch (error) {
    if (!hasBegun) edit.undo();
    throw error;
  } finally {
    for (const { file } of plans) rmSync(file, { force: true });
  }
}

async function plan(stack: SynthesizedStack): Promise<SavedPlan> {
  const terraform = new Terraform(stack);
  const file = join(stack.folder, "migrate.tfplan");
  await terraform.init();
  await terraform.run("plan", "-input=false", WAIT_FOR_LOCK, "-no-color", `-out=${file}`).catch((error: unknown) => {
    if (!(error instanceof Failure) || error instanceof Interrupted) throw error;
    if (/Instance cannot be destroyed.*aws_eks_cluster/s.test(error.message)) throw clusterAtRisk();
    // Before its errors, Terraform lists all that it has read.
    const errors = error.message.slice(Math.max(0, error.message.search(/^Error: /m)));
    throw new Failure(`The ${stack.name} stack cannot be planned.\n\n${errors}`, error.fix);
  });
  const json = JSON.parse(await terraform.run("show", "-json", file)) as PlanJson & { applyable?: boolean };
  const { resource_changes: resources = [] } = json;
  const around = { changes: resources, drains: Boolean(stack.json.resource?.terraform_data?.drain) };
  const changes = resources.flatMap((resource) => {
    const [effect, why = ""] = labelOf(resource, around) ?? [];
    return effect ? [{ stack: stack.name, address: resource.address, effect, why, resource }] : [];
  });
  return { terraform, file, changes, isEmpty: json.applyable === false };
}

function clusterAtRisk(): Failure {
  const fix = "`ekstack plan` names the setting that cannot change in place. Restore it.";
  return new Failure("The plan would replace the cluster, so it was not deployed.", fix, 1);
}

/** `--yes` agrees to a migration, not to whatever else was waiting in the files. */
export function refuseSurprises(changes: SavedPlan["changes"], deployment: Pick<Deployment, "expects">): void {
  const risky = changes.filter(({ effect }) => effect !== "harmless");
  if (risky.some(({ resource: { type, change } }) => type === "aws_eks_cluster" && change.actions.includes("delete"))) {
    throw clusterAtRisk();
  }
  const surprises = risky.filter(({ resource }) => !deployment.expects(resource));
  if (surprises.length === 0) return;
  throw new Failure(
    [
      "The plan was not deployed, because it holds changes that are no part of this phase and are not harmless:",
      ...surprises.map(({ effect, address }) => `${effect}  ${address}`),
    ].join("\n  "),
    "deploy them yourself with `cdktf deploy cluster kube`, or undo the edits that cause them. Then run this again.",
    1,
  );
}

async function applyPlan({ terraform, file }: SavedPlan): Promise<void> {
  await terraform.change("apply", WAIT_FOR_LOCK, file).catch((error: unknown) => {
    if (!(error instanceof Failure) || error.fix) throw error;
    throw new Failure(error.message, "mend what Terraform reports above, and run the same command: it resumes.");
  });
}
