import { distance } from "fastest-levenshtein";

/** The known word that `word` most likely misspells, if any is close. */
export function suggestSpelling(word: string, known: Iterable<string>): string | undefined {
  const plain = (text: string): string => text.toLowerCase().replace(/[-_]/g, "");
  let best = undefined as string | undefined;
  let least = word.length > 4 ? 3 : 2;
  for (const candidate of known) {
    const edits = distance(plain(word), plain(candidate));
    if (edits < least) {
      best = candidate;
      least = edits;
    }
  }
  return best;
}
