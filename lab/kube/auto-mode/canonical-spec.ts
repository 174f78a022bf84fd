import { canonicalDuration } from "../../../src/eks/kubernetes/duration";
import { canonicalQuantity } from "../../../src/eks/kubernetes/quantity";
import type { NodePoolSpec } from "../crds/types";

/**
 * Returns the merge patch that rewrites the spec's quantities and durations in canonical form, as a controller written
 * in Go would, or undefined if nothing would change. The patch has only the fields that change, because the writer of a
 * field takes over its ownership from Terraform.
 */
export function canonicalSpecPatch({ limits = {}, template, disruption }: NodePoolSpec): object | undefined {
  const patch: Record<string, unknown> = {};

  const changedLimits = Object.entries(limits).flatMap(([name, amount]) => {
    const canonical = canonicalQuantity(amount);
    return canonical === undefined || canonical === String(amount) ? [] : [[name, canonical]];
  });
  if (changedLimits.length > 0) patch.limits = Object.fromEntries(changedLimits);

  const terminationGracePeriod = canonicalDuration(template.spec.terminationGracePeriod);
  if (terminationGracePeriod !== template.spec.terminationGracePeriod) {
    patch.template = { spec: { terminationGracePeriod } };
  }

  if (disruption.budgets.some(({ duration }) => canonicalDuration(duration) !== duration)) {
    const budgets = disruption.budgets.map((budget) => ({ ...budget, duration: canonicalDuration(budget.duration) }));
    patch.disruption = { budgets };
  }
  return Object.keys(patch).length > 0 ? patch : undefined;
}
