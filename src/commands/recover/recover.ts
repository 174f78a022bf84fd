import { groupBy } from "es-toolkit/array/groupBy";
import { Aws } from "../../clients/aws/aws";
import { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { AppOptions, SynthesizedStack } from "../../clients/terraform/app";
import { PlanRefused } from "../../clients/terraform/plan-errors";
import { synthesize } from "../../clients/terraform/synthesize";
import { clusterTargetOf } from "../../clients/terraform/target";
import { Terraform } from "../../clients/terraform/terraform";
import { waitForConditions } from "../../clients/wait";
import { valueAt } from "../../data/values";
import { formatCount, formatList } from "../../diagnostics/wording";
import { Failure } from "../../diagnostics/failure";
import type { UserInteraction } from "../../diagnostics/progress";
import {
  TERRAFORM_ADDRESS,
  CHART_RESOURCE_TYPE,
  isBookkeepingResource,
  OBJECT_RESOURCE_TYPE,
} from "../../eks/terraform-addresses";
import { STACK_NAMES } from "../../eks/names";
import { OTHER_ACCOUNT_FIX } from "../../eks/refusal-messages";
import { CLUSTER_OWNER_TAG } from "../../eks/tags";
import { accountIdsInState, parseState } from "../../project/state-file";
import { cleanUpUnfinishedReleases } from "../deploy/release-rollback";
import { readClusterAndNodeGroups } from "../deploy/not-in-state/account";
import type { AccountSnapshot } from "../deploy/not-in-state/finder";
import { canBeFound } from "../deploy/not-in-state/finders";
import { isChartRelease } from "../plan/chart-changes";
import { StateDraft, type StateEntry } from "../../clients/terraform/state-draft";
import { releaseStateLock } from "./lock";
import { findEarlierBackends, moveStates } from "./move-state";
import { StateRebuilder } from "./rebuild-state";
import { pushState } from "../../clients/terraform/state";

/** Within this time, EKS either finishes creating a cluster or a node group, or gives up. */
const CREATION_TIMEOUT_SECONDS = 60 * 60;

interface RecoverResult {
  headline: string;
  /** Whether a plan would have no changes after the recovery. */
  isComplete: boolean;
}

interface RepairResult {
  completedActions: string[];
  isComplete: boolean;
}

/**
 * Makes the state of both stacks agree with the AWS account. It changes nothing else, except that it rolls back a Helm
 * release that was left unfinished.
 */
export async function recover(
  options: AppOptions & { from?: string },
  interaction: UserInteraction,
): Promise<RecoverResult> {
  const stacks = await interaction.step("Synthesizing", () => synthesize(options));
  const target = clusterTargetOf(stacks.cluster);
  const aws = await Aws.connect(target);
  const terraform = { cluster: new Terraform(stacks.cluster), kube: new Terraform(stacks.kube) };
  const completedActions: string[] = [];

  const isLocal = Boolean(valueAt(stacks.cluster.json, ["terraform", "backend", "local"]));
  for (const stack of STACK_NAMES) {
    if (await releaseStateLock(terraform[stack], isLocal, interaction))
      completedActions.push(`released the lock of ${stack}`);
  }
  const movedStacks = await moveStates(terraform, findEarlierBackends(options, target), interaction);
  completedActions.push(...movedStacks.map((stack) => `moved the state of ${stack}`));

  const account = await readAccountAfterCreation(aws, interaction);
  let isComplete = true;
  for (const stack of STACK_NAMES) {
    const isPlannable =
      stack === "cluster" || account.cluster?.status === "ACTIVE" || account.cluster?.status === "UPDATING";
    const repairResult: RepairResult | undefined = isPlannable
      ? await repairState(stacks[stack], terraform[stack], account, interaction, isComplete)
      : undefined;
    completedActions.push(...(repairResult?.completedActions ?? []));
    isComplete &&= repairResult?.isComplete ?? false;
  }
  const { charts } = stacks.kube.sources;
  if (charts.length && account.cluster?.status === "ACTIVE") {
    const cleanedReleaseNames = await cleanUpUnfinishedReleases(new Kubernetes(aws, account.cluster), charts);
    completedActions.push(...cleanedReleaseNames.map((name) => `undid the unfinished revision of chart ${name}`));
  }
  const clusterLabel = `"${target.name}" in ${target.region}`;
  return {
    headline: completedActions.length
      ? `Recovered ${clusterLabel}: ${formatList(completedActions, "and", Infinity)}.`
      : `Nothing to recover: the state has every existing resource of ${clusterLabel}.`,
    isComplete,
  };
}

/**
 * Reads the account once EKS has finished creating the cluster and node groups. Creation continues after a deploy is
 * killed.
 */
async function readAccountAfterCreation(aws: Aws, { step }: UserInteraction): Promise<AccountSnapshot> {
  let account = await readClusterAndNodeGroups(aws);
  const pendingConditions = (): string[] => [
    ...(account.cluster?.status === "CREATING" ? ["EKS is still creating the cluster."] : []),
    ...account.groups
      .filter(({ managed }) => managed?.status === "CREATING")
      .map(({ name }) => `EKS is still creating group ${name}.`),
  ];
  if (pendingConditions().length === 0) return account;
  const refreshPendingConditions = async (): Promise<string[]> => {
    account = await readClusterAndNodeGroups(aws);
    return pendingConditions();
  };
  await step("Waiting for EKS", ({ log }) =>
    waitForConditions(
      { timeoutSeconds: CREATION_TIMEOUT_SECONDS, log },
      refreshPendingConditions,
      "run this again later.",
    ),
  );
  return account;
}

async function repairState(
  stack: SynthesizedStack,
  terraform: Terraform,
  account: AccountSnapshot,
  interaction: UserInteraction,
  isClusterStackComplete: boolean,
): Promise<RepairResult> {
  const { name } = stack;
  const state = await terraform.run("state", "pull");
  refuseOtherAccount(state, account.aws);
  const draft = new StateDraft(state);
  refuseForeignCluster(stack, draft, account);
  const untaintedEntries = untaintInterrupted(draft, account);
  const duplicates = deposeDuplicates(stack, draft, account);
  const kube = name === "kube" && account.cluster ? new Kubernetes(account.aws, account.cluster) : undefined;
  const rebuildResult = await interaction
    .step(`Looking for the resources of stack ${name}`, ({ status }) =>
      new StateRebuilder(stack, draft, account, kube).run((count) => status([`${count} found`])),
    )
    .catch((error: unknown) => {
      // If the deploy of the cluster did not finish, nobody may have access to it yet.
      if (name !== "kube" || isClusterStackComplete || !(error instanceof PlanRefused)) throw error;
      interaction.show("Warning: stack kube was not searched, because it cannot be planned until cluster is deployed.");
      return undefined;
    });

  const { addedEntries = [], remainingChanges = [] } = rebuildResult ?? {};
  const isComplete = rebuildResult !== undefined && remainingChanges.length === 0;
  if (addedEntries.length + untaintedEntries.length === 0) return { completedActions: [], isComplete };
  const unsearchedResources = remainingChanges.filter(
    (each) =>
      each.change.actions.join() === "create" &&
      !canBeFound(each.type) &&
      each.type !== OBJECT_RESOURCE_TYPE &&
      !isChartRelease(each),
  );
  const sections: [string, string[]][] = [
    ["Found in the account, and not in the state:", summarizeByType(addedEntries)],
    ["Interrupted while being created, and kept:", untaintedEntries.map(({ address }) => address)],
    ["Created a second time after the state was lost. The next deploy deletes them:", summarizeByType(duplicates)],
    [
      "Added by your app, and not searched for. If they exist, use `terraform import`:",
      unsearchedResources.map(({ address }) => address),
    ],
  ];
  interaction.show(
    [
      `Stack ${name}`,
      ...sections.flatMap(([title, lines]) => (lines.length ? [title, ...lines].join("\n    ") : [])),
    ].join("\n  "),
  );
  await interaction.confirm(`Write this to the state of ${name}?`);
  await pushState(terraform, draft.text);
  return {
    completedActions: [`${formatCount(addedEntries.length + untaintedEntries.length, "resource")} of ${name}`],
    isComplete,
  };
}

/** Returns a line for each resource type, with the first few IDs. */
function summarizeByType(entries: readonly StateEntry[]): string[] {
  const idOf = ({ resource, instance }: StateEntry): string =>
    String(resource.type === OBJECT_RESOURCE_TYPE ? resource.name : instance.attributes?.id);
  return Object.entries(groupBy(entries, ({ resource }) => resource.type)).map(([type, entriesOfType]) => {
    const ids = formatList(entriesOfType.map(idOf), "and", 3);
    return `${entriesOfType.length} ${type}${ids.length < 100 ? `: ${ids}` : ""}`;
  });
}

/** In another AWS account, the resources of a cluster with the same name would be written into this cluster's state. */
function refuseOtherAccount(state: string, { target, caller }: Aws): void {
  const accounts = accountIdsInState(parseState(state));
  if (accounts.length === 0 || accounts.includes(caller.account)) return;
  throw new Failure(
    `Cluster ${target.name} was deployed to AWS account ${accounts.join(", ")}, but these credentials are of account ${caller.account}. Nothing was changed.`,
    OTHER_ACCOUNT_FIX,
    1,
  );
}

function refuseForeignCluster({ json }: SynthesizedStack, draft: StateDraft, { cluster }: AccountSnapshot): void {
  const isManagedByEkstack =
    !cluster ||
    cluster.tags?.[CLUSTER_OWNER_TAG] === cluster.name ||
    draft.hasResourceId("aws_eks_cluster", cluster.name ?? "");
  if (isManagedByEkstack || !json.resource?.aws_eks_cluster) return;
  const isPendingAdoption = Boolean(json.resource.terraform_data?.adoption);
  throw new Failure(
    `Cluster "${cluster.name}" was not created by ekstack: it does not have the tag ${CLUSTER_OWNER_TAG}. Nothing was changed.`,
    isPendingAdoption
      ? "deploy: the first deploy adopts it."
      : "to take it over, use `ekstack import cluster`. Otherwise choose another name.",
    1,
  );
}

/**
 * Untaints the resources whose creation was interrupted: an interrupt ends Terraform's wait, but AWS finishes the work.
 * A resource that really failed, and a drain that did not finish, stay tainted so that they are done again.
 */
function untaintInterrupted(draft: StateDraft, { groups }: AccountSnapshot): StateEntry[] {
  const failedGroupIdSuffixes = groups
    .filter(({ managed }) => managed?.status === "CREATE_FAILED")
    .map(({ name }) => `:${name}`);
  const interruptedEntries = draft.entries.filter(({ resource: { type }, instance }) => {
    const hasFailed = failedGroupIdSuffixes.some((name) => String(instance.attributes?.id).endsWith(name));
    return (
      instance.status === "tainted" &&
      (canBeFound(type) || [OBJECT_RESOURCE_TYPE, CHART_RESOURCE_TYPE].includes(type)) &&
      !hasFailed
    );
  });
  for (const { instance } of interruptedEntries) delete instance.status;
  return interruptedEntries;
}

const NETWORK_RESOURCE_TYPE = /^aws_(vpc|subnet|route|nat_|eip|internet_|egress_|(default_)?security_group)/;

/**
 * Deposes duplicate resources, so that the next deploy deletes them. A deploy on an empty state that no guard refused
 * has created a second network and second keys before it failed on an IAM role. Its `terraform_data` records are
 * removed too, because according to them the running node groups would belong to another state.
 */
function deposeDuplicates(
  { json }: SynthesizedStack,
  draft: StateDraft,
  { cluster, groups }: AccountSnapshot,
): StateEntry[] {
  if (!cluster || !json.resource?.aws_eks_cluster || draft.hasResourceId("aws_eks_cluster", cluster.name ?? ""))
    return [];
  for (const record of draft.entries.filter(({ address }) => isBookkeepingResource(address))) draft.remove(record);
  const vpcId = draft.findByAddress(TERRAFORM_ADDRESS.vpc)?.instance.attributes?.id;
  const isSecondVpc = vpcId && vpcId !== cluster.resourcesVpcConfig?.vpcId;
  const keyArn = cluster.encryptionConfig?.[0]?.provider?.keyArn;
  const duplicates = draft.entries.filter(({ address, resource: { type }, instance }) =>
    type === "aws_kms_key"
      ? address === TERRAFORM_ADDRESS.secretsKey && keyArn && instance.attributes?.arn !== keyArn
      : type === "aws_key_pair"
        ? groups.length > 0
        : isSecondVpc && NETWORK_RESOURCE_TYPE.test(type),
  );
  for (const entry of duplicates) draft.depose(entry);
  return duplicates;
}
