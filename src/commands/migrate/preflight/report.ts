import { formatCount, formatList } from "../../../diagnostics/wording";
import { formatFindingCounts, formatFinding } from "../../../diagnostics/finding";
import type { PreflightResult } from "./preflight";
import { formatObjectRef } from "./preflight-input";

export function preflightText({ findings, workloads, keptAddons }: PreflightResult): string {
  const width = Math.max(0, ...workloads.map((each) => formatObjectRef(each).length));
  const verdicts = workloads.map((each) => {
    const detail = each.rules.length ? each.rules.join(", ") : each.on ? `to ${each.on}` : "see its warning";
    return `${each.verdict.padEnd(7)}  ${formatObjectRef(each).padEnd(width)}  ${detail}`;
  });
  return [
    ...findings.map(formatFinding),
    verdicts.join("\n"),
    keptAddons.length ? `Auto Mode does not replace ${formatList(keptAddons, "or", Infinity)}, which will stay.` : "",
    `Preflight: ${formatCount(workloads.length, "workload")}, ${formatFindingCounts(findings)}.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
