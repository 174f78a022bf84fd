import { formatCount } from "../../diagnostics/wording";
import type { CostEstimate } from "./cost";
import type { CostItem } from "./items";

export function formatDollars(amount: number): string {
  return `$${amount.toFixed(2).replace(/\B(?=(\d{3})+\.)/g, ",")}`;
}

/** Returns the words that follow a total which is calculated from the prices of another region than the cluster's. */
export function formatSubstituteRegion(region: string | undefined): string {
  return region ? ` (using ${region} prices)` : "";
}

const NAME_WIDTH = 50;

function formatItemRows(items: readonly CostItem[]): string {
  const width = items.reduce((longest, { name }) => Math.min(NAME_WIDTH, Math.max(longest, name.length)), 0);
  const formatRow = ({ name, monthly, basis }: CostItem): string =>
    `${(monthly === null ? "unknown" : formatDollars(monthly)).padStart(11)}  ${name.padEnd(width)}  ${basis}`;
  return items.map(formatRow).join("\n");
}

export function costText({ items, monthly, savings, leftOut, origin, region, pricesRegion }: CostEstimate): string {
  const substitute = formatSubstituteRegion(pricesRegion === region ? undefined : pricesRegion);
  const unpricedCount = items.filter((item) => item.monthly === null).length;
  return [
    formatItemRows(items),
    `${formatDollars(monthly).padStart(11)}  a month${substitute}${unpricedCount ? `, and ${formatCount(unpricedCount, "item")} of unknown price` : ""}`,
    savings.length && `Would save, each calculated separately:\n${formatItemRows(savings)}`,
    `Left out, as it depends on usage: ${leftOut.join("; ")}.\n${origin}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
