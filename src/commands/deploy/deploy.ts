import type { AppOptions, Stacks, SynthesizedStack } from "../../clients/terraform/app";
import { applyOrDestroy, type ExpectedError, logFileOf } from "../../clients/terraform/apply";
import { diagnosticText, PlanRefused } from "../../clients/terraform/plan-errors";
import { synthesizeAll } from "../../clients/terraform/synthesize";
import { clusterTargetOf } from "../../clients/terraform/target";
import { withSavedPlanCleanup } from "../../clients/terraform/terraform";
import { Failure } from "../../diagnostics/failure";
import type { UserInteraction } from "../../diagnostics/progress";
import { SECOND_CLUSTER_VARIABLE } from "../../eks/terraform-addresses";
import { lossNameOf } from "../../eks/kubernetes/loss-names";
import { reachabilityFix } from "../../eks/reachability";
import {
  describeRefusedLosses,
  RUN_RECOVER_HINT,
  SECOND_CLUSTER_WARNING,
  UNDRAINED_GROUP_MESSAGE,
} from "../../eks/refusal-messages";
import { displayPath } from "../../yaml/text-file";
import { deletedNodeGroupNames } from "../plan/node-group-effects";
import { REASON_NEW } from "../plan/label";
import { refusedLosses } from "../plan/losses";
import { isDeployBlocked, type Plan, refusedDeletions } from "../plan/combined-plan";
import { isFirstDeploy, buildCombinedPlan, type PlannedStacks, planStacks } from "../plan/plan";
import { planText } from "../plan/report";
import { drainModeOf, planStack, type StackPlan } from "../plan/stack-plan";
import { isAlreadyApproved } from "./approved-changes";

interface DeployResult {
  headline: string;
  /** Whether this was the cluster's first deploy. */
  isNew: boolean;
  isChanged: boolean;
}

/** Deploys each cluster of the app in turn. */
export async function deploy(options: AppOptions, interaction: UserInteraction): Promise<DeployResult> {
  const results: DeployResult[] = [];
  for (const stacks of await interaction.step("Synthesizing", () => synthesizeAll(options)))
    results.push(await withSavedPlanCleanup(() => deployCluster(stacks, interaction)));
  return {
    headline: results.map(({ headline }) => headline).join("\n"),
    isNew: results.some(({ isNew }) => isNew),
    isChanged: results.some(({ isChanged }) => isChanged),
  };
}

/** Plans both stacks, asks the user to confirm, and applies exactly those saved plans. */
async function deployCluster(synthesizedStacks: Stacks, interaction: UserInteraction): Promise<DeployResult> {
  const { step, show, confirm } = interaction;
  const target = clusterTargetOf(synthesizedStacks.cluster);
  const clusterLabel = `"${target.name}" in ${target.region}`;
  const plans = await planBothStacks(synthesizedStacks, interaction);
  const { stacks, plan, cluster: clusterPlan } = plans;
  show(planText(plan, { isBrief: true }));
  refuseIfBlocked(plan);
  const isUpToDate = !clusterPlan.file && !plans.kube?.file && !plans.kube?.comparison.differences.length;
  if (isUpToDate)
    return { headline: `Cluster ${clusterLabel} matches the config and manifests.`, isNew: false, isChanged: false };
  await refuseResourcesNotInState(stacks, clusterPlan, interaction);
  const oldGroupNames =
    drainModeOf(stacks.cluster) === "command" ? deletedNodeGroupNames(clusterPlan.json.resource_changes ?? []) : [];
  const drain = oldGroupNames.length
    ? await (await import("./drain-old-groups")).prepareDrain(target, oldGroupNames, step)
    : undefined;
  await confirm(`Deploy ${clusterLabel}?`);

  const apply = async ({ terraform, file }: StackPlan, expectedErrors?: ExpectedError[]): Promise<boolean> =>
    !file || applyOrDestroy(terraform, step, ["apply", file], expectedErrors);
  const approvedChanges = [...plan.changes];
  /** Plans a stack again after part of the deploy. The user is asked only about changes that they have not seen. */
  const planAgain = async (title: string, stack: SynthesizedStack): Promise<StackPlan> => {
    const remainingPlan = await step(title, () => planStack(stack, { target }));
    if (
      isAlreadyApproved(remainingPlan.changes, approvedChanges) &&
      refusedLosses(remainingPlan.losses, stack.sources.config).length === 0
    )
      return remainingPlan;
    const combinedPlan = await buildCombinedPlan(stacks, [remainingPlan]);
    show(planText(combinedPlan, { isBrief: true }));
    refuseIfBlocked(combinedPlan);
    await confirm(`These were not in the first plan. Deploy ${stack.id}?`);
    approvedChanges.push(...remainingPlan.changes);
    return remainingPlan;
  };

  const undrainedGroupError = { error: UNDRAINED_GROUP_MESSAGE, outcome: "Deployed cluster, but for its old groups." };
  if (!(await apply(clusterPlan, drain && [undrainedGroupError]))) {
    await drain?.();
    await apply(await planAgain(`Planning the rest of ${stacks.cluster.id}`, stacks.cluster));
  }
  const kubePlan =
    plans.kube ?? (await planAgain("Planning kube on the new outputs", stacks.kube).catch(rethrowAfterClusterDeploy));
  const planRest = (): Promise<StackPlan> => planAgain(`Planning the rest of ${stacks.kube.id}`, stacks.kube);
  const { deployKube } = await import("./deploy-kube");
  const warnings = await deployKube({ stack: stacks.kube, target, plan: kubePlan, planRest, interaction });
  for (const warning of warnings.filter((each) => !plan.warnings.includes(each))) show(`Warning: ${warning}`);
  return {
    headline: `Deployed ${clusterLabel}. Terraform's full log is in ${displayPath(logFileOf(clusterPlan.terraform))}`,
    isNew: isFirstDeploy(clusterPlan),
    isChanged: true,
  };
}

function refuseIfBlocked(plan: Plan): void {
  if (!isDeployBlocked(plan)) return;
  const unpermittedLosses = refusedDeletions(plan);
  if (unpermittedLosses.length)
    throw new Failure(`Nothing was changed.\n\n${describeRefusedLosses(unpermittedLosses)}`, undefined, 1);
  if (plan.blockedConnections?.length)
    throw new Failure("Pods would be cut off. Nothing was changed.", reachabilityFix(plan.blockedConnections), 1);
  const waivers = plan.stranded.map(
    (each) => `\n  - {rule: workload-stranded, object: ${lossNameOf(each)}, reason: …}`,
  );
  if (waivers.length === 0)
    throw new Failure("The upgrade is stopped. Nothing was changed.", "fix what blocks it, or waive the rule.", 1);
  const fix = `correct the edit, or move the workloads first. To deploy anyway, add under waivers in the config:${waivers.join("")}`;
  throw new Failure("Running workloads would have nowhere to run. Nothing was changed.", fix, 1);
}

/** The stack refuses to create a second cluster unless a variable tells it that the user has agreed. */
async function planBothStacks(stacks: Stacks, { step, show, confirm }: UserInteraction): Promise<PlannedStacks> {
  try {
    return await step("Planning", () => planStacks(stacks));
  } catch (error) {
    if (!(error instanceof PlanRefused) || !error.hasErrorContaining(SECOND_CLUSTER_WARNING)) throw error;
    show(error.errors.map((each) => diagnosticText(each, stacks.cluster)).join("\n\n"));
    await confirm("Build a second cluster?");
    return step("Planning", () => planStacks(stacks, { flags: [`-var=${SECOND_CLUSTER_VARIABLE}=true`] }));
  }
}

/**
 * Refuses the deploy if the account already has resources that the plan would create. A deploy that was killed may have
 * created resources without saving them to the state, and AWS would create a duplicate of any that has no fixed name.
 */
async function refuseResourcesNotInState(
  stacks: Stacks,
  { changes, json, terraform }: StackPlan,
  { show }: UserInteraction,
): Promise<void> {
  if (!changes.some(({ why }) => why === REASON_NEW)) return;
  const { findResourcesNotInState } = await import("./not-in-state/not-in-state");
  const isTerraformCloud = Boolean(await terraform.remoteWorkspace());
  const { existingResources, warnings } = await findResourcesNotInState(
    clusterTargetOf(stacks.cluster),
    json.resource_changes ?? [],
    isTerraformCloud,
  );
  for (const warning of warnings) show(`Warning: ${warning}`);
  if (existingResources.length === 0) return;
  const headline =
    "The account already has resources that this plan would create, but they are not in the state. Nothing was changed.";
  throw new Failure(`${[headline, ...existingResources].join("\n  ")}\n${RUN_RECOVER_HINT}`, undefined, 1);
}

function rethrowAfterClusterDeploy(error: unknown): never {
  if (!(error instanceof Failure)) throw error;
  const message = error.message.replace(
    "Nothing was changed",
    "Stack cluster is deployed, and nothing else was changed",
  );
  throw new Failure(message, error.fix, error.exitCode);
}
