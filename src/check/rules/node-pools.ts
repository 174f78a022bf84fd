import { memoize } from "es-toolkit/function/memoize";
import { labelKey, labelValue } from "../../config/kubernetes-names";
import { isSet, type KeyPath } from "../../data/values";
import { suggestSpelling } from "../../diagnostics/suggest";
import { invalidCronReason } from "../../eks/kubernetes/cron";
import { durationSeconds } from "../../eks/kubernetes/duration";
import {
  AUTO_MODE_LABELS,
  KARPENTER_TO_AUTO_MODE_LABELS,
  NODE_LABEL,
  RESTRICTED_DOMAINS,
} from "../../eks/kubernetes/labels";
import { objectTitleOf } from "../../eks/kubernetes/object";
import {
  DEFAULT_EXPIRE_AFTER,
  DEFAULT_TERMINATION_GRACE_PERIOD,
  MAX_NODE_LIFETIME,
  nodePoolSpec,
} from "../../manifests/kinds/node-pool";
import { listAt, type Manifest, mapAt, textAt } from "../../manifests/manifest";
import { autoModePools, NODE_LABELS_PATH, NODE_SPEC_PATH, requirementsOf, requirementValuesError } from "../pools";
import { type ObjectViolation, objectRule, type Rule } from "../rule";

const labelKeys = memoize((pool: Manifest): { key: string; path: KeyPath }[] => {
  const labels = Object.keys(mapAt(pool, NODE_LABELS_PATH)).map((key) => ({ key, path: [...NODE_LABELS_PATH, key] }));
  return [...labels, ...requirementsOf(pool).map(({ key, path }) => ({ key, path: [...path, "key"] }))];
});

const WELL_KNOWN_LABELS = [...AUTO_MODE_LABELS, ...Object.values(NODE_LABEL)].filter(
  (key) => key !== NODE_LABEL.hostname && key !== NODE_LABEL.nodePool,
);

const restrictedDomainOf = memoize((key: string): string | undefined => {
  const [prefix = ""] = key.split("/");
  return RESTRICTED_DOMAINS.find(
    ({ domain, allowedKeys, openSubdomains }) =>
      prefix.endsWith(domain) &&
      !allowedKeys.includes(key) &&
      !openSubdomains.some((subdomain) => prefix.endsWith(subdomain)),
  )?.domain;
});

function* lifetimeViolations(pool: Manifest): Iterable<ObjectViolation> {
  const { expireAfter, terminationGracePeriod } = mapAt(pool, NODE_SPEC_PATH);
  const expiry = expireAfter ?? DEFAULT_EXPIRE_AFTER;
  const gracePeriod = terminationGracePeriod ?? DEFAULT_TERMINATION_GRACE_PERIOD;
  if (typeof expiry !== "string" || typeof gracePeriod !== "string") return;
  const maxExpirySeconds = Number(durationSeconds(MAX_NODE_LIFETIME)) - (durationSeconds(gracePeriod) ?? 0);
  if (expiry !== "Never" && (durationSeconds(expiry) ?? 0) <= maxExpirySeconds) return;
  const settingsText = `expireAfter ${expiry} and terminationGracePeriod ${gracePeriod}${terminationGracePeriod ? "" : " (the default)"}`;
  yield {
    path: [...NODE_SPEC_PATH, expireAfter ? "expireAfter" : "terminationGracePeriod"],
    message: `${objectTitleOf(pool)} has ${settingsText}.\nAuto Mode refuses a sum of more than 21 days (${MAX_NODE_LIFETIME}).`,
    fix:
      maxExpirySeconds >= 3600
        ? `set expireAfter to ${Math.floor(maxExpirySeconds / 3600)}h or less${expiry === "Never" ? "" : ", or shorten the grace period"}.`
        : "shorten terminationGracePeriod.",
  };
}

function* poolConflicts(pool: Manifest): Iterable<ObjectViolation> {
  const budgetsPath = ["spec", "disruption", "budgets"];
  for (const [index, budget] of listAt(pool, budgetsPath).entries()) {
    if (isSet(budget, "schedule") === isSet(budget, "duration")) continue;
    const message = `A budget of ${objectTitleOf(pool)} has only one of schedule and duration.`;
    yield { path: [...budgetsPath, index], message, fix: "give both, or neither." };
  }
  if (Object.keys(mapAt(pool, NODE_LABELS_PATH)).length > 100) {
    yield { path: NODE_LABELS_PATH, message: `${objectTitleOf(pool)} has more than 100 labels.`, fix: "remove some." };
  }
  if (!isSet(pool.object.spec, "replicas")) return;
  const limits = Object.keys(mapAt(pool, ["spec", "limits"])).filter((key) => key !== "nodes");
  const paths = [...(isSet(pool.object.spec, "weight") ? [["weight"]] : []), ...limits.map((key) => ["limits", key])];
  for (const path of paths) {
    const message = `${objectTitleOf(pool)} has replicas, and a static pool takes no ${path.join(".")}.`;
    yield { path: ["spec", ...path], message, fix: "remove it. The only limit of a static pool is `nodes`." };
  }
}

const isLabelKey = memoize((key: string) => labelKey.safeParse(key).success);
const isLabelValue = memoize((value: string) => labelValue.safeParse(value).success);

/** Reports the errors that Karpenter finds only after the API server has stored the pool. */
function* notReadyViolations(pool: Manifest): Iterable<ObjectViolation> {
  const notReadyViolation = (path: KeyPath, reason: string, fix: string): ObjectViolation => ({
    path,
    message: `${objectTitleOf(pool)} would never be Ready: ${reason}.`,
    fix,
  });
  const seenTaints = new Set<string>();
  for (const taintField of ["taints", "startupTaints"]) {
    for (const index of listAt(pool, [...NODE_SPEC_PATH, taintField]).keys()) {
      const path = [...NODE_SPEC_PATH, taintField, index];
      const [key, effect, value] = ["key", "effect", "value"].map((field) => textAt(pool, [...path, field]));
      if (!key || !effect) continue;
      if (seenTaints.has(`${key}:${effect}`))
        yield notReadyViolation(path, `it has the taint ${key}:${effect} twice`, "keep one.");
      if ((value?.length ?? 0) > 63)
        yield notReadyViolation(path, "a taint's value has more than 63 characters", "shorten it.");
      seenTaints.add(`${key}:${effect}`);
    }
  }
  const labelSyntaxFix = "use up to 63 letters, digits, -, _ and ., with a letter or digit at each end.";
  for (const key of Object.keys(mapAt(pool, NODE_LABELS_PATH)).filter((each) => !isLabelKey(each)))
    yield notReadyViolation([...NODE_LABELS_PATH, key], `"${key}" is no label key`, labelSyntaxFix);
  for (const { values, path, operator } of requirementsOf(pool)) {
    const invalidValue = values.find((value) => !isLabelValue(value));
    if (invalidValue && !["Gt", "Lt"].includes(operator))
      yield notReadyViolation(path, `"${invalidValue}" is no label value`, labelSyntaxFix);
  }
}

export const nodePoolRules: Rule[] = [
  objectRule(autoModePools, {
    id: "nodepool-not-ready",
    severity: "error",
    about:
      "The API server stores a repeated taint, or a malformed label or value, and the pool then never becomes Ready.",
    check: notReadyViolations,
  }),
  objectRule(autoModePools, {
    id: "budget-schedule-invalid",
    severity: "error",
    about: "A budget whose schedule Karpenter cannot read stops all disruption, so nodes are never replaced.",
    *check(pool) {
      const budgetsPath = ["spec", "disruption", "budgets"];
      for (const index of listAt(pool, budgetsPath).keys()) {
        const path = [...budgetsPath, index, "schedule"];
        const schedule = textAt(pool, path) ?? "";
        // A schedule with fewer than five fields is already refused by the schema.
        const why = /^@|(\S+\s+){4}\S/.test(schedule) && invalidCronReason(schedule);
        const fix = "write five cron fields. Sunday is 0, and a weekend is sat,sun.";
        if (why)
          yield { path, message: `${objectTitleOf(pool)} has a schedule that Karpenter cannot read: ${why}.`, fix };
      }
    },
  }),
  objectRule(autoModePools, {
    id: "node-lifetime",
    severity: "error",
    about: "`expireAfter` and `terminationGracePeriod` may add up to 21 days at most.",
    check: lifetimeViolations,
  }),
  objectRule(autoModePools, {
    id: "requirement-invalid",
    severity: "error",
    about: "`In` needs values, at least `minValues` of them. `Gt` and `Lt` need one whole number.",
    *check(pool) {
      for (const requirement of requirementsOf(pool)) {
        const [problem, fix] = requirementValuesError(requirement) ?? [];
        const { key, operator, path } = requirement;
        if (fix) yield { path, message: `${objectTitleOf(pool)}: "${key} ${operator}" ${problem}.`, fix };
      }
    },
  }),
  objectRule(autoModePools, {
    id: "label-restricted",
    severity: "error",
    about: "A pool may not invent label keys in the domains of Kubernetes, Karpenter or EKS.",
    *check(pool) {
      for (const { key, path } of labelKeys(pool)) {
        const domain = restrictedDomainOf(key);
        if (!domain) continue;
        const suggestion = suggestSpelling(key.replace("karpenter.k8s.aws/", "eks.amazonaws.com/"), WELL_KNOWN_LABELS);
        const message = `${objectTitleOf(pool)} uses the key ${key}. Auto Mode restricts ${domain}, and does not allow this one.`;
        yield { path, message, fix: suggestion ? `write ${suggestion}.` : "use a key in a domain of your own." };
      }
    },
  }),
  objectRule(autoModePools, {
    id: "label-karpenter",
    severity: "warning",
    about: "Auto Mode accepts the `karpenter.k8s.aws/` keys, but describes its nodes with `eks.amazonaws.com/` keys.",
    *check(pool) {
      for (const { key, path } of labelKeys(pool).filter(({ key }) =>
        Object.hasOwn(KARPENTER_TO_AUTO_MODE_LABELS, key),
      )) {
        const message = `${objectTitleOf(pool)} uses ${key}, a key of self-managed Karpenter.\nIt does not choose Auto Mode's instance types, and can leave the pool NotReady.`;
        yield { path, message, fix: `write ${KARPENTER_TO_AUTO_MODE_LABELS[key]}.` };
      }
    },
  }),
  objectRule(autoModePools, {
    id: "nodepool-conflict",
    severity: "error",
    about: "A budget needs `schedule` and `duration` together. A static pool has no weight, and limits only `nodes`.",
    check: poolConflicts,
  }),
  objectRule(autoModePools, {
    id: "limit-misplaced",
    severity: "warning",
    about: "`limits` takes any key as the name of a resource, so a field that is indented under it is lost.",
    *check(pool) {
      for (const key of Object.keys(mapAt(pool, ["spec", "limits"]))) {
        if (!Object.hasOwn(nodePoolSpec.shape, key)) continue;
        const outcome = isSet(pool.object.spec, key) ? "It has no effect" : `The pool has no ${key}`;
        const message = `${objectTitleOf(pool)} has ${key} under limits, where it is the name of a resource. ${outcome}.`;
        yield { path: ["spec", "limits", key], message, fix: `line ${key} up with limits.` };
      }
    },
  }),
];
