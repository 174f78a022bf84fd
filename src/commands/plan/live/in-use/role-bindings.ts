import type { ResourceChange } from "../../../../clients/terraform/plan-json";
import { ADDONS, namespaceOfAddon } from "../../../../eks/addons";
import { listOf, textOf } from "../../../../fit/objects";
import { objectNameOf } from "./planned-objects";
import type { RemainingObjects } from "./remaining-objects";
import { accountOf, ASSOCIATION_TYPE } from "./removals";

/** The link that gives the pods of a ServiceAccount an IAM role, through Pod Identity or IRSA. */
export interface RoleBinding {
  /** `ServiceAccount/NAMESPACE/NAME`. */
  account: string;
  /** Absent if the role has not been created yet. */
  roleArn?: string;
  identity: "podIdentity" | "irsa";
}

const ROLE_ANNOTATION = ["metadata", "annotations", "eks.amazonaws.com/role-arn"];

/** Returns the IAM roles of the ServiceAccounts, either before or after the plan is applied. */
export function roleBindings(
  resources: readonly ResourceChange[],
  objects: RemainingObjects,
  side: "before" | "after",
): RoleBinding[] {
  const ofResources = resources.flatMap(({ type, change }): RoleBinding[] => {
    const values = change.actions.includes("forget") ? change.before : change[side];
    if (!values) return [];
    if (type === ASSOCIATION_TYPE) return [podIdentity(values)];
    return type === "aws_eks_addon" ? addonBindings(values) : [];
  });
  return [...ofResources, ...annotationBindings(objects, side)];
}

function podIdentity(association: unknown): RoleBinding {
  return { account: accountOf(association), roleArn: textOf(association, "role_arn"), identity: "podIdentity" };
}

function addonBindings(values: unknown): RoleBinding[] {
  const addon = textOf(values, "addon_name") ?? "";
  const namespace = namespaceOfAddon(addon);
  const roleArn = textOf(values, "service_account_role_arn");
  const account = `ServiceAccount/${namespace}/${ADDONS[addon]?.serviceAccount}`;
  return [
    ...listOf(values, "pod_identity_association").map((each) => podIdentity({ ...(each as object), namespace })),
    ...(roleArn ? [{ account, roleArn, identity: "irsa" as const }] : []),
  ];
}

function annotationBindings(objects: RemainingObjects, side: "before" | "after"): RoleBinding[] {
  const arns = new Map(
    objects.ofKind("ServiceAccount").map((each) => [objectNameOf(each), textOf(each, ...ROLE_ANNOTATION)]),
  );
  const unknown: RoleBinding[] = [];
  for (const [account, planned] of objects.planned) {
    if (planned.kind !== "ServiceAccount" || !planned.isChanged) continue;
    if (side === "after" && !planned.isDeleted && !planned.after) unknown.push({ account, identity: "irsa" });
    const isWritten = [planned.before, planned.after].some((each) => textOf(each, ...ROLE_ANNOTATION));
    if (isWritten) arns.set(account, textOf(planned[side], ...ROLE_ANNOTATION));
  }
  const known = [...arns].filter(([, roleArn]) => roleArn);
  return [...known.map(([account, roleArn]): RoleBinding => ({ account, roleArn, identity: "irsa" })), ...unknown];
}
