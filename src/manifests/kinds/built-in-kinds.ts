import { isRecord, type KeyPath, formatKeyPath } from "../../data/values";
import type { SchemaProblem } from "../../diagnostics/schema-problems";
import { suggestSpelling } from "../../diagnostics/suggest";
import { canonicalObject } from "../../eks/kubernetes/canonical";
import { fieldsOfApiType, apiTypeOfKind, apiTypeOfField } from "../../eks/kubernetes/types";
import type { Manifest } from "../manifest";

const SCALAR_TYPES: Record<string, { words: string; types: string[] } | undefined> = {
  string: { words: "text", types: ["string"] },
  number: { words: "a number", types: ["number"] },
  boolean: { words: "true or false", types: ["boolean"] },
  IntOrString: { words: "a number or text", types: ["number", "string"] },
};

/** Finds unknown fields, and values of the wrong type, in an object of one of Kubernetes' built-in kinds. */
export function builtInKindProblems(manifest: Manifest): SchemaProblem[] {
  const type = apiTypeOfKind(manifest);
  return type === "any" ? [] : [...fieldProblems(canonicalObject(manifest), type, [])];
}

function* fieldProblems(value: unknown, type: string, path: KeyPath): Iterable<SchemaProblem> {
  if (type === "any" || value === null) return;
  const scalar = SCALAR_TYPES[type];
  const isList = type.startsWith("[]");
  if (scalar ? !scalar.types.includes(typeof value) : isList ? !Array.isArray(value) : !isRecord(value)) {
    const expectedType = scalar?.words ?? (isList ? "a list" : "a mapping");
    yield {
      kind: "invalid",
      path,
      message: `${formatKeyPath(path)} is not ${expectedType}.`,
      fix: `write ${expectedType}, and check its indentation.`,
    };
    return;
  }
  const children = Array.isArray(value) ? [...value.entries()] : isRecord(value) ? Object.entries(value) : [];
  for (const [key, child] of children) {
    const childType = apiTypeOfField(type, key);
    if (childType) yield* fieldProblems(child, childType, [...path, key]);
    else {
      const knownFields = Object.keys(fieldsOfApiType(type) ?? {});
      const suggestion = suggestSpelling(
        String(key),
        knownFields.filter((name) => !Object.hasOwn(value as object, name)),
      );
      yield {
        kind: suggestion ? "misspelt" : "unknown",
        path: [...path, key],
        message: `${formatKeyPath([...path, key])} is not a known key.`,
        fix: suggestion
          ? `write "${suggestion}".`
          : `remove it, or check its indentation. Keys here: ${knownFields.join(", ")}.`,
      };
    }
  }
}
