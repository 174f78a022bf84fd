import { Document, isCollection, isMap, isScalar, isSeq, type Node, visit } from "yaml";
import { configSchema } from "../../config/schema";
import { isRecord } from "../../data/values";
import type { YamlComment, YamlMapping } from "./output-draft";
import { type FieldReport, notesWithStatus } from "./report";

const MAX_INLINE_LENGTH = 70;

/** Formats YAML as a person would, and so that YAML 1.1 and 1.2 parse it alike. `header` is the opening comment. */
export function formatYaml(data: YamlMapping, header: string[], comments: YamlComment[] = []): string {
  const document = new Document(data, { compat: "yaml-1.1", aliasDuplicateObjects: false });
  visit(document, (_, node, ancestors) => {
    if (!isCollection(node) || ancestors.length < 2) return;
    const values = isMap(node) ? node.items.map(({ value }) => value) : node.items;
    const hasOnlyNumbers = values.every((value) => isScalar(value) && typeof value.value === "number");
    const isShort = values.every(isScalar) && /^[^\\]*$/.test(String(node)) && String(node).length <= MAX_INLINE_LENGTH;
    node.flow = isShort && (isSeq(node) || hasOnlyNumbers);
  });
  for (const { path, text } of comments) {
    const node = document.getIn(path, true) as Node | undefined;
    const parent = document.getIn(path.slice(0, -1), true);
    if (isCollection(parent)) parent.flow = false;
    if (node) node[isCollection(node) && !node.flow ? "commentBefore" : "comment"] = ` ${text}`;
  }
  // A header line may quote a user's key that contains a line break, which would end the comment.
  document.commentBefore = header.map((line) => line && ` ${line.replace(/[\p{Cc}\u2028\u2029]/gu, " ")}`).join("\n");
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

/** Returns the header comment lines that list the fields of the source which were not converted. */
export function unsupportedFieldLines(fields: readonly FieldReport[]): string[] {
  const unsupportedNotes = notesWithStatus(fields, "unsupported");
  return unsupportedNotes.length
    ? ["Not carried over:", ...unsupportedNotes.map(({ path, note }) => `  ${path}: ${note}`)]
    : [];
}

/** Returns the text of an `eks.yaml`, with its keys in the order of the config reference. */
export function formatConfigYaml(data: YamlMapping, header: string[], comments?: YamlComment[]): string {
  const keys = Object.keys(configSchema.shape).filter((key) => data[key] !== undefined);
  const isSection = (key: string): boolean =>
    ["securityGroupRules", "nodeGroups", "serviceAccounts", "addons", "access", "charts"].includes(key);
  const orderedKeys = keys.toSorted((a, b) => Number(isSection(a)) - Number(isSection(b)));
  const text = formatYaml(Object.fromEntries(orderedKeys.map((key) => [key, data[key]])), header, comments);
  const keysAfterBlankLine = orderedKeys.filter(
    (key) => isSection(key) && (isRecord(data[key]) || Array.isArray(data[key])),
  );
  return keysAfterBlankLine.reduce((all, key) => all.replace(new RegExp(`^${key}:`, "m"), "\n$&"), text);
}
