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

export function* checkWorkloadFit(mover: MovingWorkload): Iterable<PreflightIssue> {
  const { verdict, reasons } = mover.fit;
  if (verdict === "fits") return;
  const lines = reasons.slice(0, MAX_REASONS_SHOWN).map(reasonLine);
  const fault = (rule: PreflightIssue["rule"], said: string, fix: string): PreflightIssue => ({
    rule,
    about: mover,
    message: [`${formatObjectRef(mover)} ${said}:`, ...lines].join("\n"),
    fix,
  });
  if (verdict === "unknown") {
    const fix = "watch it in phase 3, which stops if its pods do not become Ready.";
    yield fault("migrate-fit-unknown", "may or may not run without its group", fix);
    return;
  }
  const fix = closestNodeSourceFix(reasons) ?? "add a NodePool that suits it.";
  yield mover.kind === "DaemonSet"
    ? fault("migrate-daemon-set", "would not run on the new nodes", fix)
    : fault("migrate-no-fit", "would stay Pending without its group", fix);
}

export function* checkEvictionSafety(mover: MovingWorkload): Iterable<PreflightIssue> {
  const { kind, name, namespace, pods, spec } = mover;
  const title = formatObjectRef(mover);
  if (kind === "DaemonSet" || pods.length === 0) return;
  if (kind === "Pod") {
    const fix = `run it from a Deployment, or delete it: kubectl delete pod --namespace ${namespace} ${name}`;
    yield {
      rule: "migrate-bare-pod",
      about: mover,
      message: `${title} has no controller, so its eviction would end it for good.`,
      fix,
    };
  } else if (kind !== "Job" && !pods.some(isReady)) {
    const message = `No pod of ${title} is Ready. The move waits for their replacements, and stops if those are not Ready either.`;
    yield { rule: "migrate-not-ready", about: mover, message, fix: "fix it first, or scale it to zero." };
  }

  const mounts = [...spec.containers, ...(spec.initContainers ?? [])].flatMap(({ volumeMounts = [] }) => volumeMounts);
  const { volumes = [] } = spec;
  const written = volumes.filter((volume) => mounts.some((mount) => mount.name === volume.name && !mount.readOnly));
  const paths = written.flatMap(({ hostPath }) => (hostPath && hostPath.type !== "Socket" ? [hostPath.path] : []));
  const scratch = written
    .filter(({ emptyDir }) => emptyDir && emptyDir.medium !== "Memory")
    .map((volume) => volume.name);
  if (paths.length) {
    const message = `${title} writes to ${formatList(paths, "and")} on its node, and the data would be deleted with the node.`;
    yield {
      rule: "migrate-local-data",
      about: mover,
      message,
      fix: "keep the data in a claim. If it may be lost, waive this.",
    };
  } else if (scratch.length) {
    const message = `${title} loses what is in emptyDir ${formatList(scratch, "and")}, as at any restart of its pods.`;
    yield {
      rule: "migrate-local-data",
      severity: "warning",
      about: mover,
      message,
      fix: "copy out what has to be kept.",
    };
  }
}

export function* checkDisruptionBudgets(
  subject: PreflightInput,
  movers: readonly MovingWorkload[],
): Iterable<PreflightIssue> {
  const budgets = inventoryObjectsOf(subject, "PodDisruptionBudget");
  const moving = movers.flatMap(({ pods }) => pods.filter(needsEviction));
  for (const budget of budgets.filter((each) => moving.some((pod) => budgetCoversPod(each, pod)))) {
    const pods = podCountIfBudgetBlocks(budget, subject.survey.pods);
    if (pods === undefined) continue;
    const about = objectRefOf(budget);
    const message = `${formatObjectRef(about)} allows no eviction, even with its ${formatCount(pods, "pod")} healthy.`;
    const holds = movers.filter((mover) => mover.pods.some((pod) => budgetCoversPod(budget, pod)));
    yield {
      rule: "migrate-budget",
      about,
      blockedWorkloads: holds,
      message,
      fix: "give the workload another replica, or write `maxUnavailable: 1`.",
    };
  }
  for (const mover of movers) {
    const [pod] = mover.pods.filter(needsEviction);
    const names = pod ? budgets.filter((budget) => budgetCoversPod(budget, pod)).map(namespacedName) : [];
    if (names.length < 2) continue;
    const message = `The pods of ${formatObjectRef(mover)} are under budgets ${formatList(names, "and")}. Kubernetes evicts no pod that has two.`;
    yield { rule: "migrate-budget", about: mover, message, fix: "narrow their selectors, or delete all but one." };
  }
}
