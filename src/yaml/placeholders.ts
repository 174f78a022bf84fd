// Fills `${name}` placeholders in configs, manifests and chart values.
import { isRecord, mapScalars, type KeyPath, valueAt } from "../data/values";

export type PlaceholderValues = Readonly<Record<string, unknown>>;

export interface UnfilledPlaceholder {
  name: string;
  path: KeyPath;
  reason: "unknown" | "not-text";
}

const PLACEHOLDER = /(?<!\$)\$\{([A-Za-z]\w*)\}/;

/** Fills `${name}` in the keys and values of an object. It works on parsed data, so comments are never filled. */
export function fillPlaceholders(
  rawObject: Record<string, unknown>,
  values: PlaceholderValues,
  isStringField: (path: KeyPath) => boolean = () => false,
): { object: Record<string, unknown>; unfilled: UnfilledPlaceholder[] } {
  const unfilled: UnfilledPlaceholder[] = [];

  const fillText = (text: string, path: KeyPath): string => {
    if (!text.includes("${")) return text;
    const parts = text.split(PLACEHOLDER).map((part, index) => {
      if (index % 2 === 0) return part;
      const value = valueAt(values, [part]);
      if (value !== undefined && !isCollectionOrNull(value)) return value;
      // A name with upper-case letters is taken for a shell variable unless the user declared it.
      if (value !== undefined) unfilled.push({ name: part, path, reason: "not-text" });
      else if (part === part.toLowerCase()) unfilled.push({ name: part, path, reason: "unknown" });
      return `\${${part}}`;
    });
    return parts.join("");
  };

  const fillValue = (value: unknown, path: KeyPath): unknown => {
    if (typeof value !== "string") return value;
    const wholeValue = valueAt(values, [/^\$\{(\w+)\}$/.exec(value)?.[1] ?? ""]);
    if (wholeValue === undefined) return fillText(value, path);
    const keepsType = (item: unknown, itemPath: KeyPath): boolean =>
      item === null || ((typeof item === "number" || typeof item === "boolean") && !isStringField(itemPath));
    return mapScalars(wholeValue, (item, subPath) => (keepsType(item, [...path, ...subPath]) ? item : [item].join("")));
  };

  return { object: mapScalars(rawObject, fillValue, fillText) as Record<string, unknown>, unfilled };
}

/** Whether the value is a list, a mapping or null, none of which can be inserted into a string. */
function isCollectionOrNull(value: unknown): boolean {
  return value === null || Array.isArray(value) || isRecord(value);
}

// In `{role: ${name}}`, YAML would read the placeholder's braces as its own syntax. While the text is parsed, they are
// replaced by two Unicode noncharacters, which are reserved for a program's internal use.
export function hidePlaceholderBraces(text: string): string {
  return text.replace(/\$\{(\w+)\}/g, "$\uFDD0$1\uFDD1");
}

export function restorePlaceholderBraces(data: Record<string, unknown>): Record<string, unknown> {
  const restore = (text: string): string => text.replace(/\$\uFDD0(\w+)\uFDD1/g, "$${$1}");
  const restored = mapScalars(data, (value) => (typeof value === "string" ? restore(value) : value), restore);
  return restored as Record<string, unknown>;
}
