/** A duration as the Auto Mode kinds take it: whole hours, minutes and seconds. */
export const DURATION_PATTERN = /^(\d+[hms])+$/;

const SECONDS_PER_UNIT: Record<string, number> = { h: 3600, m: 60, s: 1 };

/** Returns the length in seconds, or undefined if the value is not a valid duration (`Never`, `21d`). */
export function durationSeconds(duration: unknown): number | undefined {
  if (typeof duration !== "string" || !DURATION_PATTERN.test(duration)) return undefined;
  return [...duration.matchAll(/(\d+)(.)/g)].reduce(
    (sum, [, n, unit = ""]) => sum + Number(n) * (SECONDS_PER_UNIT[unit] ?? 0),
    0,
  );
}

/** Returns the duration in the form that a Go controller writes back: `24h0m0s` for 24h. */
export function canonicalDuration(duration: unknown): string | undefined {
  const total = durationSeconds(duration);
  if (total === undefined) return undefined;
  const hours = Math.floor(total / 3600);
  const minutes = Math.floor(total / 60) % 60;
  return `${hours ? `${hours}h` : ""}${hours || minutes ? `${minutes}m` : ""}${total % 60}s`;
}
