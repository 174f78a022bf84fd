import { formatCount, formatList } from "../diagnostics/wording";
import { type SourceLocation, formatLocation } from "../diagnostics/finding";
import type { NodeSourceName, VerdictReason, Verdict } from "./verdict";
import type { Workload } from "./workloads";

export interface WorkloadVerdict extends Verdict {
  workload: Workload;
  source: SourceLocation;
}

/** Formats node sources, such as `NodePools "a" and "b"`. */
export function nodeSourcesText(nodeSources: readonly NodeSourceName[], maxNames = Infinity): string {
  const kinds = [...new Set(nodeSources.map(({ kind }) => kind))].map((kind) => {
    const names = nodeSources.filter((nodeSource) => nodeSource.kind === kind).map(({ name }) => `"${name}"`);
    return `${kind}${names.length > 1 ? "s" : ""} ${formatList(names, "and", maxNames)}`;
  });
  return kinds.join(", ");
}

function reasonSentence({ nodeSource, why }: VerdictReason): string {
  return nodeSource ? `${nodeSourcesText([nodeSource])}: ${why}.` : `${why.charAt(0).toUpperCase()}${why.slice(1)}.`;
}

/** Formats a reason in full, with its node source and its fix. */
export function reasonText(reason: VerdictReason): string {
  return reason.fix ? `${reasonSentence(reason)} Fix: ${reason.fix}` : reasonSentence(reason);
}

/** One item of `workloads` in the output of `--json`. */
export function verdictJson({ workload: { kind, name, namespace }, source, ...result }: WorkloadVerdict): object {
  return {
    kind,
    name,
    namespace,
    file: source.file,
    line: source.line,
    verdict: result.verdict,
    on: result.on[0]?.name ?? null,
    instanceType: result.instanceType ?? null,
    reasons: result.reasons.map(reasonText),
  };
}

export function verdictText({
  workload,
  source,
  verdict,
  on,
  instanceType,
  fargateSize,
  reasons,
}: WorkloadVerdict): string {
  const { kind, namespace, name } = workload;
  const title = `${kind} "${namespace === "default" ? "" : `${namespace}/`}${name}"`;
  const lines =
    verdict === "fits"
      ? [`On ${nodeSourcesText(on, 5)}; ${fargateSize ?? `cheapest type ${instanceType}`}.`]
      : reasonLines(reasons);
  return [`${formatLocation(source)}  ${verdict}  ${title}`, ...lines].join("\n  ");
}

/** With more reasons than this, only those of the closest node source are shown in full. `--json` has them all. */
const MAX_FULL_REASONS = 6;

function reasonLines(reasons: readonly VerdictReason[]): string[] {
  // The node source that is closest to fitting comes first, and every reason there must be fixed.
  const closestNodeSource = reasons.find(({ fix }) => fix)?.nodeSource;
  const isOnClosestNodeSource = ({ nodeSource }: VerdictReason): boolean =>
    nodeSource?.name === closestNodeSource?.name && nodeSource?.kind === closestNodeSource?.kind;

  const nodeSourcesByReason = new Map<string, NodeSourceName[]>();
  for (const reason of reasons) {
    const why = (reasons.length > MAX_FULL_REASONS && !isOnClosestNodeSource(reason) && reason.summary) || reason.why;
    nodeSourcesByReason.set(why, [
      ...(nodeSourcesByReason.get(why) ?? []),
      ...(reason.nodeSource ? [reason.nodeSource] : []),
    ]);
  }
  const lines = [...nodeSourcesByReason].map(([why, nodeSources]) =>
    nodeSources.length ? `${nodeSourcesText(nodeSources, 5)}: ${why}.` : reasonSentence({ why }),
  );
  const fixes = reasons.filter(isOnClosestNodeSource).flatMap(({ fix }) => fix ?? []);
  const label =
    closestNodeSource && reasons.some((each) => each.nodeSource && !isOnClosestNodeSource(each))
      ? `Fix, for ${nodeSourcesText([closestNodeSource])}`
      : "Fix";
  return [...lines, ...fixes.map((fix, index) => `${index ? "And" : label}: ${fix}`)];
}

/** Summarizes the verdicts, such as `3 workloads: 2 fit, 1 pending.` */
export function verdictSummary(verdicts: readonly Verdict[]): string {
  const counts = (["fits", "pending", "unknown"] as const).flatMap((verdict) => {
    const count = verdicts.filter((each) => each.verdict === verdict).length;
    return count ? [`${count} ${verdict === "fits" && count > 1 ? "fit" : verdict}`] : [];
  });
  return `${formatCount(verdicts.length, "workload")}: ${counts.join(", ")}.`;
}
