import { valueAt } from "../../../data/values";
import { gains, itemsOf } from "../fields";
import { isEdited, isSet, type ObjectRule, podRule, rule } from "./object-rule";

type PolicyRule = Partial<Record<"apiGroups" | "resources" | "verbs" | "resourceNames" | "nonResourceURLs", string[]>>;

/** Whether any rule allows a verb on something that none of the old rules allowed it on. */
function allowsMore(before: PolicyRule[] | null, after: PolicyRule[] | null): boolean {
  const has = (all: string[] = [], item: string): boolean => all.includes("*") || all.includes(item);
  const wasAllowed = (verb: string, test: (old: PolicyRule) => boolean): boolean =>
    (before ?? []).some((old) => has(old.verbs, verb) && test(old));
  return (after ?? []).some(
    ({ verbs = [], apiGroups = [], resources = [], resourceNames = [], nonResourceURLs = [] }) => {
      const hasNames = ({ resourceNames: names = [] }: PolicyRule): boolean =>
        names.length === 0 || (resourceNames.length > 0 && !gains(names, resourceNames));
      const targets = [
        ...nonResourceURLs.map((url) => (old: PolicyRule) => has(old.nonResourceURLs, url)),
        ...apiGroups.flatMap((group) =>
          resources.map(
            (name) => (old: PolicyRule) => has(old.apiGroups, group) && has(old.resources, name) && hasNames(old),
          ),
        ),
      ];
      return verbs.some((verb) => targets.some((target) => !wasAllowed(verb, target)));
    },
  );
}

/** The default ClusterRoles of Kubernetes, from the least to the most privileged. */
const DEFAULT_ROLES = ["view", "edit", "admin", "cluster-admin"];
const rankOf = (ref: unknown): number =>
  valueAt(ref, ["kind"]) === "ClusterRole" ? DEFAULT_ROLES.indexOf(String(valueAt(ref, ["name"]))) : -1;
const subjectsOf = (all: unknown): unknown[] =>
  itemsOf<object>(all).map((each) => ["kind", "namespace", "name"].map((key) => valueAt(each, [key])).join());
const hostPathsOf = (volumes: unknown): unknown[] =>
  itemsOf<object>(volumes).flatMap((each) => valueAt(each, ["hostPath", "path"]) ?? []);

const BINDINGS = "RoleBinding ClusterRoleBinding";

export const ACCESS_RULES: ObjectRule[] = [
  rule("Role ClusterRole", "rules", allowsMore),
  rule("ClusterRole", "aggregationRule", isSet),
  rule(
    "ClusterRole",
    "metadata labels *",
    (_, after, { path }) => Boolean(after) && /aggregate-to/.test(String(path[2])),
  ),
  rule(BINDINGS, "subjects", (before, after) => gains(subjectsOf(before), subjectsOf(after))),
  rule(BINDINGS, "roleRef", (before, after) => rankOf(after) < 0 || rankOf(after) > rankOf(before)),
  rule("ServiceAccount", "metadata annotations eks.amazonaws.com/role-arn", isSet),
  rule(
    "ConfigMap",
    "data *",
    (_, after, { name, namespace }) => Boolean(after) && `${namespace}/${name}` === "kube-system/aws-auth",
  ),
  rule("NodeClass", "spec role", isEdited),
  rule("NodeClass", "spec instanceProfile", isEdited),
  rule("PersistentVolume", "spec hostPath", isSet),
  ...podRule("serviceAccountName", (...edit) => isEdited(...edit) && isSet(edit[0], edit[1])),
  ...["hostNetwork", "hostPID", "hostIPC"].flatMap((key) => podRule(key, isSet)),
  ...podRule("volumes", (before, after) => gains(hostPathsOf(before), hostPathsOf(after))),
  ...["containers", "initContainers"].flatMap((list) => [
    ...podRule(`${list} * securityContext privileged`, isSet),
    ...podRule(`${list} * securityContext capabilities add`, gains),
  ]),
];
