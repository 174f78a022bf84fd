import { valueAt } from "../../../data/values";
import { gainsItems, asList } from "../fields";
import { isExistingObject, isSet, type ObjectRiskRule, podSpecRiskRules, riskRule } from "./object-rule";

type PolicyRule = Partial<Record<"apiGroups" | "resources" | "verbs" | "resourceNames" | "nonResourceURLs", string[]>>;

/** Whether any rule allows a verb on something that none of the old rules allowed it on. */
function rbacRulesAllowMore(before: PolicyRule[] | null, after: PolicyRule[] | null): boolean {
  const listCovers = (list: string[] = [], item: string): boolean => list.includes("*") || list.includes(item);
  const wasAllowed = (verb: string, test: (oldRule: PolicyRule) => boolean): boolean =>
    (before ?? []).some((oldRule) => listCovers(oldRule.verbs, verb) && test(oldRule));
  return (after ?? []).some(
    ({ verbs = [], apiGroups = [], resources = [], resourceNames = [], nonResourceURLs = [] }) => {
      const coversResourceNames = ({ resourceNames: names = [] }: PolicyRule): boolean =>
        names.length === 0 || (resourceNames.length > 0 && !gainsItems(names, resourceNames));
      const targetMatchers = [
        ...nonResourceURLs.map((url) => (oldRule: PolicyRule) => listCovers(oldRule.nonResourceURLs, url)),
        ...apiGroups.flatMap((group) =>
          resources.map(
            (name) => (oldRule: PolicyRule) =>
              listCovers(oldRule.apiGroups, group) &&
              listCovers(oldRule.resources, name) &&
              coversResourceNames(oldRule),
          ),
        ),
      ];
      return verbs.some((verb) => targetMatchers.some((matchesTarget) => !wasAllowed(verb, matchesTarget)));
    },
  );
}

/** The default ClusterRoles of Kubernetes, from the least to the most privileged. */
const DEFAULT_ROLES = ["view", "edit", "admin", "cluster-admin"];
const privilegeRankOf = (ref: unknown): number =>
  valueAt(ref, ["kind"]) === "ClusterRole" ? DEFAULT_ROLES.indexOf(String(valueAt(ref, ["name"]))) : -1;
const subjectsOf = (subjects: unknown): unknown[] =>
  asList<object>(subjects).map((each) => ["kind", "namespace", "name"].map((key) => valueAt(each, [key])).join());
const hostPathsOf = (volumes: unknown): unknown[] =>
  asList<object>(volumes).flatMap((each) => valueAt(each, ["hostPath", "path"]) ?? []);

const BINDING_KINDS = "RoleBinding ClusterRoleBinding";

export const ACCESS_RULES: ObjectRiskRule[] = [
  riskRule("Role ClusterRole", "rules", rbacRulesAllowMore),
  riskRule("ClusterRole", "aggregationRule", isSet),
  riskRule(
    "ClusterRole",
    "metadata labels *",
    (_, after, { path }) => Boolean(after) && /aggregate-to/.test(String(path[2])),
  ),
  riskRule(BINDING_KINDS, "subjects", (before, after) => gainsItems(subjectsOf(before), subjectsOf(after))),
  riskRule(
    BINDING_KINDS,
    "roleRef",
    (before, after) => privilegeRankOf(after) < 0 || privilegeRankOf(after) > privilegeRankOf(before),
  ),
  riskRule("ServiceAccount", "metadata annotations eks.amazonaws.com/role-arn", isSet),
  riskRule(
    "ConfigMap",
    "data *",
    (_, after, { name, namespace }) => Boolean(after) && `${namespace}/${name}` === "kube-system/aws-auth",
  ),
  riskRule("NodeClass", "spec role", isExistingObject),
  riskRule("NodeClass", "spec instanceProfile", isExistingObject),
  riskRule("PersistentVolume", "spec hostPath", isSet),
  ...podSpecRiskRules("serviceAccountName", (...edit) => isExistingObject(...edit) && isSet(edit[0], edit[1])),
  ...["hostNetwork", "hostPID", "hostIPC"].flatMap((key) => podSpecRiskRules(key, isSet)),
  ...podSpecRiskRules("volumes", (before, after) => gainsItems(hostPathsOf(before), hostPathsOf(after))),
  ...["containers", "initContainers"].flatMap((list) => [
    ...podSpecRiskRules(`${list} * securityContext privileged`, isSet),
    ...podSpecRiskRules(`${list} * securityContext capabilities add`, gainsItems),
  ]),
];
