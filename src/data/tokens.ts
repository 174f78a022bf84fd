// CDKTF encodes a token, a value that is unknown until the deploy, as a marker (`TfToken[`) inside a string. It looks
// for that marker in every string, including the user's.
import { mapScalars } from "./values";

/** The marker with its bracket replaced by a character that Unicode reserves for a program's internal use. */
const ESCAPED_MARKER = "TfToken\uFDD2";

/** Whether text, or an item of a list, holds a token. */
export function hasToken(value: unknown): boolean {
  return Array.isArray(value) ? value.some(hasToken) : typeof value === "string" && value.includes("{TfToken[");
}

/** Escapes every token marker in data from a file, so that CDKTF cannot mistake the text for a token. */
export function escapeTokenMarkers<T>(data: T): T {
  const escapeMarkers = (text: string): string => text.replaceAll("TfToken[", ESCAPED_MARKER);
  return mapScalars(data, (value) => (typeof value === "string" ? escapeMarkers(value) : value), escapeMarkers) as T;
}

/** Reverses `escapeTokenMarkers`, and returns the text as it was in the file. */
export function unescapeTokenMarkers(text: string): string {
  return text.replaceAll(ESCAPED_MARKER, "TfToken[");
}

/** Removes the tokens from text that is to be hashed, because a token's number changes with any edit of the app. */
export function withoutTokens(text: string): string {
  return unescapeTokenMarkers(text.replace(/[$#&]\{TfToken\[[\w:.-]+\]\}/g, ""));
}
