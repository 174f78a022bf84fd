import { counted } from "../../diagnostics/english";
import type { Cost } from "./cost";
import type { Item } from "./items";

export function dollars(amount: number): string {
  return `$${amount.toFixed(2).replace(/\B(?=(\d{3})+\.)/g, ",")}`;
}

const NAME_WIDTH = 50;

function rows(items: readonly Item[]): string {
  const width = items.reduce((most, { name }) => Math.min(NAME_WIDTH, Math.max(most, name.length)), 0);
  const row = ({ name, monthly, basis }: Item): string =>
    `${(monthly === null ? "unknown" : dollars(monthly)).padStart(11)}  ${name.padEnd(width)}  ${basis}`;
  return items.map(row).join("\n");
}

export function costText({ items, monthly, savings, leftOut, origin }: Cost): string {
  const unknown = items.filter((item) => item.monthly === null).length;
  return [
    rows(items),
    `${dollars(monthly).padStart(11)}  a month${unknown ? `, and ${counted(unknown, "item")} of unknown price` : ""}`,
    savings.length && `Would save, each calculated separately:\n${rows(savings)}`,
    `Left out, as it depends on usage: ${leftOut.join("; ")}.\n${origin}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
