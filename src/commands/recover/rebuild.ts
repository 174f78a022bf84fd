import type { Tags } from "../../clients/aws/aws";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { SynthesizedStack } from "../../clients/terraform/app";
import type { PlanJson, ResourceChange } from "../../clients/terraform/plan-json";
import { valueAt } from "../../data/values";
import { Failure } from "../../diagnostics/failure";
import { ADDRESS, DELETION_SUFFIX, GROUP_RESOURCE, GROUP_TYPES, isOurRecord, OBJECT_TYPE } from "../../eks/addresses";
import { GROUP_TAGS } from "../../eks/node-groups";
import type { AccountState, Found } from "../deploy/unrecorded/finder";
import { canBeFound, find, idOfGroup, otherOwner } from "../deploy/unrecorded/finders";
import { groupTagsIn } from "../plan/group-effects";
import { isChart } from "../plan/chart-changes";
import type { Draft, Entry } from "../../clients/terraform/state-draft";
import { findRelease } from "./find-release";
import { findObject } from "./objects";
import { isLaterRecord, laterRecord, LONG_AGO, type Observed, recordOf, SHAPING } from "./records";
import { UnguardedStack } from "./unguarded-stack";

export interface Rebuilt {
  /** The resources that were added to the state. */
  found: Entry[];
  /** The changes that a deploy would still make. */
  left: ResourceChange[];
}

const creates = ({ change }: ResourceChange): boolean => change.actions.includes("create");
const isNew = ({ change }: ResourceChange): boolean => change.actions.join() === "create";

/**
 * Adds the existing resources of a stack to its state. Terraform's own plan tells what to look for, and its refresh
 * reads what was found. Each round finds the resources that depend on those of the last: a VPC, then its subnets, then
 * their routes.
 *
 * `terraform import` would leave every argument that AWS does not return as a pending change, and cannot restore a
 * `terraform_data` record.
 */
export class Rebuild {
  private readonly scratch: UnguardedStack;
  private readonly found = new Set<Entry>();
  /** The entries that the last round added, and that Terraform has not refreshed yet. */
  private unread = new Map<Entry, ResourceChange>();
  private readonly absent = new Set<string>();
  /** Whether the stack was once deployed completely. Its guard resource, which is created last, shows that. */
  private readonly wasDeployed: boolean;

  constructor(
    private readonly stack: SynthesizedStack,
    private readonly draft: Draft,
    private readonly account: AccountState,
    private readonly kube?: Kubernetes,
  ) {
    this.scratch = new UnguardedStack(stack);
    this.wasDeployed = draft.entries.some(({ address }) => address === ADDRESS.guard);
  }

  async run(status: (count: number) => void): Promise<Rebuilt> {
    for (;;) {
      const plan = await this.scratch.plan(this.draft.text);
      const changes = (plan.resource_changes ?? []).filter(
        ({ mode, module_address }) => mode === "managed" && !module_address,
      );
      const mustPlanAgain = this.takeRefreshed(changes);
      status(this.found.size);
      const observed = { ...this.account, stack: this.stack, changes };
      if (await this.addShapingRecords(observed)) continue;
      const added = [
        await this.addResources(plan, changes),
        await this.addLaterRecords(observed),
        this.addOldGroups(changes),
      ];
      if (mustPlanAgain || added.includes(true)) continue;

      const left = changes.filter(({ address, change }) => change.actions.join() !== "no-op" && !isOurRecord(address));
      this.addOtherRecords(changes, left);
      if (this.account.cluster) this.draft.takeOutputs(plan);
      return { found: [...this.found], left };
    }
  }

  /**
   * Keeps the entries that Terraform has refreshed, and removes those whose resource does not exist. Returns whether
   * the plan is out of date.
   */
  private takeRefreshed(changes: readonly ResourceChange[]): boolean {
    const unread = [...this.unread];
    this.unread = new Map();
    for (const [entry, wanted] of unread) {
      const { instance } = entry;
      const same = changes.find(
        ({ type, name, index, deposed }) =>
          type === wanted.type && name === wanted.name && index === wanted.index && deposed === instance.deposed,
      );
      const before = same?.change.before as Record<string, unknown> | null | undefined;
      if (!before) {
        this.draft.remove(entry);
        this.absent.add(`${wanted.type} ${String(instance.attributes?.id)}`);
        continue;
      }
      refuseClaimed(wanted, before, this.account);
      refuseForeignRole(wanted, before, this.stack);
      const isObject = wanted.type === OBJECT_TYPE;
      instance.attributes = { ...before, ...(isObject && { yaml_incluster: before.live_manifest_incluster }) };
      if (before.status === "CREATE_FAILED" && !instance.deposed) instance.status = "tainted";
      if (!isOurRecord(entry.address)) this.found.add(entry);
    }
    return unread.some(([, { type }]) => type === OBJECT_TYPE);
  }

  private async addShapingRecords(observed: Observed): Promise<boolean> {
    let isAdded = false;
    for (const record of observed.changes.filter((each) => each.type === "terraform_data" && isNew(each))) {
      const recorded = await SHAPING[record.name]?.(observed);
      isAdded = (recorded !== undefined && this.addRecord(record, recorded)) || isAdded;
    }
    return isAdded;
  }

  private async addLaterRecords(observed: Observed): Promise<boolean> {
    let isAdded = false;
    for (const record of observed.changes.filter((each) => each.type === "terraform_data" && isNew(each))) {
      const recorded = await laterRecord(record.name, observed);
      isAdded = (recorded !== undefined && this.addRecord(record, recorded)) || isAdded;
    }
    return isAdded;
  }

  private addRecord(record: ResourceChange, recorded?: Parameters<typeof recordOf>[1]): boolean {
    const instance = recordOf(record, recorded);
    if (instance) this.draft.add(record, instance);
    return instance !== undefined;
  }

  private async addResources(plan: PlanJson, changes: readonly ResourceChange[]): Promise<boolean> {
    const versions = new Map(
      plan.planned_values?.root_module.resources?.map((each) => [each.address, each.schema_version]),
    );
    // An interrupted `create_before_destroy` replacement may already have created the new resource.
    for (const wanted of changes.filter((each) => each.change.actions[0] === "create")) {
      const isTaken = ({ id }: Found): boolean =>
        this.absent.has(`${wanted.type} ${id}`) || (wanted.type !== OBJECT_TYPE && this.draft.holds(wanted.type, id));
      const found = (await this.search(wanted)).find((each) => !isTaken(each));
      if (!found) continue;
      const replaced = this.draft.current(wanted);
      if (replaced) this.draft.depose(replaced);
      const attributes = { ...(wanted.change.after as object), ...found };
      this.unread.set(this.draft.add(wanted, { schema_version: versions.get(wanted.address), attributes }), wanted);
    }
    return this.unread.size > 0;
  }

  private async search(wanted: ResourceChange): Promise<Found[]> {
    if (wanted.type === OBJECT_TYPE) return this.kube && !this.wasDeployed ? findObject(this.kube, wanted) : [];
    if (isChart(wanted)) {
      const { target } = this.account.aws;
      return this.kube && isNew(wanted) ? findRelease(this.kube, wanted, this.stack.sources, target) : [];
    }
    // An ID that is only a guess must not replace one that the state already has.
    const isGuess =
      !isNew(wanted) && !["aws_launch_template", "aws_key_pair", ...Object.values(GROUP_TYPES)].includes(wanted.type);
    return canBeFound(wanted.type) && !isGuess ? find(wanted, this.account) : [];
  }

  /**
   * Adds, as deposed instances, this state's node groups that a deploy had replaced or was removing. The next deploy
   * drains and deletes them.
   */
  private addOldGroups(changes: readonly ResourceChange[]): boolean {
    const owner = this.draft.at(ADDRESS.origin)?.instance.attributes?.id;
    const provider_name = changes.find(({ type }) => type.startsWith("aws_"))?.provider_name;
    if (this.unread.size > 0) return false;
    for (const group of this.account.groups.filter(({ tags }) => tags[GROUP_TAGS.owner] === owner)) {
      const [type, id] = [group.managed ? GROUP_TYPES.managed : GROUP_TYPES.selfManaged, idOfGroup(group)];
      if (this.draft.holds(type, id) || this.absent.has(`${type} ${id}`)) continue;
      const place = {
        type,
        name: GROUP_RESOURCE,
        index: group.tags[GROUP_TAGS.key],
        provider_name,
        change: {},
      } as ResourceChange;
      const entry = this.draft.add(place, { schema_version: group.managed ? 0 : 1, attributes: { id } });
      this.draft.depose(entry);
      this.unread.set(entry, place);
    }
    return this.unread.size > 0;
  }

  /**
   * Adds the remaining records. Those that stand for a step, such as a drain or a wait, are left for the next apply to
   * run, unless the plan has no other changes.
   */
  private addOtherRecords(changes: readonly ResourceChange[], left: readonly ResourceChange[]): void {
    if (this.wasDeployed) return;
    for (const record of changes.filter(
      (each) => each.type === "terraform_data" && isNew(each) && isOurRecord(each.address),
    )) {
      const { name, index } = record;
      if (name in SHAPING || isLaterRecord(name)) {
        if (left.length === 0) this.addRecord(record);
      } else if (name === "object_edited" || name === "object_found") {
        const isPending = left.some((each) => creates(each) && each.name.replace(DELETION_SUFFIX, "") === index);
        if (!isPending) this.addRecord(record, name === "object_edited" ? { input: LONG_AGO } : undefined);
      } else if (left.length === 0 || !/^(drain|nodeclass_|guard)|_propagated$/.test(name)) this.addRecord(record);
    }
  }
}

/**
 * Refuses a resource whose tags name another cluster. A resource that is found by name shows its tags only after
 * Terraform has read it. It cannot be skipped, because a deploy could not create another with that name.
 */
function refuseClaimed(wanted: ResourceChange, found: Record<string, unknown>, account: AccountState): void {
  const owner = otherOwner({ ...(found.tags_all as Tags), ...groupTagsIn(found) }, wanted, account);
  if (!owner) return;
  throw new Failure(
    `${wanted.type} ${String(found.id)} exists, but its tags say that it belongs to cluster ${owner}. Nothing was changed.`,
    "give this config's resource another name. If the tag is wrong, remove it and run this again.",
    1,
  );
}

/**
 * Refuses a role that this config did not create. Anyone may have created a role of that name, so ours are recognized
 * by their description.
 */
function refuseForeignRole({ type, name, change }: ResourceChange, found: object, { json }: SynthesizedStack): void {
  if (type !== "aws_iam_role" || valueAt(found, ["description"]) === (valueAt(change.after, ["description"]) ?? ""))
    return;
  const ignored = valueAt(json, ["resource", type, name, "lifecycle", "ignore_changes"]);
  if (Array.isArray(ignored) && ignored.includes("description")) return;
  throw new Failure(
    `Role ${String(valueAt(found, ["name"]))} exists, but this config did not create it: its description differs. Nothing was changed.`,
    "give the config's role another name, or delete that role.",
    1,
  );
}
