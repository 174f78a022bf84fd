import { scopeOfKind } from "./kinds";
import data from "./types.data.json";

/**
 * The fields of Kubernetes' own kinds, by type. A type is the name of another, `[]T`, `{}T`, `string`, `number`,
 * `boolean`, `IntOrString` or `any`. `scripts/kubernetes-types.ts` writes them.
 */
const API_TYPES: Readonly<Record<string, Readonly<Record<string, string>> | undefined>> = data;

export function fieldsOfApiType(type: string): Readonly<Record<string, string>> | undefined {
  return API_TYPES[type];
}

/** Returns the name of a kind's type, or `any` for a kind that a CRD defines. */
export function apiTypeOfKind({
  apiVersion,
  group,
  kind,
}: {
  apiVersion: string;
  group: string;
  kind: string;
}): string {
  const type = apiVersion.replace(/.*\//, "").toUpperCase() + kind;
  return scopeOfKind(group, kind) && API_TYPES[type] ? type : "any";
}

/** The type of a field, a list's item or a mapping's value. Undefined for a field that the type does not have. */
export function apiTypeOfField(type: string, key: PropertyKey): string | undefined {
  if (/^(\[\]|\{\})/.test(type)) return type.slice(2);
  const fields = API_TYPES[type];
  if (!fields) return "any";
  return Object.hasOwn(fields, key) ? fields[String(key)] : undefined;
}
