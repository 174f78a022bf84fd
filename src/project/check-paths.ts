import { resolve } from "node:path";
import { runRules } from "../check/check";
import type { Finding, WithFindings } from "../diagnostics/finding";
import { objectKeyOf } from "../eks/kubernetes/object";
import { kustomizationIn } from "../manifests/kustomize";
import { readStandaloneManifests } from "../manifests/standalone";
import type { Manifest } from "../manifests/manifest";
import { mergeReadResults, manifestFiles, readKustomization, readManifests } from "../manifests/read";
import { displayPath, STDIN } from "../yaml/text-file";
import {
  sortAndLimitFindings,
  offlinePlaceholderValues,
  type ProjectOptions,
  readProjectFiles,
  todayOf,
} from "./project";

/**
 * Checks the manifests at these paths, and returns them. With `options.config`, that config and its own manifests are
 * the context and are not checked themselves. An object at the paths replaces the same object in that context.
 */
export function checkPaths(paths: readonly string[], options: ProjectOptions): WithFindings<Manifest[]> {
  if (options.config === undefined) {
    const { value, findings } = readStandaloneManifests(
      paths,
      offlinePlaceholderValues(undefined, options.variables ?? {}),
    );
    return { value, findings: sortAndLimitFindings([...findings, ...runRules(undefined, value, todayOf(options))]) };
  }

  const { value: project, findings } = readProjectFiles(options);
  if (!project) return { value: [], findings };
  const kustomizationFiles = paths.flatMap((path) => (path !== STDIN && kustomizationIn(resolve(path))) || []);
  const files = [...kustomizationFiles, ...manifestFiles(paths.filter((path) => !kustomizationIn(path)))].filter(
    (file) => !project.source.files.includes(file),
  );
  const externalFiles = files.filter((file) => !project.manifestFiles.includes(file));
  const placeholderValues = offlinePlaceholderValues(project.source.config, project.variables);
  const externalManifests = mergeReadResults([
    ...kustomizationFiles
      .filter((file) => externalFiles.includes(file))
      .map((file) => readKustomization(file, placeholderValues, true)),
    readManifests(
      externalFiles.filter((file) => !kustomizationFiles.includes(file)),
      placeholderValues,
      true,
    ),
  ]);

  const requestedFiles = new Set(files.map(displayPath));
  const isRequested = (manifest: Manifest): boolean => requestedFiles.has(manifest.locationOf([]).file);
  const overriddenKeys = new Set(externalManifests.value.map(objectKeyOf));
  const projectManifests = project.manifests.filter(
    (manifest) => !overriddenKeys.has(objectKeyOf(manifest)) || isRequested(manifest),
  );
  const ruleFindings = runRules(project.source, [...projectManifests, ...externalManifests.value], todayOf(options));
  const isRelevant = ({ file, rule }: Finding): boolean => requestedFiles.has(file) || rule === "config-invalid";
  return {
    value: [...projectManifests.filter(isRequested), ...externalManifests.value],
    findings: sortAndLimitFindings([...findings, ...externalManifests.findings, ...ruleFindings].filter(isRelevant)),
  };
}
