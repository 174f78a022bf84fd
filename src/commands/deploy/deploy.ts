import type { AppOptions, Stacks, SynthesizedStack } from "../../clients/terraform/app";
import { change, type Expected, logFileOf } from "../../clients/terraform/apply";
import { diagnosticText, PlanRefused } from "../../clients/terraform/refusal";
import { synthesizeAll } from "../../clients/terraform/synthesize";
import { targetOf } from "../../clients/terraform/target";
import { discardingPlans } from "../../clients/terraform/terraform";
import { Failure } from "../../diagnostics/failure";
import type { Dialogue } from "../../diagnostics/step";
import { SECOND_CLUSTER } from "../../eks/addresses";
import { lossNameOf } from "../../eks/kubernetes/loss";
import { lossRefusal, RECOVER, SECOND_CLUSTER_WARNING, UNDRAINED_GROUP } from "../../eks/refusals";
import { shownPath } from "../../yaml/text-file";
import { deletedGroups } from "../plan/group-effects";
import { NEW } from "../plan/label";
import { refusedLosses } from "../plan/losses";
import { isStopped, type Plan, refusedDeletions } from "../plan/outcome";
import { isFirstDeploy, outcomeOf, type Plans, planStacks } from "../plan/plan";
import { planText } from "../plan/report";
import { drainerOf, planStack, type StackPlan } from "../plan/stack-plan";
import { isCovered } from "./covered";

interface Deployed {
  headline: string;
  /** Whether this was the cluster's first deploy. */
  isNew: boolean;
  isChanged: boolean;
}

/** Deploys each cluster of the app in turn. */
export async function deploy(options: AppOptions, dialogue: Dialogue): Promise<Deployed> {
  const results: Deployed[] = [];
  for (const stacks of await dialogue.step("Synthesizing", () => synthesizeAll(options)))
    results.push(await discardingPlans(() => deployCluster(stacks, dialogue)));
  return {
    headline: results.map(({ headline }) => headline).join("\n"),
    isNew: results.some(({ isNew }) => isNew),
    isChanged: results.some(({ isChanged }) => isChanged),
  };
}

/** Plans both stacks, asks the user to confirm, and applies exactly those saved plans. */
async function deployCluster(synthesized: Stacks, dialogue: Dialogue): Promise<Deployed> {
  const { step, show, confirm } = dialogue;
  const target = targetOf(synthesized.cluster);
  const which = `"${target.name}" in ${target.region}`;
  const plans = await planBoth(synthesized, dialogue);
  const { stacks, plan, cluster } = plans;
  show(planText(plan, { isBrief: true }));
  refuseIfStopped(plan);
  const isAsFilesSay = !cluster.file && !plans.kube?.file && !plans.kube?.comparison.differences.length;
  if (isAsFilesSay)
    return { headline: `Cluster ${which} matches the config and manifests.`, isNew: false, isChanged: false };
  await refuseUnrecorded(stacks, cluster, dialogue);
  const old = drainerOf(stacks.cluster) === "command" ? deletedGroups(cluster.json.resource_changes ?? []) : [];
  const drain = old.length ? await (await import("./drain-between")).prepareDrain(target, old, step) : undefined;
  await confirm(`Deploy ${which}?`);

  const apply = async ({ terraform, file }: StackPlan, expected?: Expected[]): Promise<boolean> =>
    !file || change(terraform, step, ["apply", file], expected);
  const seen = [...plan.changes];
  /** Plans a stack again after part of the deploy. The user is asked only about changes that they have not seen. */
  const planAgain = async (title: string, stack: SynthesizedStack): Promise<StackPlan> => {
    const rest = await step(title, () => planStack(stack, { target }));
    if (isCovered(rest.changes, seen) && refusedLosses(rest.losses, stack.sources.config).length === 0) return rest;
    const outcome = await outcomeOf(stacks, [rest]);
    show(planText(outcome, { isBrief: true }));
    refuseIfStopped(outcome);
    await confirm(`These were not in the first plan. Deploy ${stack.id}?`);
    seen.push(...rest.changes);
    return rest;
  };

  const undrained = { error: UNDRAINED_GROUP, outcome: "Deployed cluster, but for its old groups." };
  if (!(await apply(cluster, drain && [undrained]))) {
    await drain?.();
    await apply(await planAgain(`Planning the rest of ${stacks.cluster.id}`, stacks.cluster));
  }
  const kube = plans.kube ?? (await planAgain("Planning kube on the new outputs", stacks.kube).catch(afterCluster));
  const planRest = (): Promise<StackPlan> => planAgain(`Planning the rest of ${stacks.kube.id}`, stacks.kube);
  const { deployKube } = await import("./deploy-kube");
  const warnings = await deployKube({ stack: stacks.kube, target, plan: kube, planRest, dialogue });
  for (const warning of warnings.filter((each) => !plan.warnings.includes(each))) show(`Warning: ${warning}`);
  return {
    headline: `Deployed ${which}. Terraform's full log is in ${shownPath(logFileOf(cluster.terraform))}`,
    isNew: isFirstDeploy(cluster),
    isChanged: true,
  };
}

function refuseIfStopped(plan: Plan): void {
  if (!isStopped(plan)) return;
  const refused = refusedDeletions(plan);
  if (refused.length) throw new Failure(`Nothing was changed.\n\n${lossRefusal(refused)}`, undefined, 1);
  const waivers = plan.stranded.map(
    (each) => `\n  - {rule: workload-stranded, object: ${lossNameOf(each)}, reason: …}`,
  );
  if (waivers.length === 0)
    throw new Failure("The upgrade is stopped. Nothing was changed.", "fix what blocks it, or waive the rule.", 1);
  const fix = `correct the edit, or move the workloads first. To deploy anyway, add under waivers in the config:${waivers.join("")}`;
  throw new Failure("Running workloads would have nowhere to run. Nothing was changed.", fix, 1);
}

/** The stack refuses to create a second cluster unless a variable tells it that the user has agreed. */
async function planBoth(stacks: Stacks, { step, show, confirm }: Dialogue): Promise<Plans> {
  try {
    return await step("Planning", () => planStacks(stacks));
  } catch (error) {
    if (!(error instanceof PlanRefused) || !error.says(SECOND_CLUSTER_WARNING)) throw error;
    show(error.errors.map((each) => diagnosticText(each, stacks.cluster)).join("\n\n"));
    await confirm("Build a second cluster?");
    return step("Planning", () => planStacks(stacks, { flags: [`-var=${SECOND_CLUSTER}=true`] }));
  }
}

/**
 * Refuses the deploy if the account already has resources that the plan would create. A deploy that was killed may have
 * created resources without saving them to the state, and AWS would create a duplicate of any that has no fixed name.
 */
async function refuseUnrecorded(
  stacks: Stacks,
  { changes, json, terraform }: StackPlan,
  { show }: Dialogue,
): Promise<void> {
  if (!changes.some(({ why }) => why === NEW)) return;
  const { unrecordedAmong } = await import("./unrecorded/unrecorded");
  const isHosted = Boolean(await terraform.hosted());
  const { found, warnings } = await unrecordedAmong(targetOf(stacks.cluster), json.resource_changes ?? [], isHosted);
  for (const warning of warnings) show(`Warning: ${warning}`);
  if (found.length === 0) return;
  const headline =
    "The account already has resources that this plan would create, but they are not in the state. Nothing was changed.";
  throw new Failure(`${[headline, ...found].join("\n  ")}\n${RECOVER}`, undefined, 1);
}

function afterCluster(error: unknown): never {
  if (!(error instanceof Failure)) throw error;
  const message = error.message.replace(
    "Nothing was changed",
    "Stack cluster is deployed, and nothing else was changed",
  );
  throw new Failure(message, error.fix, error.exitCode);
}
