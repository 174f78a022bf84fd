import { unionBranchesOf, type JsonSchema, configInputJsonSchema } from "../docs/config-schema";

function docCommentOf({ description, default: fallback }: JsonSchema, indent: string): string {
  const given = JSON.stringify(fallback ?? {});
  const words = [description, !["{}", "[]"].includes(given) && `@default ${given}`].filter(Boolean).join(" ");
  return words && `${indent}/** ${words.replaceAll("*/", "*\\/")} */\n`;
}

function typeOfBranch(schema: JsonSchema, indent: string): string {
  const { type, items, properties, required, additionalProperties: rest } = schema;
  const values = schema.const === undefined ? schema.enum : [schema.const];
  if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
  if (type === "array") return `Array<${typeOf(items as JsonSchema, indent)}>`;
  if (properties) {
    const inner = `${indent}  `;
    const members = Object.entries(properties as Record<string, JsonSchema>).map(
      ([key, member]) =>
        `${docCommentOf(member, inner)}${inner}${key}${required?.includes(key) ? "" : "?"}: ${typeOf(member, inner)};\n`,
    );
    return `{\n${members.join("")}${indent}}`;
  }
  if (type === "object") return `Record<string, ${typeOf(rest as JsonSchema, indent)}>`;
  return type === "integer" ? "number" : ([type ?? "Json"].flat().join(" | ") as string);
}

function typeOf(schema: JsonSchema, indent: string): string {
  return [...new Set(unionBranchesOf(schema).map((branch) => typeOfBranch(branch, indent)))].join(" | ");
}

/** The declaration of `ConfigInput`, with each key's description and default as its doc comment. */
export function configInputDeclaration(): string {
  return `type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/** The data of \`eks.yaml\`, for passing to \`loadProject\` from code. */
export interface ConfigInput ${typeOf(configInputJsonSchema(), "")}
`;
}
