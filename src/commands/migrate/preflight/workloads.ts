import { isReady, namespacedName } from "../../../clients/kubernetes/objects";
import { formatCount, formatList } from "../../../diagnostics/wording";
import { closestNodeSourceFix, reasonLine } from "../../../fit/reason-text";
import { budgetCoversPod, podCountIfBudgetBlocks } from "../../drain/eviction-blockers";
import { needsEviction } from "../../drain/evictions";
import type { MovingWorkload } from "./moving-workloads";
import {
  objectRefOf,
  type PreflightIssue,
  inventoryObjectsOf,
  type PreflightInput,
  formatObjectRef,
} from "./preflight-input";

const MAX_REASONS_SHOWN = 6;

export function* checkWorkloadFit(workload: MovingWorkload): Iterable<PreflightIssue> {
  const { verdict, reasons } = workload.fit;
  if (verdict === "fits") return;
  const lines = reasons.slice(0, MAX_REASONS_SHOWN).map(reasonLine);
  const createIssue = (rule: PreflightIssue["rule"], problem: string, fix: string): PreflightIssue => ({
    rule,
    objectRef: workload,
    message: [`${formatObjectRef(workload)} ${problem}:`, ...lines].join("\n"),
    fix,
  });
  if (verdict === "unknown") {
    const fix = "watch it in phase 3, which stops if its pods do not become Ready.";
    yield createIssue("migrate-fit-unknown", "may or may not run without its group", fix);
    return;
  }
  const fix = closestNodeSourceFix(reasons) ?? "add a NodePool that suits it.";
  yield workload.kind === "DaemonSet"
    ? createIssue("migrate-daemon-set", "would not run on the new nodes", fix)
    : createIssue("migrate-no-fit", "would stay Pending without its group", fix);
}

export function* checkEvictionSafety(workload: MovingWorkload): Iterable<PreflightIssue> {
  const { kind, name, namespace, pods, spec } = workload;
  const title = formatObjectRef(workload);
  if (kind === "DaemonSet" || pods.length === 0) return;
  if (kind === "Pod") {
    const fix = `run it from a Deployment, or delete it: kubectl delete pod --namespace ${namespace} ${name}`;
    yield {
      rule: "migrate-bare-pod",
      objectRef: workload,
      message: `${title} has no controller, so its eviction would end it for good.`,
      fix,
    };
  } else if (kind !== "Job" && !pods.some(isReady)) {
    const message = `No pod of ${title} is Ready. The move waits for their replacements, and stops if those are not Ready either.`;
    yield { rule: "migrate-not-ready", objectRef: workload, message, fix: "fix it first, or scale it to zero." };
  }

  const mounts = [...spec.containers, ...(spec.initContainers ?? [])].flatMap(({ volumeMounts = [] }) => volumeMounts);
  const { volumes = [] } = spec;
  const writableVolumes = volumes.filter((volume) =>
    mounts.some((mount) => mount.name === volume.name && !mount.readOnly),
  );
  const hostPaths = writableVolumes.flatMap(({ hostPath }) =>
    hostPath && hostPath.type !== "Socket" ? [hostPath.path] : [],
  );
  const emptyDirNames = writableVolumes
    .filter(({ emptyDir }) => emptyDir && emptyDir.medium !== "Memory")
    .map((volume) => volume.name);
  if (hostPaths.length) {
    const message = `${title} writes to ${formatList(hostPaths, "and")} on its node, and the data would be deleted with the node.`;
    yield {
      rule: "migrate-local-data",
      objectRef: workload,
      message,
      fix: "keep the data in a claim. If it may be lost, waive this.",
    };
  } else if (emptyDirNames.length) {
    const message = `${title} loses what is in emptyDir ${formatList(emptyDirNames, "and")}, as at any restart of its pods.`;
    yield {
      rule: "migrate-local-data",
      severity: "warning",
      objectRef: workload,
      message,
      fix: "copy out what has to be kept.",
    };
  }
}

export function* checkDisruptionBudgets(
  input: PreflightInput,
  movingWorkloads: readonly MovingWorkload[],
): Iterable<PreflightIssue> {
  const budgets = inventoryObjectsOf(input, "PodDisruptionBudget");
  const podsToEvict = movingWorkloads.flatMap(({ pods }) => pods.filter(needsEviction));
  for (const budget of budgets.filter((each) => podsToEvict.some((pod) => budgetCoversPod(each, pod)))) {
    const pods = podCountIfBudgetBlocks(budget, input.snapshot.pods);
    if (pods === undefined) continue;
    const objectRef = objectRefOf(budget);
    const message = `${formatObjectRef(objectRef)} allows no eviction, even with its ${formatCount(pods, "pod")} healthy.`;
    const blockedWorkloads = movingWorkloads.filter((workload) =>
      workload.pods.some((pod) => budgetCoversPod(budget, pod)),
    );
    yield {
      rule: "migrate-budget",
      objectRef,
      blockedWorkloads,
      message,
      fix: "give the workload another replica, or write `maxUnavailable: 1`.",
    };
  }
  for (const workload of movingWorkloads) {
    const [pod] = workload.pods.filter(needsEviction);
    const budgetNames = pod ? budgets.filter((budget) => budgetCoversPod(budget, pod)).map(namespacedName) : [];
    if (budgetNames.length < 2) continue;
    const message = `The pods of ${formatObjectRef(workload)} are under budgets ${formatList(budgetNames, "and")}. Kubernetes evicts no pod that has two.`;
    yield {
      rule: "migrate-budget",
      objectRef: workload,
      message,
      fix: "narrow their selectors, or delete all but one.",
    };
  }
}
