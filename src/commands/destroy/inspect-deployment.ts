import type { Cluster } from "@aws-sdk/client-eks";
import { Aws } from "../../clients/aws/aws";
import { KubeError } from "../../clients/errors";
import { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { Stacks } from "../../clients/terraform/app";
import { Terraform } from "../../clients/terraform/terraform";
import { pollUntil } from "../../clients/wait";
import type { Config } from "../../config/resolve";
import { valueAt } from "../../data/values";
import { Failure } from "../../diagnostics/failure";
import { TERRAFORM_ADDRESS } from "../../eks/terraform-addresses";
import { type StackName, STACK_NAMES } from "../../eks/names";
import { CLUSTER_OWNER_TAG } from "../../eks/tags";
import { listLoadBalancers, type VpcResource } from "./vpc-resources";
import { type DestroyLosses, lossesOfDestroy } from "./losses";
import {
  assertNoDeletionBlockers,
  assertConfigUnprotected,
  assertTargetMatchesState,
  assertWorkspaceUnprotected,
  assertUnprotected,
  assertOwnsCluster,
} from "./preflight";
import { StackState } from "./stack-state";

/** How long to wait for EKS to finish a cluster deletion that an earlier run began. */
const DELETION_TIMEOUT_SECONDS = 20 * 60;

/** The deployed cluster, its states and its network, as they are found before a destroy. */
export interface DestroyContext {
  config: Config;
  aws: Aws;
  terraform: Record<StackName, Terraform>;
  states: Record<StackName, StackState>;
  inState: ReadonlySet<string>;
  cluster?: Cluster;
  /** A client for the cluster's API, if this config created the cluster and the API is usable. */
  kube?: Kubernetes;
  /** Why the API is not usable, if this config created the cluster. */
  unreachable?: string;
  /** Absent with `existingCluster`, whose network is not inspected. */
  vpc?: { id: string; isOurs: boolean };
  balancers: VpcResource[];
  losses?: DestroyLosses;
}

export function isNothingDeployed({ states }: Pick<DestroyContext, "states">): boolean {
  return states.cluster.isEmpty && states.kube.isEmpty;
}

/** A stack that reads an existing cluster through a data source cannot be refreshed once that cluster is deleted. */
export function refreshFlags({ config, cluster }: DestroyContext): string[] {
  return config.existingCluster && !cluster ? ["-refresh=false"] : [];
}

/** Reads the state and the AWS account, and throws if the destroy must not start. It changes nothing. */
export async function inspectDeployment(config: Config, stacks: Stacks): Promise<DestroyContext> {
  const aws = await Aws.connect(config);
  await pollUntil(DELETION_TIMEOUT_SECONDS, async () => (await aws.findCluster())?.status !== "DELETING");
  const cluster = await aws.findCluster();
  // `protect` is the most common reason to refuse, so it is checked before Terraform is started.
  if (cluster) assertConfigUnprotected(config, cluster);
  const terraform = { cluster: new Terraform(stacks.cluster), kube: new Terraform(stacks.kube) };
  const states = { cluster: await StackState.pull(terraform.cluster), kube: await StackState.pull(terraform.kube) };
  const inState = new Set([...states.cluster.ids, ...states.kube.ids]);
  const context: DestroyContext = { config, aws, terraform, states, inState, cluster, balancers: [] };

  assertTargetMatchesState(aws, states);
  assertOwnsCluster(config, states, cluster);
  if (!config.existingCluster) context.vpc = vpcOf(config, states.cluster);
  if (isNothingDeployed(context)) return context;
  for (const stack of STACK_NAMES) (await terraform[stack].remoteWorkspace())?.assertCanApply();
  assertUnprotected(config, states, cluster);
  for (const stack of STACK_NAMES)
    await assertWorkspaceUnprotected(config, states[stack], await terraform[stack].remoteWorkspace());
  if (context.vpc) {
    context.balancers = (await listLoadBalancers(aws, context.vpc.id)).filter(
      ({ isCreatedByCluster }) => isCreatedByCluster,
    );
    await assertNoDeletionBlockers(aws, context.balancers, inState);
  }
  if (cluster && !config.existingCluster) Object.assign(context, await connectAsAdmin(aws, cluster, states.cluster));
  // A held lock, or prevent_destroy on a resource of the user's own, must fail before anything is deleted.
  const destroyPlanArgs = ["plan", "-destroy", "-input=false", "-no-color"];
  await terraform.cluster.run(...destroyPlanArgs, ...refreshFlags(context));
  const kubeClient = context.kube ?? (config.existingCluster && cluster ? new Kubernetes(aws, cluster) : undefined);
  // This plan writes a stub for each chart whose repository is down, so that the later Terraform runs succeed.
  const downloadsCharts = stacks.kube.sources.charts.some(({ local, credentials }) => !local && !credentials);
  if (kubeClient && downloadsCharts && !states.kube.isEmpty)
    await terraform.kube.plan(["-destroy"], { isSpeculative: true });
  if (context.kube && !states.kube.isEmpty) await terraform.kube.run(...destroyPlanArgs);
  context.losses = await lossesOfDestroy([states.cluster, states.kube], stacks.kube, config, kubeClient);
  return context;
}

function vpcOf({ name, network }: Config, state: StackState): DestroyContext["vpc"] {
  const managedVpcId = state.resources.find(
    ({ type, attributes }) => type === "aws_vpc" && valueAt(attributes, ["tags", CLUSTER_OWNER_TAG]) === name,
  )?.attributes.id;
  const id =
    managedVpcId ??
    valueAt(state.attributesAt(TERRAFORM_ADDRESS.cluster), ["vpc_config", 0, "vpc_id"]) ??
    valueAt(network, ["vpcId"]);
  return typeof id === "string" ? { id, isOurs: id === managedVpcId } : undefined;
}

async function connectAsAdmin(
  aws: Aws,
  cluster: Cluster,
  state: StackState,
): Promise<Pick<DestroyContext, "kube" | "unreachable">> {
  if (!cluster.endpoint) return { unreachable: `The cluster is ${cluster.status}.` };
  if (!state.hasOutputs)
    return { unreachable: "The cluster stack has no outputs: a deploy or a destroy did not finish." };
  const kube = new Kubernetes(aws, cluster);
  let isAdmin;
  try {
    const { status } = await kube.create<{ status: { allowed: boolean } }>(
      "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
      { spec: { resourceAttributes: { verb: "delete", group: "*", resource: "*" } } },
    );
    isAdmin = status.allowed;
  } catch (error) {
    if (error instanceof KubeError) return { unreachable: error.message };
    throw error;
  }
  if (isAdmin) return { kube };
  throw new Failure(
    `Cluster "${cluster.name}" knows ${aws.caller.arn}, but not as an admin. Nothing was deleted.`,
    "use a role that has `policy: cluster-admin` under `access`.",
  );
}

/** Describes what the destroy will delete, for the confirmation prompt. */
export function describeDestroy({
  config,
  aws,
  states,
  cluster,
  unreachable,
  vpc,
  balancers,
  losses,
}: DestroyContext): string {
  const clusterText = `"${config.name}" in ${config.region}, account ${aws.caller.account}`;
  const resourceCounts = `${states.cluster.resources.length} resources of stack cluster and ${states.kube.resources.length} of stack kube`;
  const { volumes = [], resources = [], warnings = [] } = losses ?? {};
  const lossLines = [
    ...volumes.map((claim) => `  the volume of ${claim}, with its data`),
    ...resources.map((address) => `  ${address}`),
  ];
  const closingLines = [volumes.length ? "Other volumes stay." : "Volumes stay.", ...warnings];
  if (config.existingCluster) {
    const headline = `This deletes what the config added to cluster ${clusterText}: ${resourceCounts}${lossLines.length ? ", and with them:" : "."}`;
    return [headline, ...lossLines, "The cluster itself and its network are left alone.", ...warnings].join("\n");
  }
  return [
    cluster
      ? `This deletes cluster ${clusterText}:`
      : `Cluster ${clusterText}, has already gone. This deletes the rest:`,
    ...(cluster ? ["  every node and workload, whatever its disruption budget"] : []),
    ...balancers.map(({ name }) => `  load balancer ${name}`),
    `  ${resourceCounts}${vpc?.isOurs ? `, ${vpc.id} among them` : ""}`,
    ...lossLines,
    ...closingLines,
    ...(unreachable
      ? [`${unreachable}\nIts objects will be deleted with it, so their controllers get no chance to clean up.`]
      : []),
  ].join("\n");
}
