// How the attributes of a type of resource are shown and judged.
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { type Path, valueAt } from "../../../data/values";
import type { PlanContext } from "../context";
import { gains, UNKNOWN } from "../fields";
import type { Risk } from "../label";

/** What of the config a resource stands for. */
export interface Owner {
  name: string;
  /** The section of the config that holds its keys. */
  section?: Path;
}

export interface Subject extends PlanContext {
  resource: ResourceChange;
  /** Absent for a resource that the app has added. */
  owner?: Owner;
}

export interface Setting {
  /** Its key in the config. One that starts with a dot lies in the owner's section. Defaults to the attribute's name. */
  key?: string | ((subject: Subject) => string);
  /** The attributes that it accounts for, as `vpc_config.0.subnet_ids`, with spaces between them. */
  from: string;
  /** Its value as the config spells it, from the first attribute or from the whole resource. */
  read?(value: never, side: unknown): unknown;
  /** Its old and new value, where they do not follow from one side each. */
  both?(subject: Subject, sides: [unknown, unknown]): [unknown, unknown];
  /** A risk, and whether this edit has it. A resource that is deleted is judged by `loss` alone. */
  risk?: [Risk, (before: never, after: never, subject: Subject) => boolean];
  /** The risk of an edit in the other direction. One edit can have both. */
  reverseRisk?: Setting["risk"];
}

/** An update of an attribute that is neither in `settings` nor `computed` has the risk `unknown`. */
export interface ResourceType {
  /** Nothing for a resource that the stacks did not make. */
  owner(resource: ResourceChange, around: PlanContext): Owner | undefined;
  settings: Setting[];
  /** Attributes that only follow from others. */
  computed?: string;
  /** The risks of deleting it. */
  loss?(subject: Subject): Risk[];
  /** Its settings cover resources that the app adds, too. */
  judgesAny?: true;
}

export function attributePath(attribute: string): Path {
  return attribute.split(".").map((key) => (/^\d+$/.test(key) ? Number(key) : key));
}

export function at(side: unknown, attribute: string): unknown {
  return valueAt(side, attributePath(attribute));
}

/** The owner of resources that have one of these Terraform names. */
export function named(names: Record<string, string>): ResourceType["owner"] {
  return ({ name, index }) =>
    Object.hasOwn(names, name)
      ? { name: `${names[name]}${typeof index === "string" ? ` in ${index}` : ""}` }
      : undefined;
}

/** The user's own name, from a Terraform name that was made of it. */
export function keyIn(terraformName: string): string {
  return terraformName.replace(/__[\da-f]{8}$/, "").replace(/^_(?=[\d-])/, "");
}

/** For an attribute that AWS fills in unless it is set. */
export const ifSet = (value: unknown): unknown => (value === UNKNOWN ? undefined : value);

export const loses = (before: unknown, after: unknown): boolean => gains(after, before);
export const falls = (before: unknown, after: unknown): boolean => Number(after ?? NaN) < Number(before ?? NaN);
export const isEdited = (_before: unknown, _after: unknown, { resource }: Subject): boolean =>
  Boolean(resource.change.before);
