import type { Checkout } from "./checkout";
import { ok } from "./checkout";

export interface ShownChange {
  address: string;
  name: string;
  place?: string;
  effect: string;
  why: string;
  risks: string[];
  drift?: true;
  fields: { path: string; before: unknown; after: unknown }[];
  roll?: { nodes: number; pods: number; blockedBy: string[] };
}

/** What `ekstack plan --json` prints, with its exit code, and every field with the risks of its change. */
export async function planOf(checkout: Checkout, ...flags: string[]) {
  const result = await checkout.ekstack(["plan", "--json", ...flags]);
  if (!result.stdout) ok(result);
  const plan = JSON.parse(result.stdout);
  const changes: ShownChange[] = plan.changes;
  const fields = changes.flatMap(({ fields, risks }) => fields.map((field) => ({ ...field, risks })));
  return { ...plan, changes, fields, exitCode: result.exitCode };
}
