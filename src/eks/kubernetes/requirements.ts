export type Labels = Readonly<Record<string, string>>;

/** A NodePool requirement, a node affinity expression or a label selector expression: they share one shape. */
export interface Requirement {
  key: string;
  operator: string;
  values?: readonly string[];
}

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export interface Toleration {
  key?: string;
  operator?: string;
  value?: string;
  effect?: string;
}

function parseInteger(text: string | undefined): number {
  return text !== undefined && /^[+-]?\d+$/.test(text) ? Number(text) : NaN;
}

/** Whether a label with this value, or no label at all, meets the requirement, by the scheduler's rules. */
export function requirementAllows({ operator, values = [] }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case "In":
      return value !== undefined && values.includes(value);
    case "NotIn":
      return value === undefined || !values.includes(value);
    case "Exists":
      return value !== undefined;
    case "DoesNotExist":
      return value === undefined;
    case "Gt":
      return values.length === 1 && parseInteger(value) > parseInteger(values[0]);
    case "Lt":
      return values.length === 1 && parseInteger(value) < parseInteger(values[0]);
    default:
      return false;
  }
}

export function satisfiesRequirements(labels: Labels, requirements: readonly Requirement[]): boolean {
  return requirements.every((each) =>
    requirementAllows(each, Object.hasOwn(labels, each.key) ? labels[each.key] : undefined),
  );
}

/** A `nodeSelector` or `matchLabels`, as requirements. */
export function selectorRequirements(selector: Labels = {}): Requirement[] {
  return Object.entries(selector).map(([key, value]) => ({ key, operator: "In", values: [value] }));
}

export function tolerates({ key, operator, value = "", effect }: Toleration, taint: Taint): boolean {
  if (effect && effect !== taint.effect) return false;
  if (key && key !== taint.key) return false;
  return operator === "Exists" || ((!operator || operator === "Equal") && value === (taint.value ?? ""));
}

/** The taints that keep a pod with these tolerations off a node. PreferNoSchedule never does. */
export function untoleratedTaints<T extends Taint>(taints: readonly T[], tolerations: readonly Toleration[] = []): T[] {
  return taints.filter(
    (taint) => taint.effect !== "PreferNoSchedule" && !tolerations.some((each) => tolerates(each, taint)),
  );
}
