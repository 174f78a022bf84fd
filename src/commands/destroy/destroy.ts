import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { ignoreNotFound } from "../../clients/errors";
import { type ReleaseId, uninstallRelease } from "../../clients/helm-releases";
import { applyOrDestroy } from "../../clients/terraform/apply";
import { retryOnTokenExpiry } from "../../clients/terraform/token-expiry";
import { IGNORE_REMOTE_VERSION, type Terraform } from "../../clients/terraform/terraform";
import { valueAt } from "../../data/values";
import { Failure } from "../../diagnostics/failure";
import type { ProgressStep } from "../../diagnostics/progress";
import { TERRAFORM_ADDRESS, CHART_PREFIX, CHART_RESOURCE_TYPE } from "../../eks/terraform-addresses";
import { refreshFlags, type DestroyContext } from "./inspect-deployment";
import { findVpcDeletionBlockers, deleteOrphanedResources } from "./orphaned-resources";
import {
  deleteLoadBalancerObjects,
  deleteDisruptionBudgets,
  terminatingNodeClasses,
  waitForNodeClassDeletion,
  bypassDisruptionBudgets,
} from "./kubernetes-cleanup";
import type { StackState } from "./stack-state";

/** Matches the Terraform resource types that cease to exist when their cluster is deleted. */
const IN_CLUSTER_RESOURCE_TYPES = /^(kubernetes_|kubectl_|helm_|aws_eks_|terraform_data$)/;

/** Where progress and log lines are shown. */
interface Display {
  step: ProgressStep;
  log(line: string): void;
}

async function destroyStack(terraform: Terraform, { step }: Display, ...flags: string[]): Promise<void> {
  await applyOrDestroy(terraform, step, ["destroy", ...flags]);
}

/**
 * Destroys what `inspectDeployment` found. Each step is safe to repeat, so the next run finishes an interrupted one.
 */
export async function destroy(context: DestroyContext, display: Display): Promise<void> {
  if (context.config.existingCluster) await destroyOnExistingCluster(context, display);
  else await destroyManagedCluster(context, display);
  await destroyStack(context.terraform.cluster, display, ...refreshFlags(context));
  // EKS recreates the log group if it still has logs to deliver.
  const logGroupName = context.states.cluster.attributesAt(TERRAFORM_ADDRESS.logGroup)?.name;
  if (typeof logGroupName !== "string") return;
  await context.aws.client(CloudWatchLogs).deleteLogGroup({ logGroupName }).catch(ignoreNotFound);
}

async function destroyOnExistingCluster(context: DestroyContext, display: Display): Promise<void> {
  if (!context.cluster) return removeKubeStackFromState(context, display);
  await destroyKubeStack(context, display);
}

/**
 * Destroys the `kube` stack, and then waits for its NodeClasses to be deleted. Terraform does not wait for them, and
 * their nodes need the IAM role that the `cluster` stack is about to delete.
 */
async function destroyKubeStack({ terraform, kube, states }: DestroyContext, { step }: Display): Promise<void> {
  if (!states.kube.isEmpty) {
    await retryOnTokenExpiry((expected) => applyOrDestroy(terraform.kube, step, ["destroy"], expected));
    if (kube) {
      for (const release of releasesToUninstall(states.kube, terraform.kube)) await uninstallRelease(kube, release);
    }
  }
  if (!kube || (await terminatingNodeClasses(kube)).length === 0) return;
  await step("Waiting for the nodes of the NodeClasses to terminate", ({ log }) => waitForNodeClassDeletion(kube, log));
}

/**
 * Lists the Helm releases in the state that are not retained. The caller makes sure that they are uninstalled, because
 * the Helm provider silently skips a release that it is not allowed to read.
 */
function releasesToUninstall(state: StackState, terraform: Terraform): ReleaseId[] {
  return state.resources
    .filter(({ type, name }) => type === CHART_RESOURCE_TYPE && name.startsWith(CHART_PREFIX))
    .filter(({ type, name }) => valueAt(terraform.stack.json, ["resource", type, name]))
    .map(({ attributes }) => ({ name: String(attributes.name), namespace: String(attributes.namespace) }));
}

async function destroyManagedCluster(context: DestroyContext, display: Display): Promise<void> {
  const { aws, cluster, kube, terraform, vpc, inState } = context;
  if (kube) {
    await display.step("Deleting Ingresses and LoadBalancer Services", () => deleteLoadBalancerObjects(kube));
    await bypassDisruptionBudgets(kube, () => destroyKubeStack(context, display));
    await deleteDisruptionBudgets(kube);
  }
  if (cluster) {
    display.log("The node groups and the control plane are deleted first, and the network last.");
    await destroyStack(terraform.cluster, display, `-target=${TERRAFORM_ADDRESS.cluster}`);
  }
  if (!kube) await removeKubeStackFromState(context, display);
  if (!vpc) return;

  const vpcContext = { aws, vpcId: vpc.id, inState };
  await display.step(`Looking in ${vpc.id} for what the cluster left behind`, ({ log }) =>
    deleteOrphanedResources(vpcContext, log),
  );
  const blockers = vpc.isOurs ? await findVpcDeletionBlockers(vpcContext) : [];
  if (blockers.length === 0) return;
  throw new Failure(
    [
      `The cluster is deleted, but ${vpc.id} stays, and any NAT gateway in it still costs money. It holds resources that ekstack does not own:`,
      ...blockers.map(({ kind, name }) => `  ${kind} ${name}`),
    ].join("\n"),
    "delete these and destroy again. If a resource of your own in the cluster stack created them, run `cdktf destroy cluster --ignore-missing-stack-dependencies`.",
    1,
  );
}

/**
 * Removes the in-cluster resources of `kube` from its state, and destroys the rest. The stack cannot be planned without
 * its cluster, and its Kubernetes objects were deleted with that cluster.
 */
async function removeKubeStackFromState({ terraform, states }: DestroyContext, display: Display): Promise<void> {
  const { resources } = states.kube;
  const inClusterResources = resources.filter(({ type }) => IN_CLUSTER_RESOURCE_TYPES.test(type));
  if (inClusterResources.length > 0) {
    display.log("Removing the objects of stack kube from its state: they were deleted with the cluster");
    await terraform.kube.run(
      "state",
      "rm",
      IGNORE_REMOTE_VERSION,
      ...new Set(inClusterResources.map(({ address }) => address)),
    );
  }
  if (inClusterResources.length === resources.length) return;
  await destroyStack(terraform.kube, display, "-refresh=false");
}
