import { mapScalars, type KeyPath } from "../data/values";
import { errorAt, type Finding, type SourceLocation } from "../diagnostics/finding";
import { scopeOfKind } from "../eks/kubernetes/kinds";
import { needsAutoMode } from "../eks/kubernetes/object";
import type { Manifest } from "./manifest";
import { hasPlaceholdersDisabled } from "./placeholders";

const HELM_ACTION = /\{\{-?\s*(\$?\.(Values|Release|Chart)\b|include ")/;
const TERRAFORM_DIRECTIVE = /%\{~?\s*(if|for|else|end)|\$\{\w+\(/;

/** Returns one finding for a file that is an unrendered template, to replace the syntax errors that it causes. */
export function unrenderedTemplateFinding(
  text: string,
  manifests: Manifest[],
  findings: Finding[],
): Finding | undefined {
  if (!text.includes("{{") && !TERRAFORM_DIRECTIVE.test(text)) return undefined;
  const lines = text.split("\n");
  const location = findActionNearSyntaxError(lines, findings) ?? manifests.flatMap(findQuotedAction)[0];
  if (!location) return undefined;
  const [tool, renderCommand] = TERRAFORM_DIRECTIVE.test(lines[location.line - 1] ?? "")
    ? ["Terraform", "`templatefile()` in `terraform console`"]
    : ["Helm or Go", "`helm template CHART`, and pipe that in with `-` as the path"];
  const message = `This file is a ${tool} template that has not been rendered.`;
  return errorAt(location, "template-unrendered", message, `render this first, for example with ${renderCommand}.`);
}

/**
 * In a file with a syntax error, finds a template action (`{{ … }}` or a Terraform directive) next to the error, or a
 * `{{` at the start of a line, where it cannot be part of an embedded script.
 */
function findActionNearSyntaxError(lines: string[], findings: Finding[]): SourceLocation | undefined {
  const syntaxErrors = findings.filter(({ rule }) => rule === "yaml-syntax");
  const isAction = (line: string): boolean => /^[^#]*\{\{/.test(line) || TERRAFORM_DIRECTIVE.test(line);
  const index = lines.findIndex(
    (text, lineIndex) =>
      text.startsWith("{{") || (syntaxErrors.some(({ line }) => Math.abs(line - 1 - lineIndex) <= 1) && isAction(text)),
  );
  return syntaxErrors[0] && index >= 0 ? { file: syntaxErrors[0].file, line: index + 1 } : undefined;
}

/**
 * Finds a template action in an object that is valid YAML. Braces alone prove nothing: alert rules, scripts and
 * StorageClass tags hold templates of their own, which must reach the cluster unchanged.
 */
function findQuotedAction(manifest: Manifest): SourceLocation[] {
  if (manifest.name.includes("{{")) return [manifest.locationOf(["metadata", "name"])];
  const holdsFreeText = manifest.kind === "ConfigMap" || manifest.kind === "Secret";
  if (holdsFreeText || hasPlaceholdersDisabled(manifest.objectAsWritten) || !scopeOfKind(manifest.group, manifest.kind))
    return [];
  let actionPath: KeyPath | undefined;
  mapScalars(manifest.objectAsWritten, (value, path) => {
    const offset = typeof value === "string" && !path.includes("annotations") ? value.search(HELM_ACTION) : -1;
    if (offset === 0 || (offset > 0 && needsAutoMode(manifest))) actionPath ??= path;
  });
  return actionPath ? [manifest.locationOf(actionPath)] : [];
}
