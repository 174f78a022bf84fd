import { z } from "zod";
import { configSchema } from "../../src/config/schema";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** The forms that a value may take. */
export const unionBranchesOf = (schema: JsonSchema): JsonSchema[] =>
  (schema.anyOf ?? schema.oneOf)?.flatMap(unionBranchesOf) ?? [schema];

/** `eks.yaml` as it is written, before defaults are filled in. */
export const configInputJsonSchema = (): JsonSchema => z.toJSONSchema(configSchema, { io: "input" });

/** Where text is expected, the reader takes `1.30` or `true` as typed, so an editor must not mark them. */
function allowUnquotedScalars(schema: JsonSchema): void {
  if (schema.type !== "string" || schema.enum || schema.const) return;
  const takes = (text: string): boolean => new RegExp(schema.pattern ?? "").test(text);
  const others = [...(["1.30", "111122223333"].some(takes) ? ["number"] : []), ...(takes("true") ? ["boolean"] : [])];
  if (others.length) Object.assign(schema, { type: ["string", ...others] });
}

/** The text of `eks.schema.json`. Draft 7 is what editors know best. */
export function editorSchema(): string {
  const schema = z.toJSONSchema(configSchema, {
    io: "input",
    target: "draft-7",
    override: ({ jsonSchema }) => allowUnquotedScalars(jsonSchema),
  });
  // A key with only comments under it is null, and counts as absent.
  for (const [key, value] of Object.entries(schema.properties as Record<string, JsonSchema>)) {
    if (schema.required?.includes(key) || key === "version") continue;
    const { description, default: fallback, ...forms } = value;
    Object.assign(schema.properties ?? {}, {
      [key]: { description, default: fallback, anyOf: [...(forms.anyOf ?? [forms]), { type: "null" }] },
    });
  }
  const needsVersion = {
    if: { properties: { existingCluster: { const: true } }, required: ["existingCluster"] },
    else: { required: ["version"] },
  };
  // What a config lacks, its base may have.
  const unlessExtending = {
    required: undefined,
    if: { required: ["extends"] },
    else: { required: schema.required, ...needsVersion },
  };
  const about = { title: "eks.yaml", $comment: "Generated from src/config by `npm run docs`." };
  return `${JSON.stringify({ ...about, ...schema, ...unlessExtending }, null, 2)}\n`;
}
