import { serviceAccounts } from "../../../config/workload-identity";
import { valueAt } from "../../../data/values";
import { OutputDraft } from "../output-draft";
import type { InputValue } from "../input-value";
import type { EksctlImportContext } from "./context";
import { importPermissions, type EksctlPermissions, permissionsAt, reportUnusedPermissions } from "./permissions";

interface EksctlServiceAccount {
  input: InputValue;
  namespace: InputValue;
  name: InputValue;
  roleArn: InputValue;
  permissions: EksctlPermissions;
  settings: { identity?: "irsa"; create?: false };
}

export function importServiceAccounts(context: EksctlImportContext): void {
  const iam = context.inputRoot.at("iam");
  for (const input of iam.at("serviceAccounts").items()) {
    const metadata = input.at("metadata");
    const settings = { identity: "irsa" as const, ...(input.at("roleOnly").flag() && { create: false as const }) };
    const namespace = metadata.at("namespace");
    const name = metadata.at("name");
    const roleArn = input.at("attachRoleARN");
    addServiceAccount(
      { input, namespace, name, roleArn, permissions: permissionsAt(input, "attach"), settings },
      context,
    );
  }
  for (const input of iam.at("podIdentityAssociations").items()) {
    const settings = input.at("createServiceAccount").flag() ? {} : { create: false as const };
    const namespace = input.at("namespace");
    const name = input.at("serviceAccountName");
    const roleArn = input.at("roleARN");
    if (input.at("policy").text()) {
      input.markUnsupported(
        "ekstack has no session policies, and without this one the pods could do more than they may.",
      );
    } else
      addServiceAccount(
        { input, namespace, name, roleArn, permissions: permissionsAt(input, "permission"), settings },
        context,
      );
  }
}

function addServiceAccount(
  { input, namespace, name, roleArn, permissions, settings }: EksctlServiceAccount,
  { config, partition }: EksctlImportContext,
): void {
  const key = `${namespace.text() ?? "default"}/${name.text() ?? ""}`;
  if (!serviceAccounts.keyType.safeParse(key).success) {
    input.markUnsupported(`"${key}" is not the namespace and name of a service account.`);
  } else if (valueAt(config.data, ["serviceAccounts", key])) {
    input.markUnsupported(`${key} has a role already, and can have only one.`);
  } else {
    const serviceAccount = new OutputDraft(serviceAccounts.valueType, settings);
    for (const part of [namespace, name]) part.markMappedByDefault();
    for (const field of ["labels", "annotations"]) {
      const metadataInput = input.at("metadata", field);
      if (settings.create === false)
        metadataInput.markChanged("The ServiceAccount is not created, so eksctl ignores these too.");
      else serviceAccount.copyStringEntries(field, metadataInput.entries());
    }
    if (!settings.identity) {
      serviceAccount.setIfValid("targetRoleArn", input.at("targetRoleARN").text(), input.at("targetRoleARN"));
      serviceAccount.set("disableSessionTags", input.at("disableSessionTags").flag() || undefined);
    }
    if (!roleArn.text()) {
      serviceAccount.setIfValid("roleName", input.at("roleName").text(), input.at("roleName"));
      importPermissions(permissions, serviceAccount, partition);
    } else if (serviceAccount.setIfValid("roleArn", roleArn.text(), roleArn))
      reportUnusedPermissions(permissions, input.at("roleName"));
    else return void input.markUnsupported(`${roleArn.key} is not the ARN of a role, so ${key} is left out.`);
    config.include(["serviceAccounts", key], serviceAccount);
  }
}
