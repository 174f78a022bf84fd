import { invalidParameter } from "../errors";

export function checkTags(tags: Record<string, string> = {}): void {
  if (Object.keys(tags).length > 50) throw invalidParameter("A resource can have at most 50 tags.");
  for (const [key, value] of Object.entries(tags)) {
    if (key.length < 1 || key.length > 128) throw invalidParameter(`Tag key '${key}' must have 1 to 128 characters.`);
    if (value.length > 256) throw invalidParameter(`The value of tag '${key}' must have at most 256 characters.`);
    if (!/^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u.test(key + value))
      throw invalidParameter(`Tag '${key}' may only contain letters, numbers, spaces and _ . : / = + - @`);
    if (/^aws:/i.test(key)) throw invalidParameter(`Tag key '${key}' uses the reserved prefix aws:`);
  }
}
