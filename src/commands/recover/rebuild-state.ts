import type { Tags } from "../../clients/aws/aws";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { SynthesizedStack } from "../../clients/terraform/app";
import type { PlanJson, ResourceChange } from "../../clients/terraform/plan-json";
import { valueAt } from "../../data/values";
import { Failure } from "../../diagnostics/failure";
import {
  TERRAFORM_ADDRESS,
  DELETION_SUFFIX,
  NODE_GROUP_RESOURCE_NAME,
  NODE_GROUP_RESOURCE_TYPES,
  isBookkeepingResource,
  OBJECT_RESOURCE_TYPE,
} from "../../eks/terraform-addresses";
import { NODE_GROUP_TAGS } from "../../eks/node-groups";
import type { AccountSnapshot, FoundResource } from "../deploy/not-in-state/finder";
import {
  canBeFound,
  findExistingResources,
  terraformIdOfGroup,
  otherOwningCluster,
} from "../deploy/not-in-state/finders";
import { nodeGroupTagsOf } from "../plan/node-group-effects";
import { isChartRelease } from "../plan/chart-changes";
import type { StateDraft, StateEntry } from "../../clients/terraform/state-draft";
import { findRelease } from "./find-release";
import { findObject } from "./find-object";
import {
  isDerivedRecord,
  recoverDerivedRecord,
  PAST_TIMESTAMP,
  type RecoveryContext,
  recordInstanceOf,
  STRUCTURAL_RECORDS,
} from "./records";
import { UnguardedStack } from "./unguarded-stack";

export interface RebuildResult {
  /** The resources that were added to the state. */
  addedEntries: StateEntry[];
  /** The changes that a deploy would still make. */
  remainingChanges: ResourceChange[];
}

const includesCreate = ({ change }: ResourceChange): boolean => change.actions.includes("create");
const isPlainCreate = ({ change }: ResourceChange): boolean => change.actions.join() === "create";

/**
 * Adds the existing resources of a stack to its state. Terraform's own plan tells what to look for, and its refresh
 * reads what was found. Each round finds the resources that depend on those of the last: a VPC, then its subnets, then
 * their routes.
 *
 * `terraform import` would leave every argument that AWS does not return as a pending change, and cannot restore a
 * `terraform_data` record.
 */
export class StateRebuilder {
  private readonly unguardedStack: UnguardedStack;
  private readonly addedEntries = new Set<StateEntry>();
  /** The entries that the last round added, and that Terraform has not refreshed yet. */
  private unrefreshed = new Map<StateEntry, ResourceChange>();
  private readonly absent = new Set<string>();
  /** Whether the stack was once deployed completely. Its guard resource, which is created last, shows that. */
  private readonly wasDeployed: boolean;

  constructor(
    private readonly stack: SynthesizedStack,
    private readonly draft: StateDraft,
    private readonly account: AccountSnapshot,
    private readonly kube?: Kubernetes,
  ) {
    this.unguardedStack = new UnguardedStack(stack);
    this.wasDeployed = draft.entries.some(({ address }) => address === TERRAFORM_ADDRESS.guard);
  }

  async run(reportProgress: (count: number) => void): Promise<RebuildResult> {
    for (;;) {
      const plan = await this.unguardedStack.plan(this.draft.text);
      const changes = (plan.resource_changes ?? []).filter(
        ({ mode, module_address }) => mode === "managed" && !module_address,
      );
      const mustPlanAgain = this.keepRefreshedEntries(changes);
      reportProgress(this.addedEntries.size);
      const context = { ...this.account, stack: this.stack, changes };
      if (await this.addStructuralRecords(context)) continue;
      const additionResults = [
        await this.addResources(plan, changes),
        await this.addDerivedRecords(context),
        this.addDeposedNodeGroups(changes),
      ];
      if (mustPlanAgain || additionResults.includes(true)) continue;

      const remainingChanges = changes.filter(
        ({ address, change }) => change.actions.join() !== "no-op" && !isBookkeepingResource(address),
      );
      this.addRemainingRecords(changes, remainingChanges);
      if (this.account.cluster) this.draft.addPlannedOutputs(plan);
      return { addedEntries: [...this.addedEntries], remainingChanges };
    }
  }

  /**
   * Keeps the entries that Terraform has refreshed, and removes those whose resource does not exist. Returns whether
   * the plan is out of date.
   */
  private keepRefreshedEntries(changes: readonly ResourceChange[]): boolean {
    const pendingEntries = [...this.unrefreshed];
    this.unrefreshed = new Map();
    for (const [entry, plannedChange] of pendingEntries) {
      const { instance } = entry;
      const refreshedChange = changes.find(
        ({ type, name, index, deposed }) =>
          type === plannedChange.type &&
          name === plannedChange.name &&
          index === plannedChange.index &&
          deposed === instance.deposed,
      );
      const before = refreshedChange?.change.before as Record<string, unknown> | null | undefined;
      if (!before) {
        this.draft.remove(entry);
        this.absent.add(`${plannedChange.type} ${String(instance.attributes?.id)}`);
        continue;
      }
      refuseOtherClustersResource(plannedChange, before, this.account);
      refuseForeignRole(plannedChange, before, this.stack);
      const isObject = plannedChange.type === OBJECT_RESOURCE_TYPE;
      instance.attributes = { ...before, ...(isObject && { yaml_incluster: before.live_manifest_incluster }) };
      if (before.status === "CREATE_FAILED" && !instance.deposed) instance.status = "tainted";
      if (!isBookkeepingResource(entry.address)) this.addedEntries.add(entry);
    }
    return pendingEntries.some(([, { type }]) => type === OBJECT_RESOURCE_TYPE);
  }

  private async addStructuralRecords(context: RecoveryContext): Promise<boolean> {
    let isAdded = false;
    for (const record of context.changes.filter((each) => each.type === "terraform_data" && isPlainCreate(each))) {
      const recoveredValue = await STRUCTURAL_RECORDS[record.name]?.(context);
      isAdded = (recoveredValue !== undefined && this.addRecord(record, recoveredValue)) || isAdded;
    }
    return isAdded;
  }

  private async addDerivedRecords(context: RecoveryContext): Promise<boolean> {
    let isAdded = false;
    for (const record of context.changes.filter((each) => each.type === "terraform_data" && isPlainCreate(each))) {
      const recoveredValue = await recoverDerivedRecord(record.name, context);
      isAdded = (recoveredValue !== undefined && this.addRecord(record, recoveredValue)) || isAdded;
    }
    return isAdded;
  }

  private addRecord(record: ResourceChange, recoveredValue?: Parameters<typeof recordInstanceOf>[1]): boolean {
    const instance = recordInstanceOf(record, recoveredValue);
    if (instance) this.draft.add(record, instance);
    return instance !== undefined;
  }

  private async addResources(plan: PlanJson, changes: readonly ResourceChange[]): Promise<boolean> {
    const schemaVersions = new Map(
      plan.planned_values?.root_module.resources?.map((each) => [each.address, each.schema_version]),
    );
    // An interrupted `create_before_destroy` replacement may already have created the new resource.
    for (const plannedChange of changes.filter((each) => each.change.actions[0] === "create")) {
      const isTaken = ({ id }: FoundResource): boolean =>
        this.absent.has(`${plannedChange.type} ${id}`) ||
        (plannedChange.type !== OBJECT_RESOURCE_TYPE && this.draft.hasResourceId(plannedChange.type, id));
      const existingResource = (await this.search(plannedChange)).find((each) => !isTaken(each));
      if (!existingResource) continue;
      const replacedInstance = this.draft.findInstance(plannedChange);
      if (replacedInstance) this.draft.depose(replacedInstance);
      const attributes = { ...(plannedChange.change.after as object), ...existingResource };
      this.unrefreshed.set(
        this.draft.add(plannedChange, { schema_version: schemaVersions.get(plannedChange.address), attributes }),
        plannedChange,
      );
    }
    return this.unrefreshed.size > 0;
  }

  private async search(plannedChange: ResourceChange): Promise<FoundResource[]> {
    if (plannedChange.type === OBJECT_RESOURCE_TYPE)
      return this.kube && !this.wasDeployed ? findObject(this.kube, plannedChange) : [];
    if (isChartRelease(plannedChange)) {
      const { target } = this.account.aws;
      return this.kube && isPlainCreate(plannedChange)
        ? findRelease(this.kube, plannedChange, this.stack.sources, target)
        : [];
    }
    // An ID that is only a guess must not replace one that the state already has.
    const isGuess =
      !isPlainCreate(plannedChange) &&
      !["aws_launch_template", "aws_key_pair", ...Object.values(NODE_GROUP_RESOURCE_TYPES)].includes(
        plannedChange.type,
      );
    return canBeFound(plannedChange.type) && !isGuess ? findExistingResources(plannedChange, this.account) : [];
  }

  /**
   * Adds, as deposed instances, this state's node groups that a deploy had replaced or was removing. The next deploy
   * drains and deletes them.
   */
  private addDeposedNodeGroups(changes: readonly ResourceChange[]): boolean {
    const ownerTag = this.draft.findByAddress(TERRAFORM_ADDRESS.origin)?.instance.attributes?.id;
    const provider_name = changes.find(({ type }) => type.startsWith("aws_"))?.provider_name;
    if (this.unrefreshed.size > 0) return false;
    for (const group of this.account.groups.filter(({ tags }) => tags[NODE_GROUP_TAGS.owner] === ownerTag)) {
      const type = group.managed ? NODE_GROUP_RESOURCE_TYPES.managed : NODE_GROUP_RESOURCE_TYPES.selfManaged;
      const id = terraformIdOfGroup(group);
      if (this.draft.hasResourceId(type, id) || this.absent.has(`${type} ${id}`)) continue;
      const groupChange = {
        type,
        name: NODE_GROUP_RESOURCE_NAME,
        index: group.tags[NODE_GROUP_TAGS.key],
        provider_name,
        change: {},
      } as ResourceChange;
      const entry = this.draft.add(groupChange, { schema_version: group.managed ? 0 : 1, attributes: { id } });
      this.draft.depose(entry);
      this.unrefreshed.set(entry, groupChange);
    }
    return this.unrefreshed.size > 0;
  }

  /**
   * Adds the remaining records. Those that stand for a step, such as a drain or a wait, are left for the next apply to
   * run, unless the plan has no other changes.
   */
  private addRemainingRecords(changes: readonly ResourceChange[], remainingChanges: readonly ResourceChange[]): void {
    if (this.wasDeployed) return;
    for (const record of changes.filter(
      (each) => each.type === "terraform_data" && isPlainCreate(each) && isBookkeepingResource(each.address),
    )) {
      const { name, index } = record;
      if (name in STRUCTURAL_RECORDS || isDerivedRecord(name)) {
        if (remainingChanges.length === 0) this.addRecord(record);
      } else if (name === "object_edited" || name === "object_found") {
        const isPending = remainingChanges.some(
          (each) => includesCreate(each) && each.name.replace(DELETION_SUFFIX, "") === index,
        );
        if (!isPending) this.addRecord(record, name === "object_edited" ? { input: PAST_TIMESTAMP } : undefined);
      } else if (remainingChanges.length === 0 || !/^(drain|nodeclass_|guard)|_propagated$/.test(name))
        this.addRecord(record);
    }
  }
}

/**
 * Refuses a resource whose tags name another cluster. A resource that is found by name shows its tags only after
 * Terraform has read it. It cannot be skipped, because a deploy could not create another with that name.
 */
function refuseOtherClustersResource(
  plannedChange: ResourceChange,
  liveAttributes: Record<string, unknown>,
  account: AccountSnapshot,
): void {
  const owningCluster = otherOwningCluster(
    { ...(liveAttributes.tags_all as Tags), ...nodeGroupTagsOf(liveAttributes) },
    plannedChange,
    account,
  );
  if (!owningCluster) return;
  throw new Failure(
    `${plannedChange.type} ${String(liveAttributes.id)} exists, but its tags say that it belongs to cluster ${owningCluster}. Nothing was changed.`,
    "give this config's resource another name. If the tag is wrong, remove it and run this again.",
    1,
  );
}

/**
 * Refuses a role that this config did not create. Anyone may have created a role of that name, so ours are recognized
 * by their description.
 */
function refuseForeignRole(
  { type, name, change }: ResourceChange,
  liveAttributes: object,
  { json }: SynthesizedStack,
): void {
  if (
    type !== "aws_iam_role" ||
    valueAt(liveAttributes, ["description"]) === (valueAt(change.after, ["description"]) ?? "")
  )
    return;
  const ignoredAttributes = valueAt(json, ["resource", type, name, "lifecycle", "ignore_changes"]);
  if (Array.isArray(ignoredAttributes) && ignoredAttributes.includes("description")) return;
  throw new Failure(
    `Role ${String(valueAt(liveAttributes, ["name"]))} exists, but this config did not create it: its description differs. Nothing was changed.`,
    "give the config's role another name, or delete that role.",
    1,
  );
}
