// The checks that stop a destroy before it deletes anything.
import { type Cluster, paginateListCapabilities, paginateListFargateProfiles } from "@aws-sdk/client-eks";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import { allPages, type Aws } from "../../clients/aws/aws";
import { listManagedNodeGroupNames } from "../../clients/aws/node-groups";
import { ignoreNotFound } from "../../clients/errors";
import type { RemoteWorkspace } from "../../clients/terraform-cloud/remote-workspace";
import type { Config } from "../../config/resolve";
import { Failure } from "../../diagnostics/failure";
import { TERRAFORM_ADDRESS } from "../../eks/terraform-addresses";
import type { StackName } from "../../eks/names";
import { CLUSTER_OWNER_TAG } from "../../eks/tags";
import { stringField } from "../../fit/objects";
import type { VpcResource } from "./vpc-resources";
import type { StackState } from "./stack-state";

type States = Record<StackName, StackState>;

const refusal = (message: string, fix: string): Failure => new Failure(`${message} Nothing was deleted.`, fix, 1);

/**
 * Throws if the account, region or cluster name differs from the state's. Terraform would find no resources there, and
 * would remove from the state resources that are still running.
 */
export function assertTargetMatchesState({ target, caller }: Pick<Aws, "target" | "caller">, states: States): void {
  const stateAccounts = states.cluster.accounts.length ? states.cluster.accounts : states.kube.accounts;
  const arn = stringField(states.cluster.attributesAt(TERRAFORM_ADDRESS.cluster), "arn");
  const [, , , region, , resource] = arn?.split(":") ?? [];
  if (stateAccounts.length > 0 && !stateAccounts.includes(caller.account)) {
    throw refusal(
      `This config was deployed to account ${stateAccounts.join(", ")}, but you are ${caller.arn}.`,
      "choose that account's credentials with AWS_PROFILE, or set assumeRole.",
    );
  }
  if (arn && (region !== target.region || resource !== `cluster/${target.name}`)) {
    throw refusal(
      `The config names cluster "${target.name}" in ${target.region}, but its state holds ${arn}.`,
      "run this with the config that deployed it, and check `state` and what main.ts passes to the stacks.",
    );
  }
}

/**
 * Throws if the destroy would delete a cluster that this config does not own. Terraform identifies a cluster by its
 * name alone, and would delete another cluster of the same name.
 */
export function assertOwnsCluster(config: Config, { cluster: state }: States, cluster: Cluster | undefined): void {
  const { name, region } = config;
  const clusterInState = state.attributesAt(TERRAFORM_ADDRESS.cluster);
  if (config.existingCluster && clusterInState) {
    throw refusal(
      `The config says existingCluster, but its state holds cluster "${name}" itself, which a destroy would delete.`,
      "remove existingCluster to destroy it all, or take what must stay out of the state with `terraform state rm`.",
    );
  }
  if (config.existingCluster || !cluster) return;
  if (!clusterInState) {
    throw refusal(
      `Cluster "${name}" runs in ${region}, but this config's state does not hold it.`,
      "run this with the config and the state that deployed it. If that state is lost, `ekstack recover` rebuilds it.",
    );
  }
  // An interrupted first deploy has recorded no endpoint.
  const isSameCluster = clusterInState.endpoint
    ? clusterInState.endpoint === cluster.endpoint
    : cluster.tags?.[CLUSTER_OWNER_TAG] === name;
  if (!isSameCluster) {
    throw refusal(
      `The cluster "${name}" that runs in ${region} is not the one that this config deployed: its endpoint differs.`,
      "check your account. If yours was deleted and another took its name, remove it and its aws_eks_* resources with `terraform state rm`, and run `terraform destroy` in the cluster stack's folder.",
    );
  }
}

/** Says how to lift `protect`. If the cluster is already deleted, a deploy would create a new one just to do that. */
function unprotectHint(name: string, cluster: Cluster | undefined): string {
  return cluster ? "run `ekstack deploy`, then destroy again." : `run this with EKSTACK_UNPROTECT=${name}.`;
}

export function assertConfigUnprotected({ name, protect }: Config, cluster: Cluster | undefined): void {
  if (!protect) return;
  throw refusal(
    `Cluster "${name}" is protected.`,
    `set \`protect: false\` in the config, and ${unprotectHint(name, cluster)}`,
  );
}

/**
 * Checks `protect` in the config, `protect` in the state, and EKS deletion protection. Terraform would run into them
 * only after the load balancers had been deleted.
 */
export function assertUnprotected(config: Config, states: States, cluster: Cluster | undefined): void {
  const { name, region } = config;
  const hasUnprotectOverride = process.env.EKSTACK_UNPROTECT === name;
  const isProtectedInState = !hasUnprotectOverride && (states.cluster.isProtected || states.kube.isProtected);
  const hasDeletionProtection = !config.existingCluster && cluster?.deletionProtection;

  assertConfigUnprotected(config, cluster);
  if (isProtectedInState) {
    throw refusal(
      `Cluster "${name}" is protected: \`protect: false\` has not been deployed.`,
      unprotectHint(name, cluster),
    );
  }
  if (hasDeletionProtection) {
    throw refusal(
      `Cluster "${name}" has EKS deletion protection.`,
      `run \`ekstack deploy\`, or \`aws eks update-cluster-config --name ${name} --region ${region} --no-deletion-protection\`.`,
    );
  }
}

/** A remote run does not see the local EKSTACK_UNPROTECT, so the Terraform Cloud workspace must set it too. */
export async function assertWorkspaceUnprotected(
  { name }: Config,
  state: StackState,
  workspace?: RemoteWorkspace,
): Promise<void> {
  if (!workspace || !state.isProtected || (await workspace.readEnvVariable("EKSTACK_UNPROTECT")) === name) return;
  throw refusal(
    `Cluster "${name}" is protected in workspace ${workspace.name}, whose runs do not see your EKSTACK_UNPROTECT.`,
    `give the workspace the environment variable EKSTACK_UNPROTECT=${name} too.`,
  );
}

/** Throws if something would stop the destroy halfway, after the workloads have been deleted. */
export async function assertNoDeletionBlockers(
  aws: Aws,
  balancers: VpcResource[],
  inState: ReadonlySet<string>,
): Promise<void> {
  const { name } = aws.target;
  const paginatorConfig = { client: aws.eks };
  const newRequest = (): { clusterName: string } => ({ clusterName: name });
  const profiles = allPages(
    paginateListFargateProfiles(paginatorConfig, newRequest()),
    (page) => page.fargateProfileNames,
  );
  const capabilities = allPages(paginateListCapabilities(paginatorConfig, newRequest()), (page) =>
    page.capabilities?.filter(({ arn = "" }) => !inState.has(arn)).map(({ capabilityName = "" }) => capabilityName),
  );
  const namesByKind = {
    "node group": listManagedNodeGroupNames(aws),
    "Fargate profile": profiles,
    capability: capabilities,
  };
  const lists = Object.entries(namesByKind).map(async ([kind, names]) =>
    ((await names.catch(ignoreNotFound)) ?? [])
      .filter((each) => !inState.has(`${name}:${each}`))
      .map((each) => `${kind} ${each}`),
  );
  const unmanagedResources = (await Promise.all(lists)).flat();
  if (unmanagedResources.length) {
    throw refusal(
      `EKS will not delete "${name}" while it has what this config did not create: ${unmanagedResources.join(", ")}.`,
      "delete them with whatever created them, then destroy again.",
    );
  }
  for (const { id, name } of balancers.filter(({ kind }) => kind === "load balancer")) {
    const attributesRequest = aws
      .client(ElasticLoadBalancingV2)
      .describeLoadBalancerAttributes({ LoadBalancerArn: id });
    const attributes = (await attributesRequest.catch(ignoreNotFound))?.Attributes ?? [];
    if (!attributes.some(({ Key, Value }) => Key === "deletion_protection.enabled" && Value === "true")) continue;
    throw refusal(
      `The cluster's load balancer ${name} has deletion protection.`,
      "set deletion_protection.enabled=false on its Service, Ingress or IngressClassParams, or in EC2 if the cluster is already deleted.",
    );
  }
}
