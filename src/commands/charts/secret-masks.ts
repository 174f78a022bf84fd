// Helm's record of a release holds its secret values, and so do the objects that it has rendered.
import { escapeRegExp } from "es-toolkit/string/escapeRegExp";
import { mapScalars, valueAt } from "../../data/values";
import { isSecretPlaceholder } from "../../eks/secrets";

/** Shorter lines of a value are too common to tell anything. */
const SHORTEST_LINE = 8;

/**
 * Returns a function that puts the placeholders back into data from a release. `releaseValues` are those of Helm's
 * record, and `plannedValues` are values of the stack, which have a placeholder wherever a value is secret.
 */
export function secretMaskOf(releaseValues: unknown, plannedValues: readonly unknown[]): <T>(data: T) => T {
  const placeholders = new Map<string, string>();
  for (const values of plannedValues) {
    mapScalars(values, (placeholder, path) => {
      const secret = valueAt(releaseValues, path);
      if (!isSecretPlaceholder(placeholder) || typeof secret !== "string" || !secret) return;
      const lines = secret.split("\n").filter((line) => line.length >= SHORTEST_LINE);
      const spellings = [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret), ...lines];
      for (const spelling of spellings) if (!placeholders.has(spelling)) placeholders.set(spelling, placeholder);
      placeholders.set(base64Of(secret), base64Of(placeholder));
    });
  }
  if (placeholders.size === 0) return (data) => data;
  const longestFirst = [...placeholders.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(longestFirst.map(escapeRegExp).join("|"), "g");
  const mask = (value: unknown): unknown => {
    if (typeof value === "string") return value.replace(pattern, (found) => placeholders.get(found) ?? "");
    // A template that does not quote a value of digits makes it a number.
    return typeof value === "number" ? (placeholders.get(String(value)) ?? value) : value;
  };
  return <T>(data: T) => mapScalars(data, mask) as T;
}

function base64Of(text: string): string {
  return Buffer.from(text).toString("base64");
}
