import { isRecord } from "../data/values";
import { Failure } from "../diagnostics/failure";
import { readTextFile, displayPath } from "./text-file";

/** The object in a JSON file that the user may have edited. */
export function readJsonObject(file: string): Record<string, unknown> {
  const text = readTextFile(file);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw new Failure(`${displayPath(file)} is not JSON: ${(error as Error).message}`, "correct the file.");
  }
  if (!isRecord(json)) throw new Failure(`${displayPath(file)} is not a JSON object.`, "correct the file.");
  return json;
}
