import { isReady, nameOf } from "../../../clients/kubernetes/objects";
import { counted, listText } from "../../../diagnostics/english";
import { nearestFix, reasonLine } from "../../../fit/reason-text";
import { covers, podsNeverEvicted } from "../../drain/budgets";
import { mustMove } from "../../drain/evictions";
import type { MovingWorkload } from "./moving-workloads";
import { aboutObject, type Fault, objectsOf, type Subject, titleOf } from "./subject";

const MOST_REASONS = 6;

export function* fitFaults(mover: MovingWorkload): Iterable<Fault> {
  const { verdict, reasons } = mover.fit;
  if (verdict === "fits") return;
  const lines = reasons.slice(0, MOST_REASONS).map(reasonLine);
  const fault = (rule: Fault["rule"], said: string, fix: string): Fault => ({
    rule,
    about: mover,
    message: [`${titleOf(mover)} ${said}:`, ...lines].join("\n"),
    fix,
  });
  if (verdict === "unknown") {
    const fix = "watch it in phase 3, which stops if its pods do not become Ready.";
    yield fault("migrate-fit-unknown", "may or may not run without its group", fix);
    return;
  }
  const fix = nearestFix(reasons) ?? "add a NodePool that suits it.";
  yield mover.kind === "DaemonSet"
    ? fault("migrate-daemon-set", "would not run on the new nodes", fix)
    : fault("migrate-no-fit", "would stay Pending without its group", fix);
}

export function* evictionFaults(mover: MovingWorkload): Iterable<Fault> {
  const { kind, name, namespace, pods, spec } = mover;
  const title = titleOf(mover);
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
    const message = `${title} writes to ${listText(paths, "and")} on its node, and the data would be deleted with the node.`;
    yield {
      rule: "migrate-local-data",
      about: mover,
      message,
      fix: "keep the data in a claim. If it may be lost, waive this.",
    };
  } else if (scratch.length) {
    const message = `${title} loses what is in emptyDir ${listText(scratch, "and")}, as at any restart of its pods.`;
    yield {
      rule: "migrate-local-data",
      severity: "warning",
      about: mover,
      message,
      fix: "copy out what has to be kept.",
    };
  }
}

export function* budgetFaults(subject: Subject, movers: readonly MovingWorkload[]): Iterable<Fault> {
  const budgets = objectsOf(subject, "PodDisruptionBudget");
  const moving = movers.flatMap(({ pods }) => pods.filter(mustMove));
  for (const budget of budgets.filter((each) => moving.some((pod) => covers(each, pod)))) {
    const pods = podsNeverEvicted(budget, subject.survey.pods);
    if (pods === undefined) continue;
    const about = aboutObject(budget);
    const message = `${titleOf(about)} allows no eviction, even with its ${counted(pods, "pod")} healthy.`;
    const holds = movers.filter((mover) => mover.pods.some((pod) => covers(budget, pod)));
    yield {
      rule: "migrate-budget",
      about,
      holds,
      message,
      fix: "give the workload another replica, or write `maxUnavailable: 1`.",
    };
  }
  for (const mover of movers) {
    const [pod] = mover.pods.filter(mustMove);
    const names = pod ? budgets.filter((budget) => covers(budget, pod)).map(nameOf) : [];
    if (names.length < 2) continue;
    const message = `The pods of ${titleOf(mover)} are under budgets ${listText(names, "and")}. Kubernetes evicts no pod that has two.`;
    yield { rule: "migrate-budget", about: mover, message, fix: "narrow their selectors, or delete all but one." };
  }
}
