import { counted, listText } from "../diagnostics/english";
import { type Place, placeText } from "../diagnostics/finding";
import type { PlaceName, Reason, Verdict } from "./verdict";
import type { Workload } from "./workloads";

export interface Judged extends Verdict {
  workload: Workload;
  source: Place;
}

/** Formats node sources, such as `NodePools "a" and "b"`. */
export function placesText(places: readonly PlaceName[], most = Infinity): string {
  const kinds = [...new Set(places.map(({ kind }) => kind))].map((kind) => {
    const names = places.filter((place) => place.kind === kind).map(({ name }) => `"${name}"`);
    return `${kind}${names.length > 1 ? "s" : ""} ${listText(names, "and", most)}`;
  });
  return kinds.join(", ");
}

function sentence({ place, why }: Reason): string {
  return place ? `${placesText([place])}: ${why}.` : `${why.charAt(0).toUpperCase()}${why.slice(1)}.`;
}

/** Formats a reason in full, with its node source and its fix. */
export function reasonText(reason: Reason): string {
  return reason.fix ? `${sentence(reason)} Fix: ${reason.fix}` : sentence(reason);
}

/** One item of `workloads` in the output of `--json`. */
export function verdictData({ workload: { kind, name, namespace }, source, ...result }: Judged): object {
  return {
    ...{ kind, name, namespace, file: source.file, line: source.line },
    verdict: result.verdict,
    on: result.on[0]?.name ?? null,
    instanceType: result.instanceType ?? null,
    reasons: result.reasons.map(reasonText),
  };
}

export function verdictText({ workload, source, verdict, on, instanceType, fargateSize, reasons }: Judged): string {
  const { kind, namespace, name } = workload;
  const title = `${kind} "${namespace === "default" ? "" : `${namespace}/`}${name}"`;
  const lines =
    verdict === "fits"
      ? [`On ${placesText(on, 5)}; ${fargateSize ?? `cheapest type ${instanceType}`}.`]
      : reasonLines(reasons);
  return [`${placeText(source)}  ${verdict}  ${title}`, ...lines].join("\n  ");
}

/** With more reasons than this, only those of the closest node source are shown in full. `--json` has them all. */
const IN_FULL = 6;

function reasonLines(reasons: readonly Reason[]): string[] {
  // The node source that is closest to fitting comes first, and every reason there must be fixed.
  const nearest = reasons.find(({ fix }) => fix)?.place;
  const isThere = ({ place }: Reason): boolean => place?.name === nearest?.name && place?.kind === nearest?.kind;

  const placesOf = new Map<string, PlaceName[]>();
  for (const reason of reasons) {
    const why = (reasons.length > IN_FULL && !isThere(reason) && reason.gist) || reason.why;
    placesOf.set(why, [...(placesOf.get(why) ?? []), ...(reason.place ? [reason.place] : [])]);
  }
  const lines = [...placesOf].map(([why, places]) =>
    places.length ? `${placesText(places, 5)}: ${why}.` : sentence({ why }),
  );
  const fixes = reasons.filter(isThere).flatMap(({ fix }) => fix ?? []);
  const label =
    nearest && reasons.some((each) => each.place && !isThere(each)) ? `Fix, for ${placesText([nearest])}` : "Fix";
  return [...lines, ...fixes.map((fix, index) => `${index ? "And" : label}: ${fix}`)];
}

/** Summarizes the verdicts, such as `3 workloads: 2 fit, 1 pending.` */
export function verdictCounts(all: readonly Verdict[]): string {
  const counts = (["fits", "pending", "unknown"] as const).flatMap((verdict) => {
    const count = all.filter((each) => each.verdict === verdict).length;
    return count ? [`${count} ${verdict === "fits" && count > 1 ? "fit" : verdict}`] : [];
  });
  return `${counted(all.length, "workload")}: ${counts.join(", ")}.`;
}
