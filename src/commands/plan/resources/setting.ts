// Types and helpers that define how the attributes of a resource type are shown in a plan, and which risks they have.
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { type Path, valueAt } from "../../../data/values";
import type { PlanContext } from "../context";
import { gains, UNKNOWN } from "../fields";
import type { Risk } from "../label";

/** The part of the config that a resource belongs to. */
export interface Owner {
  name: string;
  /** The section of the config that holds its keys. */
  section?: Path;
}

export interface Subject extends PlanContext {
  resource: ResourceChange;
  /** Absent for a resource that the user's app has added. */
  owner?: Owner;
}

export interface Setting {
  /**
   * The config key. A key that starts with a dot is relative to the owner's section. Defaults to the attribute's name.
   */
  key?: string | ((subject: Subject) => string);
  /** The attributes that this setting covers, such as `vpc_config.0.subnet_ids`, separated by spaces. */
  from: string;
  /** Returns the value in the form that the config uses, from the first attribute or from the whole resource. */
  read?(value: never, side: unknown): unknown;
  /** Returns the old and the new value together, if they cannot be read separately from the before and after values. */
  both?(subject: Subject, sides: [unknown, unknown]): [unknown, unknown];
  /** A risk, and a test of whether an edit has it. The risks of a deleted resource come only from `loss`. */
  risk?: [Risk, (before: never, after: never, subject: Subject) => boolean];
  /** The risk of an edit in the other direction. One edit can have both. */
  reverseRisk?: Setting["risk"];
}

/**
 * How the changes of one resource type are described. An update of an attribute that is in neither `settings` nor
 * `computed` has the risk `unknown`.
 */
export interface ResourceType {
  /** Returns undefined for a resource that the stacks did not create. */
  owner(resource: ResourceChange, around: PlanContext): Owner | undefined;
  settings: Setting[];
  /** The attributes that only follow from others, and are not shown. They are separated by spaces. */
  computed?: string;
  /** Returns the risks of deleting the resource. */
  loss?(subject: Subject): Risk[];
  /** Set if the settings also apply to resources that the user's app adds. */
  judgesAny?: true;
}

export function attributePath(attribute: string): Path {
  return attribute.split(".").map((key) => (/^\d+$/.test(key) ? Number(key) : key));
}

export function at(side: unknown, attribute: string): unknown {
  return valueAt(side, attributePath(attribute));
}

/** Returns an `owner` function for the resources that have one of these Terraform names. */
export function named(names: Record<string, string>): ResourceType["owner"] {
  return ({ name, index }) =>
    Object.hasOwn(names, name)
      ? { name: `${names[name]}${typeof index === "string" ? ` in ${index}` : ""}` }
      : undefined;
}

/** Recovers the config key from the Terraform name that was derived from it. */
export function keyIn(terraformName: string): string {
  return terraformName.replace(/__[\da-f]{8}$/, "").replace(/^_(?=[\d-])/, "");
}

/** Treats an unknown value as unset. It is for attributes that AWS fills in unless they are set. */
export const ifSet = (value: unknown): unknown => (value === UNKNOWN ? undefined : value);

export const loses = (before: unknown, after: unknown): boolean => gains(after, before);
export const falls = (before: unknown, after: unknown): boolean => Number(after ?? NaN) < Number(before ?? NaN);
export const isEdited = (_before: unknown, _after: unknown, { resource }: Subject): boolean =>
  Boolean(resource.change.before);
