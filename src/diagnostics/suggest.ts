import { distance } from "fastest-levenshtein";

/** The known word that `word` most likely misspells, if any is close. */
export function suggestSpelling(word: string, knownWords: Iterable<string>): string | undefined {
  const normalize = (text: string): string => text.toLowerCase().replace(/[-_]/g, "");
  let closestWord = undefined as string | undefined;
  let smallestDistance = word.length > 4 ? 3 : 2;
  for (const candidate of knownWords) {
    const editDistance = distance(normalize(word), normalize(candidate));
    if (editDistance < smallestDistance) {
      closestWord = candidate;
      smallestDistance = editDistance;
    }
  }
  return closestWord;
}
