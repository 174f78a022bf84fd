import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ConfigSource } from "../config/read";
import { errorAt, type WithFindings } from "../diagnostics/finding";
import type { ManifestFolder } from "../manifests/read";
import { displayPath } from "../yaml/text-file";

export function manifestFolders({
  config: { manifests },
  locationOf,
  pathAt,
  files,
}: ConfigSource): WithFindings<ManifestFolder[]> {
  if (manifests === undefined) {
    const defaultFolder = files.map((file) => join(dirname(file), "manifests")).findLast((path) => existsSync(path));
    return { value: defaultFolder ? [{ path: defaultFolder }] : [], findings: [] };
  }
  const folders = (manifests === false ? [] : [manifests].flat()).map((entry, index) => {
    const { path, namespace = undefined } = typeof entry === "string" ? { path: entry } : entry;
    return { path: pathAt(["manifests"], path), namespace, index };
  });
  // A mistyped folder must not be treated as empty: the deploy would delete all of its objects.
  const findings = folders
    .filter(({ path }) => !existsSync(path))
    .map(({ path, index }) =>
      errorAt(
        locationOf(["manifests", index]),
        "config-invalid",
        `The manifests folder ${displayPath(path)} does not exist.`,
        "correct the path, which is relative to this file, or write `manifests: false`.",
      ),
    );
  return { value: folders.filter(({ path }) => existsSync(path)), findings };
}
