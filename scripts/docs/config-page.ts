import { markdownTable } from "../../src/diagnostics/markdown";
import { unionBranchesOf, type JsonSchema, configInputJsonSchema } from "./config-schema";

const INTRO = `# Config reference

<!-- Generated from src/config by \`npm run docs\`. -->

\`eks.yaml\` describes one cluster. \`EKSTACK_CONFIG\` (for \`cdktf\`) or \`--config\` (for \`ekstack\`) names another file.
Paths are relative to the file. An unknown key is an error. Where text is expected, an unquoted value means what was
typed: \`version: 1.30\` is 1.30.`;

function describeType(schema: JsonSchema): string {
  const words = unionBranchesOf(schema).flatMap(
    ({ type, const: only, enum: values = only === undefined ? undefined : [only] }) =>
      values && values.length < 6
        ? values.map((value) => `\`${String(value)}\``)
        : [{ array: "list", object: "mapping", string: "text" }[String(type)] ?? String(type)],
  );
  return [...new Set(words)].join(", ");
}

function tableRowsOf(schema: JsonSchema, path: string): string[][] {
  return unionBranchesOf(schema).flatMap(({ properties, required, items, additionalProperties }) => {
    if (typeof items === "object" && !Array.isArray(items)) return tableRowsOf(items, `${path}[]`);
    if (!properties)
      return typeof additionalProperties === "object" ? tableRowsOf(additionalProperties, `${path}.*`) : [];
    return Object.entries(properties as Record<string, JsonSchema>).flatMap(([key, property]) => {
      const name = path ? `${path}.${key}` : key;
      const given = JSON.stringify(property.default ?? {});
      const fallback = required?.includes(key) ? "required" : ["{}", "[]"].includes(given) ? "" : `\`${given}\``;
      const own = property.description ? [[`\`${name}\``, describeType(property), fallback, property.description]] : [];
      return [...own, ...tableRowsOf(property, name)];
    });
  });
}

export function configPage(): string {
  const table = markdownTable(["Key", "Type", "Default", "Meaning"], tableRowsOf(configInputJsonSchema(), ""));
  return `${INTRO}\n\n${table}\n`;
}
