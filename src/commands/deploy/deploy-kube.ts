import type { ClusterTarget } from "../../clients/aws/aws";
import { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { SynthesizedStack } from "../../clients/terraform/app";
import { applyOrDestroy, type ExpectedError } from "../../clients/terraform/apply";
import { Interrupted } from "../../clients/terraform/interrupt";
import { retryOnTokenExpiry } from "../../clients/terraform/token-expiry";
import { readState } from "../../clients/terraform/state";
import { Failure } from "../../diagnostics/failure";
import type { UserInteraction } from "../../diagnostics/progress";
import { VALUES_REUSED_HINT } from "../../eks/refusal-messages";
import { isChartRelease } from "../plan/chart-changes";
import { isDeletion } from "../plan/losses";
import type { StackPlan } from "../plan/stack-plan";
import { finishDeletions } from "./deletions";
import { cleanUpUnfinishedReleases } from "./release-rollback";
import { importExistingSecrets } from "./import-secrets";
import { verifyDeployed } from "./verify";

interface DeployKubeOptions {
  stack: SynthesizedStack;
  target: ClusterTarget;
  plan: StackPlan;
  /** Plans the remaining changes, and asks the user to confirm any that are new. */
  planRest(): Promise<StackPlan>;
  interaction: UserInteraction;
}

const REUSED_VALUES_ERROR: ExpectedError = {
  error: VALUES_REUSED_HINT,
  outcome: "Helm has reused the earlier values of a chart. Continuing, to remove them.",
};

/**
 * Applies the plan of the `kube` stack, and returns only when the cluster matches the config and manifests. Resolves to
 * the warnings.
 */
export async function deployKube({ stack, target, plan, planRest, interaction }: DeployKubeOptions): Promise<string[]> {
  const connect = async (): Promise<Kubernetes> => Kubernetes.connectTo(target);
  // The user who starts a Terraform Cloud run may have no access to the cluster. The final comparison warns of that.
  const ifReachable = async (work: (kube: Kubernetes) => Promise<unknown>): Promise<void> => {
    const kube = await connect().catch((error: unknown) => {
      if (!(error instanceof Failure) || stack.sources.config.state.backend !== "cloud") throw error;
    });
    if (kube) await work(kube);
  };
  const cleanUpReleases = ({ resources }: StackPlan): Promise<void> => {
    const changedReleases = resources.filter(
      (each) => isChartRelease(each) && each.change.after && !each.change.actions.includes("no-op"),
    );
    const charts = stack.sources.charts.filter(({ name }) =>
      changedReleases.some(({ change }) => (change.after as { name: string }).name === name),
    );
    return charts.length ? ifReachable((kube) => cleanUpUnfinishedReleases(kube, charts)) : Promise.resolve();
  };
  const completeDeletions = async ({ resources, terraform }: StackPlan): Promise<void> => {
    if (resources.some(isDeletion))
      await ifReachable(async (kube) => finishDeletions(kube, resources, await readState(terraform)));
  };

  // Importing Secrets changes the state, and Terraform refuses to apply a plan that was made from an earlier state.
  const firstPlan = (await importExistingSecrets(plan)) ? await planRest() : plan;
  await retryOnTokenExpiry(async (tokenExpiryErrors, isFirstAttempt) => {
    const currentPlan = isFirstAttempt ? firstPlan : await planRest();
    // On the last attempt no error is expected, so any error fails the deploy.
    const expectedErrors = tokenExpiryErrors.length ? [...tokenExpiryErrors, REUSED_VALUES_ERROR] : [];
    if (!currentPlan.file) return true;
    const startTime = new Date();
    const isDone = await applyOrDestroy(
      currentPlan.terraform,
      interaction.step,
      ["apply", currentPlan.file],
      expectedErrors,
    ).catch(async (error: unknown) => {
      // The state has already dropped what the providers treated as deleted, so no later deploy would delete it.
      await Promise.allSettled([completeDeletions(currentPlan)]);
      // Helm's own rollback may have failed too. A release that someone else is upgrading is left alone.
      const isReleaseLocked = error instanceof Error && /another\s+operation/.test(error.message);
      if (!isReleaseLocked && !(error instanceof Interrupted)) await Promise.allSettled([cleanUpReleases(currentPlan)]);
      return (await import("./failure-causes")).rethrowWithChartCauses(error, stack, target, startTime);
    });
    await completeDeletions(currentPlan);
    // With an expired token, Helm could neither finish the upgrade nor roll it back.
    if (!isDone) await cleanUpReleases(currentPlan);
    return isDone;
  });
  return (await verifyDeployed({ stack, target, connect, interaction })).warnings;
}
