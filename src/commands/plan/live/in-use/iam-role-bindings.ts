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
  side: "before" | "after",
): IamRoleBinding[] {
  const ofResources = resources.flatMap(({ type, change }): IamRoleBinding[] => {
    const values = change.actions.includes("forget") ? change.before : change[side];
    if (!values) return [];
    if (type === POD_IDENTITY_ASSOCIATION_TYPE) return [podIdentityBinding(values)];
    return type === "aws_eks_addon" ? addonBindings(values) : [];
  });
  return [...ofResources, ...annotationBindings(objects, side)];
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
  const namespace = namespaceOfAddon(addon);
  const roleArn = stringField(values, "service_account_role_arn");
  const account = `ServiceAccount/${namespace}/${KNOWN_ADDONS[addon]?.serviceAccount}`;
  return [
    ...arrayField(values, "pod_identity_association").map((each) =>
      podIdentityBinding({ ...(each as object), namespace }),
    ),
    ...(roleArn ? [{ account, roleArn, identity: "irsa" as const }] : []),
  ];
}

function annotationBindings(objects: RemainingObjects, side: "before" | "after"): IamRoleBinding[] {
  const arns = new Map(
    objects.ofKind("ServiceAccount").map((each) => [objectNameOf(each), stringField(each, ...ROLE_ANNOTATION)]),
  );
  const unknown: IamRoleBinding[] = [];
  for (const [account, planned] of objects.planned) {
    if (planned.kind !== "ServiceAccount" || !planned.isChanged) continue;
    if (side === "after" && !planned.isDeleted && !planned.after) unknown.push({ account, identity: "irsa" });
    const isWritten = [planned.before, planned.after].some((each) => stringField(each, ...ROLE_ANNOTATION));
    if (isWritten) arns.set(account, stringField(planned[side], ...ROLE_ANNOTATION));
  }
  const known = [...arns].filter(([, roleArn]) => roleArn);
  return [...known.map(([account, roleArn]): IamRoleBinding => ({ account, roleArn, identity: "irsa" })), ...unknown];
}
