import type { OutdatedItem } from "./item";

export function outdatedText(items: readonly OutdatedItem[]): string {
  if (items.length === 0) return "Nothing is outdated.";
  const columns = ["name", "current", "wanted", "latest"] as const;
  const rows: OutdatedItem[] = [{ name: "Name", current: "Current", wanted: "Wanted", latest: "Latest" }, ...items];
  const widthOf = (column: (typeof columns)[number]): number => Math.max(...rows.map((row) => row[column].length));
  const table = rows.map((row) =>
    columns
      .map((column) => row[column].padEnd(widthOf(column)))
      .join("  ")
      .trimEnd(),
  );
  const notes = items.flatMap(({ name, note }) => (note ? `${name}: ${note}` : []));
  return [table.join("\n"), ...notes].join("\n\n");
}
