import type { Finding, WithFindings } from "../diagnostics/finding";
import type { PlaceholderValues } from "../yaml/placeholders";
import { STDIN } from "../yaml/text-file";
import { kustomizationIn } from "./kustomize";
import type { Manifest } from "./manifest";
import { mergeReadResults, readKustomization, readManifests } from "./read";

/**
 * Reads the objects in the files, folders and `-` (standard input) that were named on a command line. A document that
 * is not a Kubernetes object is only a warning, and so is an unknown placeholder, which may belong to another tool. A
 * syntax error and an unrendered template are errors. An unreadable path throws.
 */
export function readStandaloneManifests(paths: readonly string[], values: PlaceholderValues): WithFindings<Manifest[]> {
  const kustomizeResults = paths.map((path) => {
    const file = path !== STDIN && kustomizationIn(path);
    return file ? readKustomization(file, values, true) : undefined;
  });
  // A kustomization that cannot be built, for example because of its remote bases, is read as plain files.
  const plainPaths = paths.filter(
    (_, index) =>
      !kustomizeResults[index] || kustomizeResults[index].findings.some(({ rule }) => rule === "kustomization-invalid"),
  );
  const { value, findings } = mergeReadResults([
    ...kustomizeResults.flatMap((each) => each ?? []),
    readManifests(plainPaths, values, true),
  ]);
  const downgradeToWarning = (finding: Finding): Finding =>
    ["placeholder-unknown", "kustomization-invalid"].includes(finding.rule)
      ? { ...finding, severity: "warning" }
      : finding;
  return { value, findings: findings.map(downgradeToWarning) };
}
