import type { CloudClient } from "../../clients/terraform-cloud/client";
import type { CloudBackendSettings } from "../../config/state";
import type { SetupChange, Workspace } from "./workspaces";

interface Variable {
  key: string;
  /** Null when it is sensitive. */
  value: string | null;
  category: "env" | "terraform";
  sensitive: boolean;
}

/**
 * Returns the variables for dynamic AWS credentials. The role of each phase is set explicitly, because that overrides a
 * `TFC_AWS_RUN_ROLE_ARN` from an earlier setup or a variable set.
 */
function dynamicCredentialVariables({ applyRole, planRole = applyRole }: CloudBackendSettings): Record<string, string> {
  // Dynamic credentials need a role for each phase. With a plan role alone, they would fail every apply.
  if (!planRole || !applyRole) return {};
  return {
    TFC_AWS_PLAN_ROLE_ARN: planRole,
    TFC_AWS_APPLY_ROLE_ARN: applyRole,
    // This is set last, so that no run starts with dynamic credentials on and no role.
    TFC_AWS_PROVIDER_AUTH: "true",
  };
}

/** Sets the variables for dynamic AWS credentials, and leaves all others alone. */
export async function variableChanges(
  client: CloudClient,
  state: CloudBackendSettings,
  workspace: Workspace,
): Promise<SetupChange[]> {
  const variables = Object.entries(dynamicCredentialVariables(state));
  const path = (): string => `${workspace.path}/vars`;
  const existingVariables = workspace.resource && variables.length ? await client.list<Variable>(path()) : [];

  return variables.flatMap(([key, value]): SetupChange[] => {
    const description = `set ${key}=${value} in ${workspace.name}`;
    const create = (): Promise<unknown> =>
      client.send("POST", path(), { type: "vars", attributes: { key, value, category: "env" } });
    const existingVariable = existingVariables.find(
      ({ attributes }) => attributes.key === key && attributes.category === "env",
    );
    if (!existingVariable) return [{ description, apply: create }];
    // A sensitive value cannot be read or made readable. The variable is recreated, so that the next setup can compare
    // it.
    if (existingVariable.attributes.sensitive) {
      const apply = (): Promise<unknown> => client.send("DELETE", `${path()}/${existingVariable.id}`).then(create);
      return [{ description: `${description}, in place of a sensitive value`, apply }];
    }
    if (existingVariable.attributes.value === value) return [];
    const data = { type: "vars", id: existingVariable.id, attributes: { value } };
    const apply = (): Promise<unknown> => client.send("PATCH", `${path()}/${existingVariable.id}`, data);
    return [
      { description: `${description}, in place of ${existingVariable.attributes.value || "an empty value"}`, apply },
    ];
  });
}
