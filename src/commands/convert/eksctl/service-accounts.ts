import { serviceAccounts } from "../../../config/workload-identity";
import { valueAt } from "../../../data/values";
import { Draft } from "../draft";
import type { Input } from "../input";
import type { Context } from "./context";
import { importPermissions, type Permissions, permissionsAt, refusePermissions } from "./permissions";

interface Account {
  input: Input;
  namespace: Input;
  name: Input;
  roleArn: Input;
  permissions: Permissions;
  settings: { identity?: "irsa"; create?: false };
}

export function importServiceAccounts(context: Context): void {
  const iam = context.root.at("iam");
  for (const input of iam.at("serviceAccounts").items()) {
    const metadata = input.at("metadata");
    const settings = { identity: "irsa" as const, ...(input.at("roleOnly").flag() && { create: false as const }) };
    const [namespace, name, roleArn] = [metadata.at("namespace"), metadata.at("name"), input.at("attachRoleARN")];
    add({ input, namespace, name, roleArn, permissions: permissionsAt(input, "attach"), settings }, context);
  }
  for (const input of iam.at("podIdentityAssociations").items()) {
    const settings = input.at("createServiceAccount").flag() ? {} : { create: false as const };
    const [namespace, name, roleArn] = [input.at("namespace"), input.at("serviceAccountName"), input.at("roleARN")];
    if (input.at("policy").text()) {
      input.unsupported("ekstack has no session policies, and without this one the pods could do more than they may.");
    } else add({ input, namespace, name, roleArn, permissions: permissionsAt(input, "permission"), settings }, context);
  }
}

function add(
  { input, namespace, name, roleArn, permissions, settings }: Account,
  { config, partition }: Context,
): void {
  const key = `${namespace.text() ?? "default"}/${name.text() ?? ""}`;
  if (!serviceAccounts.keyType.safeParse(key).success) {
    input.unsupported(`"${key}" is not the namespace and name of a service account.`);
  } else if (valueAt(config.data, ["serviceAccounts", key])) {
    input.unsupported(`${key} has a role already, and can have only one.`);
  } else {
    const account = new Draft(serviceAccounts.valueType, settings);
    for (const part of [namespace, name]) part.carried();
    for (const field of ["labels", "annotations"]) {
      const given = input.at("metadata", field);
      if (settings.create === false) given.changed("The ServiceAccount is not created, so eksctl ignores these too.");
      else account.copyTexts(field, given.entries());
    }
    if (!settings.identity) {
      account.put("targetRoleArn", input.at("targetRoleARN").text(), input.at("targetRoleARN"));
      account.set("disableSessionTags", input.at("disableSessionTags").flag() || undefined);
    }
    if (!roleArn.text()) {
      account.put("roleName", input.at("roleName").text(), input.at("roleName"));
      importPermissions(permissions, account, partition);
    } else if (account.put("roleArn", roleArn.text(), roleArn)) refusePermissions(permissions, input.at("roleName"));
    else return void input.unsupported(`${roleArn.key} is not the ARN of a role, so ${key} is left out.`);
    config.include(["serviceAccounts", key], account);
  }
}
