import { isDeepStrictEqual } from "node:util";
import type { Stacks } from "../../clients/terraform/app";
import { diagnosticText, PlanRefused } from "../../clients/terraform/plan-errors";
import { synthesizeAgain } from "../../clients/terraform/synthesize";
import { clusterTargetOf } from "../../clients/terraform/target";
import { valueAt } from "../../data/values";
import { formatFinding, hasErrors } from "../../diagnostics/finding";
import {
  TERRAFORM_ADDRESS,
  SECRET_VERSIONS_DATA_SOURCE,
  SKIP_NODE_GUARD_VARIABLE,
  UPGRADE_CHECKED_VARIABLE,
  WILL_DRAIN_VARIABLE,
} from "../../eks/terraform-addresses";
import { CUTS_OFF_NODES_MESSAGE, DEPLOY_CLUSTER_FIRST } from "../../eks/refusal-messages";
import { Refusal, todayOf } from "../../project/project";
import { labelChanges } from "./changes";
import { costChangeOf } from "./cost-change";
import type { LabelledChange } from "./label";
import { findMovedObjects } from "./leaving-objects";
import { affectsPodScheduling, affectsReachability } from "./live/affects-scheduling";
import { findRemovals } from "./live/in-use/removals";
import { refusedLosses } from "./losses";
import { predictCreations, changedClusterOutputs, withPlannedOutputs } from "./new-outputs";
import type { Plan } from "./combined-plan";
import { unusedAllowLossWarnings } from "./unused-allow-loss";
import { type PlanOptions, planStack, type StackChanges, type StackPlan, withChartObjects } from "./stack-plan";

export interface PlannedStacks {
  /** The stacks as they were planned, which retain the objects that only move within the config and manifests. */
  stacks: Stacks;
  /** The combined plan of both stacks. */
  plan: Plan;
  cluster: StackPlan;
  /** Absent if the `kube` stack has to be planned again after `cluster` is deployed, before it can be applied. */
  kube?: StackPlan;
}

export function isFirstDeploy({ resources }: StackChanges): boolean {
  return resources.some(({ address, change }) => address === TERRAFORM_ADDRESS.origin && !change.before);
}

/** Plans both stacks at once. `kube` is shown as it will be once `cluster` is deployed. */
export async function planStacks(stacks: Stacks, baseOptions: PlanOptions = {}): Promise<PlannedStacks> {
  const options = { ...baseOptions, target: clusterTargetOf(stacks.cluster) };
  // If the stack cannot run programs itself, these variables tell it that the command drains and checks the upgrade.
  const delegationVariables = [WILL_DRAIN_VARIABLE, UPGRADE_CHECKED_VARIABLE].filter((name) =>
    valueAt(stacks.cluster.json, ["variable", name]),
  );
  const chartWarnings = await checkCharts(stacks.kube);
  const [clusterResult, kubeResult] = await Promise.allSettled([
    planStack(stacks.cluster, {
      ...options,
      flags: [...(options.flags ?? []), ...delegationVariables.map((name) => `-var=${name}=true`)],
    }),
    planStack(stacks.kube, { ...options, flags: [] }),
  ]);
  if (clusterResult.status === "rejected") return replanWithoutNodeGuard(clusterResult.reason, stacks, baseOptions);
  const movedObjects = await findMovedObjects(kubeResult, stacks, options.target);
  if (movedObjects.length) return planStacks(await synthesizeAgain(stacks, "retain", movedObjects), baseOptions);
  const cluster = { ...clusterResult.value, warnings: [...clusterResult.value.warnings, ...chartWarnings] };
  const outputs = changedClusterOutputs(stacks.kube, cluster.json);
  if (kubeResult.status === "fulfilled" && outputs.size === 0)
    return {
      stacks,
      plan: await buildCombinedPlan(stacks, [cluster, kubeResult.value]),
      cluster,
      kube: kubeResult.value,
    };

  const predictedKubeChanges = (resources: StackChanges["resources"], ...warnings: string[]): StackChanges => ({
    resources,
    changes: labelChanges(stacks.kube.id, { ...stacks.kube, changes: resources }),
    drift: [],
    losses: [],
    warnings: [...stacks.kube.warnings, ...warnings],
  });
  const handleKubePlanFailure = async (refusal: unknown): Promise<StackChanges> => {
    // Deploying `cluster` may be what gives the caller access, or what makes a NodeClass Ready.
    const maySucceedAfterClusterDeploy =
      refusal instanceof PlanRefused &&
      cluster.hasChanges &&
      (refusal.hasErrorContaining(DEPLOY_CLUSTER_FIRST) || !refusal.isRefusedByGuard);
    if (!maySucceedAfterClusterDeploy) throw refusal;
    if (isFirstDeploy(cluster)) {
      // Read the secrets first. A missing one would otherwise be noticed only after the cluster is built.
      if (valueAt(stacks.kube.json, ["data", "aws_default_tags", SECRET_VERSIONS_DATA_SOURCE]))
        await planStack(stacks.kube, {
          isSpeculative: true,
          flags: [`-target=data.aws_default_tags.${SECRET_VERSIONS_DATA_SOURCE}`],
        });
      const { resources, warnings } = await withChartObjects(predictCreations(stacks.kube, outputs), stacks.kube);
      return predictedKubeChanges(resources, ...warnings);
    }
    // An error in the stack's own configuration would remain after `cluster` is deployed.
    if (
      refusal.isConfigurationError ||
      refusal.errors.some(({ address = "" }) => address.startsWith("ephemeral.") && stacks.kube.sources.blocks[address])
    )
      throw refusal;
    const errorTexts = refusal.hasErrorContaining(DEPLOY_CLUSTER_FIRST)
      ? []
      : new Set(refusal.errors.map((each) => diagnosticText(each, stacks.kube)));
    const headline =
      "The kube stack was not planned: it can be planned once the changes of the cluster stack are deployed.";
    return predictedKubeChanges([], [headline, ...[...errorTexts].slice(0, 3)].join("\n"));
  };
  const kube =
    kubeResult.status === "rejected" && (outputs.size === 0 || isFirstDeploy(cluster))
      ? await handleKubePlanFailure(kubeResult.reason)
      : await planStack(withPlannedOutputs(stacks.kube, outputs), { ...options, flags: [], isSpeculative: true }).catch(
          handleKubePlanFailure,
        );
  return { stacks, plan: await buildCombinedPlan(stacks, [cluster, kube]), cluster };
}

/**
 * The stack's guard cannot name the workloads that it protects, so this plans again without the guard to find them. The
 * resulting plan always stops a deploy.
 */
async function replanWithoutNodeGuard(
  refusal: unknown,
  stacks: Stacks,
  { flags = [] }: PlanOptions,
): Promise<PlannedStacks> {
  const skipGuardFlag = `-var=${SKIP_NODE_GUARD_VARIABLE}=true`;
  if (
    !(refusal instanceof PlanRefused) ||
    !refusal.hasErrorContaining(CUTS_OFF_NODES_MESSAGE) ||
    flags.includes(skipGuardFlag)
  )
    throw refusal;
  const plans = await planStacks(stacks, { flags: [...flags, skipGuardFlag], isSpeculative: true }).catch(
    () => undefined,
  );
  const names = plans?.plan.inUse.map(({ name }) => name) ?? [];
  if (!plans || !names.some((name) => refusal.hasErrorContaining(name))) throw refusal;
  return plans;
}

/** Throws if a chart cannot be deployed, and otherwise resolves to the warnings. */
async function checkCharts({ sources: { config, charts, manifests } }: Stacks["kube"]): Promise<string[]> {
  if (charts.length === 0) return [];
  const { chartFindings } = await import("../charts/chart-findings");
  const findings = await chartFindings(config, charts, manifests, async (chart) =>
    (await import("./chart-objects")).isVersionDeployed(chart, config),
  );
  if (hasErrors(findings)) throw new Refusal(findings);
  return findings.map(formatFinding);
}

/** Combines the changes of these stacks into one plan, and adds the results of the checks against the live cluster. */
export async function buildCombinedPlan(stacks: Stacks, stackPlans: readonly StackChanges[]): Promise<Plan> {
  const resources = stackPlans.flatMap((part) => part.resources);
  const allChanges = stackPlans.flatMap(({ changes }) => changes);
  // Each stack has a guard resource and both follow `protect`, so the same change is shown only once.
  const isDuplicateGuardChange = ({ address, fields }: LabelledChange, index: number): boolean =>
    address === TERRAFORM_ADDRESS.guard &&
    allChanges.slice(0, index).some((other) => other.fields.some((field) => isDeepStrictEqual(field, fields[0])));
  const { sources } = stacks.cluster;
  const losses = stackPlans.flatMap((part) => part.losses);
  const coversBothStacks = stackPlans.length > 1;
  const allowLossWarnings = coversBothStacks
    ? unusedAllowLossWarnings(sources, { resources, changes: allChanges, losses })
    : [];
  let plan: Plan = {
    changes: allChanges.filter((change, index) => !isDuplicateGuardChange(change, index)),
    warnings: [...stackPlans.flatMap(({ warnings }) => warnings), ...allowLossWarnings],
    losses: refusedLosses(losses, sources.config),
    stranded: [],
    inUse: [],
    hasChanges: resources.some(({ mode, change }) => mode === "managed" && !change.actions.includes("no-op")),
  };
  if (plan.hasChanges) plan.cost = await costChangeOf(resources, stacks.cluster.sources.config, todayOf({}));
  const isNewCluster = resources.some(({ address, change }) => address === TERRAFORM_ADDRESS.cluster && !change.before);
  const removals = isNewCluster ? [] : findRemovals(resources, stacks.cluster.sources.config);
  if (removals.length)
    plan = await (await import("./live/in-use/check-in-use")).addRemovalsInUse(plan, removals, resources, stacks);
  if (isNewCluster || !resources.some((each) => affectsPodScheduling(each) || affectsReachability(each))) return plan;
  return (await import("./live/live-checks")).addLiveChecks(plan, resources, stacks);
}
