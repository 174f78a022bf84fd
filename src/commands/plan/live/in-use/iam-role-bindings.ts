import type { ResourceChange } from "../../../../clients/terraform/plan-json";
import { KNOWN_ADDONS, namespaceOfAddon } from "../../../../eks/addons";
import { arrayField, stringField } from "../../../../fit/objects";
import { objectNameOf } from "./planned-objects";
import type { RemainingObjects } from "./remaining-objects";
import { serviceAccountOf, POD_IDENTITY_ASSOCIATION_TYPE } from "./removals";

/** The link that gives the pods of a ServiceAccount an IAM role, through Pod Identity or IRSA. */
export interface IamRoleBinding {
  /** `ServiceAccount/NAMESPACE/NAME`. */
  account: string;
  /** Absent if the role has not been created yet. */
  roleArn?: string;
  identity: "podIdentity" | "irsa";
}

const ROLE_ANNOTATION = ["metadata", "annotations", "eks.amazonaws.com/role-arn"];

/** Returns the IAM roles of the ServiceAccounts, either before or after the plan is applied. */
export function iamRoleBindings(
  resources: readonly ResourceChange[],
  objects: RemainingObjects,
  phase: "before" | "after",
): IamRoleBinding[] {
  const resourceBindings = resources.flatMap(({ type, change }): IamRoleBinding[] => {
    const values = change.actions.includes("forget") ? change.before : change[phase];
    if (!values) return [];
    if (type === POD_IDENTITY_ASSOCIATION_TYPE) return [podIdentityBinding(values)];
    return type === "aws_eks_addon" ? addonBindings(values) : [];
  });
  return [...resourceBindings, ...annotationBindings(objects, phase)];
}

function podIdentityBinding(association: unknown): IamRoleBinding {
  return {
    account: serviceAccountOf(association),
    roleArn: stringField(association, "role_arn"),
    identity: "podIdentity",
  };
}

function addonBindings(values: unknown): IamRoleBinding[] {
  const addon = stringField(values, "addon_name") ?? "";
  const namespace = stringField(values, "namespace_config", 0, "namespace") ?? namespaceOfAddon(addon);
  const roleArn = stringField(values, "service_account_role_arn");
  const account = `ServiceAccount/${namespace}/${KNOWN_ADDONS[addon]?.serviceAccount}`;
  return [
    ...arrayField(values, "pod_identity_association").map((each) =>
      podIdentityBinding({ ...(each as object), namespace }),
    ),
    ...(roleArn ? [{ account, roleArn, identity: "irsa" as const }] : []),
  ];
}

function annotationBindings(objects: RemainingObjects, phase: "before" | "after"): IamRoleBinding[] {
  const roleArnsByAccount = new Map(
    objects.ofKind("ServiceAccount").map((each) => [objectNameOf(each), stringField(each, ...ROLE_ANNOTATION)]),
  );
  const unknownBindings: IamRoleBinding[] = [];
  for (const [account, plannedObject] of objects.planned) {
    if (plannedObject.kind !== "ServiceAccount" || !plannedObject.isChanged) continue;
    if (phase === "after" && !plannedObject.isDeleted && !plannedObject.after)
      unknownBindings.push({ account, identity: "irsa" });
    const hasRoleAnnotation = [plannedObject.before, plannedObject.after].some((each) =>
      stringField(each, ...ROLE_ANNOTATION),
    );
    if (hasRoleAnnotation) roleArnsByAccount.set(account, stringField(plannedObject[phase], ...ROLE_ANNOTATION));
  }
  const knownArns = [...roleArnsByAccount].filter(([, roleArn]) => roleArn);
  return [
    ...knownArns.map(([account, roleArn]): IamRoleBinding => ({ account, roleArn, identity: "irsa" })),
    ...unknownBindings,
  ];
}
