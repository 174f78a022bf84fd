// Rewrites src/eks/kubernetes/types.data.json from the models of the installed Kubernetes client:
//   node -r ./bin/typescript.js scripts/kubernetes-types.ts
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as client from "@kubernetes/client-node";
import { BUILT_IN_KINDS } from "../src/eks/kubernetes/kinds";

type Model = { attributeTypeMap: { baseName: string; type: string }[] };
const models = client as unknown as Record<string, Model | undefined>;
const types: Record<string, Record<string, string>> = {};

/** Converts a TypeScript type to our notation: `Array<V1Container>` is `[]V1Container`, a map of strings `{}string`. */
function toTypeNotation(type: string): string {
  const item = /^Array<(.*)>$/.exec(type)?.[1];
  if (item) return `[]${toTypeNotation(item)}`;
  const value = /^\{ \[key: string\]: (.*); \}$/.exec(type)?.[1];
  if (value) return `{}${toTypeNotation(value)}`;
  // A CRD's schema holds unions that the models flatten.
  if (type === "V1JSONSchemaProps" || !(addModel(type) || /^(string|number|boolean|IntOrString)$/.test(type)))
    return "any";
  return type;
}

function addModel(name: string): boolean {
  const fields = models[name]?.attributeTypeMap;
  if (!fields || types[name]) return Boolean(fields);
  const own: Record<string, string> = (types[name] = {});
  for (const { baseName, type } of fields) own[baseName] = baseName === "status" ? "any" : toTypeNotation(type);
  return true;
}

for (const kind of BUILT_IN_KINDS) for (const version of ["V1", "V2"]) addModel(version + kind);
const lines = Object.keys(types)
  .sort()
  .map((name) => `${JSON.stringify(name)}:${JSON.stringify(types[name])}`);
writeFileSync(join(__dirname, "../src/eks/kubernetes/types.data.json"), `{\n${lines.join(",\n")}\n}\n`);
