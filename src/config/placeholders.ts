import { isRecord, mapScalars, type KeyPath, formatKeyPath, valueAt } from "../data/values";
import { errorAt, type Finding, type WithFindings } from "../diagnostics/finding";
import { suggestSpelling } from "../diagnostics/suggest";
import { partitionOf } from "../eks/regions";
import { ACCOUNT_ID_PLACEHOLDER } from "../eks/placeholders";
import type { ParsedDocument } from "../yaml/parse";
import { fillPlaceholders, type PlaceholderValues } from "../yaml/placeholders";

/** The config paths where `${…}` is not filled here, because it belongs to another program or is filled later. */
const UNFILLED_PATHS =
  /^(name|region|variables|adopted|waivers|nodeGroups\.[^.]+\.(userData|bootstrapCommand|kubelet)|addons\.[^.]+\.configuration|charts\.[^.]+\.values)\b/;
/** A secret reference is resolved before the cluster is known, as those under `secrets` are. */
const SECRET_REFERENCE_PATH = /^charts\..+\.(secretsManager|ssm)$/;
/** The keys that Terraform needs before it can look up the caller's account id. */
const KEYS_NEEDED_BEFORE_ACCOUNT_ID = ["accountId", "assumeRole", "state", "tags"];

/** Fills the config's placeholders. An unknown name is left as text, as are IAM policy variables like `${aws:…}`. */
export function fillConfigPlaceholders(
  data: Record<string, unknown>,
  { locationOf }: ParsedDocument,
  overrides: PlaceholderValues,
): WithFindings<Record<string, unknown>> {
  if (!JSON.stringify(data).includes("${")) return { value: data, findings: [] };
  const { name, region, accountId, variables } = data;
  const values: PlaceholderValues = {
    account_id: typeof accountId === "string" && !accountId.includes("${") ? accountId : ACCOUNT_ID_PLACEHOLDER,
    partition: partitionOf(String(region)),
    region,
    cluster_name: name,
    ...(isRecord(variables) && variables),
    ...overrides,
  };
  const findings: Finding[] = [];
  const fillScalar = (value: unknown, path: KeyPath, isKey = false): unknown => {
    if (typeof value !== "string") return value;
    if (UNFILLED_PATHS.test(formatKeyPath(path)) && !SECRET_REFERENCE_PATH.test(formatKeyPath(path))) return value;
    const { object, unfilled } = fillPlaceholders({ value }, values);
    const baseFinding = (): Finding => errorAt(locationOf(path), "config-invalid", "", "");
    for (const { name, reason } of unfilled) {
      const suggestion = reason === "unknown" && suggestSpelling(name, Object.keys(values));
      const [message, fix] =
        reason === "not-text"
          ? [
              `\${${name}} is a list or a mapping, so it cannot be part of a longer text.`,
              "make it the whole value of its key.",
            ]
          : [
              `\${${name}} is neither built in nor a variable, and would reach AWS as it is.`,
              suggestion ? `write \${${suggestion}}.` : "define it under variables.",
            ];
      // Only a likely typo is an error: in a tag or an IAM statement, the user may mean `${…}` literally.
      findings.push({
        ...baseFinding(),
        rule: "placeholder-unfilled",
        severity: suggestion ? "error" : "warning",
        message,
        fix,
      });
    }
    if (
      KEYS_NEEDED_BEFORE_ACCOUNT_ID.includes(String(path[0])) &&
      JSON.stringify(object).includes(ACCOUNT_ID_PLACEHOLDER)
    ) {
      const message = `\${account_id} in ${String(path[0])} is needed before Terraform has signed in.`;
      findings.push({ ...baseFinding(), message, fix: "set accountId, or write the id." });
    }
    const isText = isKey || path.includes("tags") || path.includes("labels");
    return isText && typeof object.value !== "object" ? String(object.value) : object.value;
  };
  const value = mapScalars(data, fillScalar, (key, path) =>
    valueAt(data, path) === undefined ? key : String(fillScalar(key, path, true)),
  );
  return { value: value as Record<string, unknown>, findings };
}
