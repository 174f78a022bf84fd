// Masks secret values in data from a Helm release. Both the stored release and its rendered objects contain them.
import { escapeRegExp } from "es-toolkit/string/escapeRegExp";
import { mapScalars, valueAt } from "../../data/values";
import { isSecretPlaceholder } from "../../eks/secrets";

/** Shorter lines of a secret are too common to reveal anything, so they are not masked on their own. */
const MIN_MASKED_LINE_LENGTH = 8;

/**
 * Returns a function that replaces the secret values in data from a release with their placeholders. `releaseValues`
 * are the values that Helm has stored, and `plannedValues` are the stack's values, which have a placeholder for each
 * secret.
 */
export function createSecretMasker(releaseValues: unknown, plannedValues: readonly unknown[]): <T>(data: T) => T {
  const placeholders = new Map<string, string>();
  for (const values of plannedValues) {
    mapScalars(values, (placeholder, path) => {
      const secret = valueAt(releaseValues, path);
      if (!isSecretPlaceholder(placeholder) || typeof secret !== "string" || !secret) return;
      const lines = secret.split("\n").filter((line) => line.length >= MIN_MASKED_LINE_LENGTH);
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
    // A value that consists of digits becomes a number if the template does not quote it.
    return typeof value === "number" ? (placeholders.get(String(value)) ?? value) : value;
  };
  return <T>(data: T) => mapScalars(data, mask) as T;
}

function base64Of(text: string): string {
  return Buffer.from(text).toString("base64");
}
