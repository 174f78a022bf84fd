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
  const roots = paths.flatMap((path) => (path !== STDIN && kustomizationIn(resolve(path))) || []);
  const files = [...roots, ...manifestFiles(paths.filter((path) => !kustomizationIn(path)))].filter(
    (file) => !project.source.files.includes(file),
  );
  const others = files.filter((file) => !project.manifestFiles.includes(file));
  const values = offlinePlaceholderValues(project.source.config, project.variables);
  const loose = mergeReadResults([
    ...roots.filter((file) => others.includes(file)).map((file) => readKustomization(file, values, true)),
    readManifests(
      others.filter((file) => !roots.includes(file)),
      values,
      true,
    ),
  ]);

  const named = new Set(files.map(displayPath));
  const isNamed = (manifest: Manifest): boolean => named.has(manifest.placeOf([]).file);
  const replaced = new Set(loose.value.map(objectKeyOf));
  const context = project.manifests.filter((manifest) => !replaced.has(objectKeyOf(manifest)) || isNamed(manifest));
  const judged = runRules(project.source, [...context, ...loose.value], todayOf(options));
  const matters = ({ file, rule }: Finding): boolean => named.has(file) || rule === "config-invalid";
  return {
    value: [...context.filter(isNamed), ...loose.value],
    findings: sortAndLimitFindings([...findings, ...loose.findings, ...judged].filter(matters)),
  };
}
