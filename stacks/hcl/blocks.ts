// Helpers for the Terraform blocks for which CDKTF has no class, or no suitable one.
import { TerraformDataSource, TerraformElement, TerraformResource, type TerraformResourceConfig } from "cdktf";
import type { Construct } from "constructs";
import { unescapeTokenMarkers } from "../../src/data/tokens";
import type { RecordName } from "../../src/eks/terraform-addresses";
import type { ResourceType } from "../../src/eks/resource-types/resource-types";
import { shortHash } from "../../src/eks/names";
import type * as classes from "./aws-resources";
import { type Block, type Expr, tf } from "./expression";

/**
 * Joins the user's names into one valid Terraform name. A hash suffix keeps names distinct when they differ only in
 * characters that Terraform forbids.
 */
export function terraformName(...nameParts: string[]): string {
  const names = nameParts.map(unescapeTokenMarkers);
  const isPlain = names.every((name) => /^[a-zA-Z\d-]+$/.test(name));
  const joined = names.join("_").replace(/[^\w-]/g, "-");
  return (isPlain ? joined : `${joined}__${shortHash(JSON.stringify(names))}`).replace(/^(?=[\d-])/, "_");
}

type WithEntry<Type extends ResourceType> = Type;
/** This does not compile if a class in `aws-resources.ts` has no entry in `src/eks/resource-types/`. */
export type GeneratedResourceType = WithEntry<(typeof classes)[keyof typeof classes]["tfResourceType"]>;

type Attributes = Record<string, unknown>;
type MetaArguments = Omit<TerraformResourceConfig, "terraformResourceType">;

/**
 * Declares a resource from its attributes, under their Terraform names. CDKTF's generated classes cannot hold dynamic
 * blocks, and the larger ones are slow to load.
 */
export function rawResource(
  scope: Construct,
  type: ResourceType,
  name: string,
  attributes: Attributes,
  meta: MetaArguments = {},
): TerraformResource {
  return withAttributes(
    new TerraformResource(scope, `${type}.${name}`, { terraformResourceType: type, ...meta }),
    attributes,
  );
}

/** Declares a data source from its attributes, under their Terraform names. */
export function rawDataSource(
  scope: Construct,
  type: string,
  name: string,
  attributes: Attributes,
): TerraformDataSource {
  return withAttributes(
    new TerraformDataSource(scope, `data.${type}.${name}`, { terraformResourceType: type }),
    attributes,
  );
}

function withAttributes<T extends Block>(block: T, attributes: Attributes): T {
  for (const [key, value] of Object.entries(attributes)) block.addOverride(key, value);
  return block;
}

/** Sets the reason that `ekstack explain` shows. It is stored as a JSON comment, so rewording it plans no change. */
export function withReason<T extends TerraformResource>(reason: string, resource: T): T {
  resource.addOverride("//.reason", reason);
  return resource;
}

/** Declares a `terraform_data` record. CDKTF's own class for it runs `terraform version` at every synth. */
export function terraformData(
  scope: Construct,
  id: RecordName,
  attributes: Attributes,
  meta?: MetaArguments,
): TerraformResource {
  return rawResource(scope, "terraform_data", id, attributes, meta);
}

/** Declares a record that takes `seconds` to create. It needs only `sleep`, which Terraform Cloud runners have. */
export function sleepResource(
  scope: Construct,
  id: RecordName,
  seconds: Expr,
  replaceTriggers?: Expr,
  dependsOn?: Block[],
): TerraformResource {
  const command = tf`format("sleep %d", ${seconds})`;
  const provisioner = [{ "local-exec": { command, quiet: true, on_failure: "continue" } }];
  return terraformData(scope, id, { triggers_replace: replaceTriggers, provisioner }, { dependsOn });
}

/**
 * Declares a record that keeps the value that an expression had at the first deploy, or when an item of `replaceTriggers`
 * last changed. Read it as `.input`, because `.output` is unknown until the record is created.
 */
export function recordOnce(
  scope: Construct,
  id: RecordName,
  value: Expr,
  replaceTriggers?: unknown[],
): TerraformResource {
  const attributes = { input: value, triggers_replace: replaceTriggers && tf`${replaceTriggers}` };
  return terraformData(scope, id, attributes, { lifecycle: { ignoreChanges: ["input"] } });
}

/** Gives a block one instance for each key of a map or set. */
export function forEach<T extends Block>(instances: Expr, block: T): T {
  block.addOverride("for_each", instances);
  return block;
}

/** Gives a block one instance while the condition holds, and none otherwise. */
export function onlyIf<T extends Block>(condition: Expr, block: T): T {
  block.addOverride("count", tf`${condition} ? 1 : 0`);
  return block;
}

export function ignoreChanges(resource: TerraformResource, ...attributes: string[]): void {
  const { ignoreChanges: alreadyIgnored = [], ...lifecycle } = resource.lifecycle ?? {};
  resource.lifecycle = { ...lifecycle, ignoreChanges: [...alreadyIgnored, ...attributes] };
}

/** A local, a check or a variable. Its stack allocates its Terraform name, as it does for a resource. */
export class NamedBlock extends TerraformElement {
  constructor(
    scope: Construct,
    readonly kind: "locals" | "check" | "variable",
    name: string,
    public body: unknown,
  ) {
    super(scope, `${kind}.${name}`);
  }

  override toTerraform(): object {
    return { [this.kind]: { [this.friendlyUniqueId]: this.body } };
  }
}

/** A fragment of the stack's JSON that is computed at synth. */
export class LazyBlocks extends TerraformElement {
  constructor(
    scope: Construct,
    private readonly json: () => object,
  ) {
    super(scope, `blocks${scope.node.children.length}`);
  }

  override toTerraform(): object {
    return this.json();
  }
}

/** Adds blocks of a kind that has no name, and no construct in CDKTF. */
export function addBlocks(scope: Construct, kind: "import" | "moved" | "removed", blocks: readonly object[]): void {
  if (blocks.length) new LazyBlocks(scope, () => ({ [kind]: blocks }));
}

/** Makes Terraform remove the resources at these addresses from the state without deleting them. */
export function removeFromState(scope: Construct, addresses: readonly string[]): void {
  const blocks = [...new Set(addresses)].map((from) => ({ from, lifecycle: { destroy: false } }));
  addBlocks(scope, "removed", blocks);
}
