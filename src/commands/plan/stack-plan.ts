import type { ClusterTarget } from "../../clients/aws/aws";
import type { SynthesizedStack } from "../../clients/terraform/app";
import { isObjectChange, resolveForgottenResources } from "../../clients/terraform/objects";
import { isErrorDiagnostic, type PlanJson, type ResourceChange } from "../../clients/terraform/plan-json";
import { diagnosticText, PlanRefused } from "../../clients/terraform/plan-errors";
import { Terraform } from "../../clients/terraform/terraform";
import { Failure } from "../../diagnostics/failure";
import { OBJECT_RESOURCE_TYPE, SECRET_PREFIX, SECRET_RESOURCE_TYPE } from "../../eks/terraform-addresses";
import { RUN_RECOVER_HINT } from "../../eks/refusal-messages";
import { isChanging, labelChanges } from "./changes";
import { isChartRelease } from "./chart-changes";
import type { ClusterComparison } from "./compare/difference";
import { differencesAsDrift, compareStack, EMPTY_COMPARISON, mergeClusterDifferences } from "./compare/merge-into-plan";
import type { PlanContext } from "./context";
import { findRevertedDrift } from "./drift";
import type { LabelledChange } from "./label";
import { type Loss, lossesOf, mayLoseClaims } from "./losses";
import { createSensitiveFieldHider } from "./sensitive";

/** The planned changes of one stack. */
export interface StackChanges {
  /** The changes in Terraform's own format, including no-ops. */
  resources: ResourceChange[];
  changes: LabelledChange[];
  /** The drift that the plan reverts. */
  drift: LabelledChange[];
  losses: Loss[];
  warnings: string[];
}

/** The saved plan of one stack. */
export interface StackPlan extends StackChanges {
  terraform: Terraform;
  hasChanges: boolean;
  /** The saved plan file. Absent if there is nothing to apply. */
  file?: string;
  json: PlanJson;
  /** How the cluster differs from the state. */
  comparison: ClusterComparison;
}

export interface PlanOptions {
  flags?: string[];
  /** Set if the plan will not be applied. */
  isSpeculative?: boolean;
  /** Read the plan's JSON even if no resource changes. */
  needsJson?: boolean;
  /** The cluster whose API server validates the objects in a dry run. The plan is refused if they are invalid. */
  target?: ClusterTarget;
}

/** Warnings about how the stacks use Terraform, which do not concern the user. */
const IGNORED_WARNINGS = /^Some objects will no longer be managed/;

export function drainModeOf({ json }: SynthesizedStack): PlanContext["drainMode"] {
  const { drain, drained } = json.resource?.terraform_data ?? {};
  return drain ? "stack" : drained && "command";
}

export async function planStack(
  stack: SynthesizedStack,
  planOptions: PlanOptions = {},
  isRetry = false,
): Promise<StackPlan> {
  const { flags, target, ...options } = planOptions;
  const terraform = new Terraform(stack);
  const planPromise = terraform.plan(flags, options);
  // A remote state can be read only once the plan has initialized the stack.
  const isLocal = stack.sources.config.state.backend === "local";
  const comparisonPromise = (isLocal ? Promise.resolve() : planPromise).then(() =>
    target && stack.name === "kube" ? compareStack(terraform, stack, target) : EMPTY_COMPARISON,
  );
  await Promise.allSettled([planPromise, comparisonPromise]);
  const { hasChanges, file, json, diagnostics } = await planPromise;
  const errors = diagnostics.filter(isErrorDiagnostic);
  if (errors.length) throw new PlanRefused(stack, errors);
  const comparison = await comparisonPromise;

  // The Helm provider treats a release that it is not allowed to read as deleted, and would drop it from the state.
  const unreadableReleases = (json.resource_drift ?? []).filter(
    ({ address, change }) => !change.after && comparison.releases.includes(address),
  );
  if (unreadableReleases.length && !isRetry) return planStack(stack, planOptions, true);
  if (unreadableReleases.length) {
    const addresses = unreadableReleases.map(({ address }) => address).join(", ");
    throw new Failure(
      `Terraform could not read ${addresses}, although the release is deployed. Nothing was changed.`,
      "check that you may read Secrets in its namespace, and run this again.",
    );
  }
  const terraformChanges = resolveForgottenResources(json.resource_changes ?? []);
  refuseNameClashes(terraformChanges);
  // The import is lazy, so that the many plans that change no object do not wait for the AWS SDK to load.
  const { warnings = [], live = undefined } =
    target && terraformChanges.some((each) => isObjectChange(each) && isChanging(each))
      ? await (await import("./live/dry-run")).dryRunPlannedObjects(target, terraformChanges)
      : {};

  const { resources: changesWithChartObjects, warnings: chartWarnings } = await withChartObjects(
    terraformChanges,
    stack,
    target,
  );
  const resources = mergeClusterDifferences(await withSecretTakeovers(changesWithChartObjects, target), comparison);
  const isTerraformCloud = stack.sources.config.state.backend === "cloud";
  const { claims = [], warnings: claimWarnings = [] } =
    target && resources.some(mayLoseClaims)
      ? await (await import("./live/claims")).listVolumeClaims(target, isTerraformCloud)
      : {};
  const losses = lossesOf(resources, { config: stack.sources.config, claims });

  const { sources } = stack;
  const context = { changes: resources, drainMode: drainModeOf(stack), live, losses, sources, json: stack.json };
  const labelledChanges = labelChanges(stack.id, context);
  const terraformDrift = (json.resource_drift ?? []).filter((each) => !isObjectChange(each) || !each.change.after);
  const drift = findRevertedDrift(labelledChanges, [...terraformDrift, ...differencesAsDrift(comparison)], context);
  const driftedAddresses = new Set(drift.map(({ address }) => address));
  const hideIfSensitive = createSensitiveFieldHider(json);
  const prepareForDisplay = (change: LabelledChange): LabelledChange => ({
    ...change,
    fields: change.fields.map(hideIfSensitive),
    ...(driftedAddresses.has(change.address) && { drift: true }),
  });
  const terraformWarnings = diagnostics
    .filter(({ summary }) => !IGNORED_WARNINGS.test(summary))
    .map((each) => diagnosticText(each, stack));
  return {
    terraform,
    hasChanges,
    file,
    json,
    resources,
    losses,
    comparison,
    changes: labelledChanges.map(prepareForDisplay),
    drift: drift.map(prepareForDisplay),
    warnings: [
      ...stack.warnings,
      ...terraformWarnings,
      ...warnings,
      ...chartWarnings,
      ...claimWarnings,
      ...comparison.warnings,
    ],
  };
}

/**
 * Returns the changes, plus the changes to their charts' objects. Without a target, it assumes that no release is
 * deployed yet.
 */
export async function withChartObjects(
  terraformChanges: readonly ResourceChange[],
  { sources }: SynthesizedStack,
  target?: ClusterTarget,
): Promise<{ resources: ResourceChange[]; warnings: string[] }> {
  const releases = terraformChanges.filter(
    (each) => isChartRelease(each) && isChanging(each) && !each.change.actions.includes("forget"),
  );
  if (releases.length === 0) return { resources: [...terraformChanges], warnings: [] };
  const { changes, warnings } = await (await import("./chart-objects")).planChartObjects(releases, sources, target);
  const supersededAddresses = new Set(changes.map(({ address }) => address));
  return {
    resources: [...terraformChanges.filter(({ address }) => !supersededAddresses.has(address)), ...changes],
    warnings,
  };
}

/** Returns the changes, with an update in place of each creation of a Secret that already exists. */
async function withSecretTakeovers(changes: ResourceChange[], target?: ClusterTarget): Promise<ResourceChange[]> {
  const creations = changes.filter(
    ({ address, change }) => address.startsWith(`${SECRET_RESOURCE_TYPE}.${SECRET_PREFIX}`) && !change.before,
  );
  if (!target || creations.length === 0) return changes;
  const takeovers = await (await import("./live/existing-secrets")).planSecretTakeovers(creations, target);
  return changes.map((each) => takeovers.find(({ address }) => address === each.address) ?? each);
}

/** For each resource type, the attribute whose value AWS requires to be unique. */
const UNIQUE_ATTRIBUTES: Record<string, string> = {
  aws_eks_cluster: "name",
  aws_eks_addon: "addon_name",
  aws_eks_access_entry: "principal_arn",
};

/**
 * Refuses a replacement that would collide with the existing resource. Node groups have `create_before_destroy`, which
 * Terraform extends to everything that they depend on.
 */
function refuseNameClashes(changes: readonly ResourceChange[]): void {
  const clashes = changes.filter(({ type, action_reason, change: { actions, replace_paths } }) => {
    // An object that an interrupt has tainted may have existed long before, and replacing it would lose its contents.
    if (type === OBJECT_RESOURCE_TYPE) return action_reason === "replace_because_tainted";
    const uniqueAttribute = UNIQUE_ATTRIBUTES[type];
    return (
      uniqueAttribute &&
      actions.join() === "create,delete" &&
      !replace_paths?.some(([field]) => field === uniqueAttribute)
    );
  });
  if (clashes.length === 0) return;
  const addresses = clashes.map(({ address }) => address).join(", ");
  throw new Failure(
    `${addresses} would be created again although it exists. Nothing was changed.`,
    `if a deploy was interrupted: ${RUN_RECOVER_HINT} If it does not work, delete it with the AWS CLI and deploy.`,
    1,
  );
}
