import type { Requirement, Taint } from "../eks/kubernetes/requirements";

/** Formats a requirement, such as `kubernetes.io/arch=arm64` or `eks.amazonaws.com/instance-cpu Gt [8]`. */
export function requirementText({ key, operator, values = [] }: Requirement): string {
  if (operator === "In" && values.length === 1) return `${key}=${values[0]}`;
  const shownValues = values.length > 6 ? [...values.slice(0, 4), `and ${values.length - 4} more`] : values;
  return values.length ? `${key} ${operator} [${shownValues.join(", ")}]` : `${key} ${operator}`;
}

export function taintText({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ""}:${effect}`;
}

/**
 * Formats an amount, such as `1.5`, `512Mi` or `6.74Gi`. It rounds bytes down by default, so that a request for the
 * free amount that is shown does fit.
 */
export function amountText(resource: string, amount: number, round = Math.floor): string {
  const isInBytes = resource === "memory" || resource === "ephemeral-storage" || resource.startsWith("hugepages-");
  if (!isInBytes) return String(Math.round(amount * 1000) / 1000);
  return amount < 2 ** 30 ? `${round(amount / 2 ** 20)}Mi` : `${round((amount / 2 ** 30) * 100) / 100}Gi`;
}
