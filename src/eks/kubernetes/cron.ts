// Validates cron schedules as Karpenter parses them, with robfig/cron. Other dialects allow more: 7 for Sunday, ranges
// that wrap, L and #.

const CRON_FIELDS: [name: string, least: number, most: number, words?: string][] = [
  ["minute", 0, 59],
  ["hour", 0, 23],
  ["day of the month", 1, 31],
  ["month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"],
  ["day of the week", 0, 6, "sun mon tue wed thu fri sat"],
];

/** Returns why the schedule is invalid, as a clause for use in a longer message, or undefined if it is valid. */
export function invalidCronReason(schedule: string): string | undefined {
  if (/^@(annually|yearly|monthly|weekly|daily|midnight|hourly)$/.test(schedule)) return undefined;
  const parts = schedule.trim().split(/\s+/);
  if (parts.length !== CRON_FIELDS.length) return `it has ${parts.length} fields, but needs five, in UTC`;
  for (const [index, [name, min, max, valueNames]] of CRON_FIELDS.entries()) {
    const valueOf = (text: string): number =>
      /^\d+$/.test(text) ? Number(text) : (valueNames?.split(" ").indexOf(text.toLowerCase()) ?? -1) + min;
    for (const item of parts[index]?.split(",").filter(Boolean) ?? []) {
      const [match, from, to = from] = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/0*[1-9]\d*)?$/.exec(item) ?? [];
      const [first, last] = from && to ? [valueOf(from), valueOf(to)] : [min, max];
      if (!match || Math.min(first, last) < min || Math.max(first, last) > max)
        return `"${item}" is not a valid ${name}, which goes from ${min} to ${max}`;
      if (first > last) return `"${item}" runs backwards, from ${first} to ${last}`;
    }
  }
  return undefined;
}
