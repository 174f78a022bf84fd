import { valueAt } from "../../data/values";
import { SECRET_RESOURCE_TYPE } from "../../eks/terraform-addresses";
import { TAKEOVER_REASON } from "../plan/chart-changes";
import type { StackPlan } from "../plan/stack-plan";
import { StateDraft } from "../../clients/terraform/state-draft";
import { pushState } from "../../clients/terraform/state";

/**
 * Adds the Secrets that the plan takes over to the state, so that Terraform updates them and does not try to create them.
 * `terraform import` would store their values. Resolves to whether there were any.
 */
export async function importExistingSecrets({ resources, terraform }: StackPlan): Promise<boolean> {
  const secrets = resources.filter(
    ({ type, action_reason }) => type === SECRET_RESOURCE_TYPE && action_reason === TAKEOVER_REASON,
  );
  if (secrets.length === 0) return false;
  const draft = new StateDraft(await terraform.run("state", "pull"));
  for (const secret of secrets) {
    const { before } = secret.change;
    const id = ["namespace", "name"].map((key) => valueAt(before, ["metadata", 0, key])).join("/");
    draft.add(secret, { schema_version: 0, attributes: { ...(before as object), id } });
  }
  await pushState(terraform, draft.text);
  return true;
}
