// Types and helpers that define how the attributes of a resource type are shown in a plan, and which risks they have.
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { type KeyPath, valueAt } from "../../../data/values";
import type { PlanContext } from "../context";
import { gainsItems, UNKNOWN_VALUE } from "../fields";
import type { Risk } from "../label";

/** The part of the config that a resource belongs to. */
export interface ConfigOwner {
  name: string;
  /** The section of the config that holds its keys. */
  section?: KeyPath;
}

export interface ResourceContext extends PlanContext {
  resource: ResourceChange;
  /** Absent for a resource that the user's app has added. */
  owner?: ConfigOwner;
}

export interface SettingDescriptor {
  /**
   * The config key. A key that starts with a dot is relative to the owner's section. Defaults to the attribute's name.
   */
  key?: string | ((context: ResourceContext) => string);
  /** The attributes that this setting covers, such as `vpc_config.0.subnet_ids`, separated by spaces. */
  from: string;
  /** Returns the value in the form that the config uses, from the first attribute or from the whole resource. */
  read?(value: never, attributes: unknown): unknown;
  /** Returns the old and the new value together, if they cannot be read separately from the before and after values. */
  readBoth?(context: ResourceContext, beforeAndAfter: [unknown, unknown]): [unknown, unknown];
  /** A risk, and a test of whether an edit has it. A deleted resource has only its `deletionRisks`. */
  risk?: [Risk, (before: never, after: never, context: ResourceContext) => boolean];
  /** The risk of an edit in the other direction. One edit can have both. */
  reverseRisk?: SettingDescriptor["risk"];
}

/**
 * How the changes of one resource type are described. An update of an attribute that is in neither `settings` nor
 * `computed` has the risk `unknown`.
 */
export interface ResourceDescriptor {
  /** Returns undefined for a resource that the stacks did not create. Defaults to the `titles` of the type's entry. */
  owner?(resource: ResourceChange, context: PlanContext): ConfigOwner | undefined;
  settings: SettingDescriptor[];
  /** The attributes that only follow from others, and are not shown. They are separated by spaces. */
  computed?: string;
  /** Returns the risks of deleting the resource. */
  deletionRisks?(context: ResourceContext): Risk[];
  /** Set if the settings also apply to resources that the user's app adds. */
  appliesToUserResources?: true;
}

export function attributePath(attribute: string): KeyPath {
  return attribute.split(".").map((key) => (/^\d+$/.test(key) ? Number(key) : key));
}

export function attributeAt(attributes: unknown, attribute: string): unknown {
  return valueAt(attributes, attributePath(attribute));
}

/** Recovers the config key from the Terraform name that was derived from it. */
export function configKeyOf(terraformName: string): string {
  return terraformName.replace(/__[\da-f]{8}$/, "").replace(/^_(?=[\d-])/, "");
}

/** Treats an unknown value as unset. It is for attributes that AWS fills in unless they are set. */
export const ignoreUnknown = (value: unknown): unknown => (value === UNKNOWN_VALUE ? undefined : value);

export const losesItems = (before: unknown, after: unknown): boolean => gainsItems(after, before);
export const decreases = (before: unknown, after: unknown): boolean => Number(after ?? NaN) < Number(before ?? NaN);
export const isExistingResource = (_before: unknown, _after: unknown, { resource }: ResourceContext): boolean =>
  Boolean(resource.change.before);
