// Builds the redacted plan that Terraform Cloud shows to users who are not admins of the workspace.
import { hash } from "node:crypto";
import { mapValues } from "es-toolkit/object/mapValues";
import { pickBy } from "es-toolkit/object/pickBy";

interface PlanChange {
  before: unknown;
  after: unknown;
  before_sensitive: unknown;
  after_sensitive: unknown;
}

type ResourceChanges = { type: string; change: PlanChange }[];

export interface PlanJson {
  format_version: string;
  resource_changes?: ResourceChanges;
  resource_drift?: ResourceChanges;
  output_changes?: Record<string, PlanChange>;
  relevant_attributes?: unknown;
}

/** What `terraform providers schema -json` prints. */
export interface ProviderSchemas {
  format_version: string;
  provider_schemas?: Record<
    string,
    Partial<Record<"resource_schemas" | "data_source_schemas", Record<string, object>>>
  >;
}

/**
 * Masks the sensitive parts of a value. `marks` has the shape of the value, with `true` where it is sensitive. Strings
 * are hashed, so equal strings stay equal and different strings stay different.
 */
function maskSensitive(value: unknown, marks: unknown): unknown {
  if (!marks || value === null) return value;
  const maskChild = (child: unknown, key: string | number): unknown =>
    maskSensitive(child, marks === true || (marks as Record<string | number, unknown>)[key]);
  if (Array.isArray(value)) return value.map(maskChild);
  if (typeof value === "object") return mapValues(value as Record<string, unknown>, maskChild);
  return typeof value === "string" ? hash("sha256", value) : null;
}

function redactChange(change: PlanChange): PlanChange {
  const { before, before_sensitive, after, after_sensitive } = change;
  return { ...change, before: maskSensitive(before, before_sensitive), after: maskSensitive(after, after_sensitive) };
}

export function redactPlan(plan: PlanJson, schemas: ProviderSchemas): object {
  const { resource_changes = [], resource_drift = [], output_changes = {} } = plan;
  const types = new Set([...resource_changes, ...resource_drift].map(({ type }) => type));
  const redactAll = (changes: ResourceChanges): object[] =>
    changes.map((each) => ({ ...each, change: redactChange(each.change) }));
  const pickUsedSchemas = (schemasByType: Record<string, object> = {}): object =>
    pickBy(schemasByType, (_, type) => types.has(type));
  return {
    plan_format_version: plan.format_version,
    output_changes: mapValues(output_changes, redactChange),
    resource_changes: redactAll(resource_changes),
    resource_drift: redactAll(resource_drift),
    relevant_attributes: plan.relevant_attributes,
    provider_format_version: schemas.format_version,
    provider_schemas: mapValues(schemas.provider_schemas ?? {}, (provider) => ({
      resource_schemas: pickUsedSchemas(provider.resource_schemas),
      data_source_schemas: pickUsedSchemas(provider.data_source_schemas),
    })),
  };
}
