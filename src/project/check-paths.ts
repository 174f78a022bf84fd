import { resolve } from "node:path";
import { check } from "../check/check";
import type { Finding, Read } from "../diagnostics/finding";
import { identityOf } from "../eks/kubernetes/object";
import { kustomizationIn } from "../manifests/kustomize";
import { readLoose } from "../manifests/loose";
import type { Manifest } from "../manifests/manifest";
import { joined, manifestFiles, readKustomization, readManifests } from "../manifests/read";
import { shownPath, STDIN } from "../yaml/text-file";
import { inFileOrder, offlineValues, type ProjectOptions, readProjectFiles, todayOf } from "./project";

/**
 * Checks the manifests at these paths, and returns them. With `options.config`, that config and its own manifests are
 * the context and are not checked themselves. An object at the paths replaces the same object in that context.
 */
export function checkPaths(paths: readonly string[], options: ProjectOptions): Read<Manifest[]> {
  if (options.config === undefined) {
    const { value, findings } = readLoose(paths, offlineValues(undefined, options.variables ?? {}));
    return { value, findings: inFileOrder([...findings, ...check(undefined, value, todayOf(options))]) };
  }

  const { value: project, findings } = readProjectFiles(options);
  if (!project) return { value: [], findings };
  const roots = paths.flatMap((path) => (path !== STDIN && kustomizationIn(resolve(path))) || []);
  const files = [...roots, ...manifestFiles(paths.filter((path) => !kustomizationIn(path)))].filter(
    (file) => !project.source.files.includes(file),
  );
  const others = files.filter((file) => !project.manifestFiles.includes(file));
  const values = offlineValues(project.source.config, project.variables);
  const loose = joined([
    ...roots.filter((file) => others.includes(file)).map((file) => readKustomization(file, values, true)),
    readManifests(
      others.filter((file) => !roots.includes(file)),
      values,
      true,
    ),
  ]);

  const named = new Set(files.map(shownPath));
  const isNamed = (manifest: Manifest): boolean => named.has(manifest.placeOf([]).file);
  const replaced = new Set(loose.value.map(identityOf));
  const context = project.manifests.filter((manifest) => !replaced.has(identityOf(manifest)) || isNamed(manifest));
  const judged = check(project.source, [...context, ...loose.value], todayOf(options));
  const matters = ({ file, rule }: Finding): boolean => named.has(file) || rule === "config-invalid";
  return {
    value: [...context.filter(isNamed), ...loose.value],
    findings: inFileOrder([...findings, ...loose.findings, ...judged].filter(matters)),
  };
}
