import { statSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { globSync } from "tinyglobby";
import { isRecord, type KeyPath, valueAt } from "../data/values";
import { errorAt, type Finding, type WithFindings, MAX_FINDINGS } from "../diagnostics/finding";
import { suggestSpelling } from "../diagnostics/suggest";
import { scopeOfKind } from "../eks/kubernetes/kinds";
import { apiGroupOf, needsAutoMode, type ObjectId, buildObjectId } from "../eks/kubernetes/object";
import { parseYaml, type ParsedDocument } from "../yaml/parse";
import {
  hidePlaceholderBraces,
  restorePlaceholderBraces,
  type UnfilledPlaceholder,
  type PlaceholderValues,
} from "../yaml/placeholders";
import { readTextFile, displayPath, STDIN } from "../yaml/text-file";
import { buildKustomization, KUSTOMIZATION_NAMES } from "./kustomize";
import type { Manifest } from "./manifest";
import { fillManifest, FILL_ANNOTATION } from "./placeholders";
import { unrenderedTemplateFinding } from "./unrendered-template";
import { restoreStringFields } from "./string-fields";

/** A path that holds manifests, and the namespace for the objects that do not name one. */
export interface ManifestFolder {
  path: string;
  namespace?: string;
}

/**
 * Lists the YAML and JSON files at or under each path, without duplicates. Hidden files and folders are left out. With
 * `useKustomize`, a kustomization file is listed instead of everything else in its folder.
 */
export function manifestFiles(paths: readonly string[], useKustomize = false): string[] {
  const filesUnder = (path: string): string[] => {
    const allFiles = globSync(["**/*.{yaml,yml,json}", ...(useKustomize ? ["**/Kustomization"] : [])], {
      cwd: path,
      caseSensitiveMatch: false,
      ignore: ["**/node_modules"],
    })
      .sort()
      .map((file) => join(path, file));
    const kustomizations = useKustomize ? allFiles.filter(isKustomization) : [];
    const isBuiltBy = (kustomization: string, file: string): boolean =>
      file !== kustomization && resolve(file).startsWith(resolve(dirname(kustomization)) + sep);
    return allFiles.filter(
      (file) =>
        !kustomizations.some(
          (kustomization) =>
            isBuiltBy(kustomization, file) && !(isKustomization(file) && dirname(file) === dirname(kustomization)),
        ),
    );
  };
  const files = paths.flatMap((path) => (path !== STDIN && isFolder(path) ? filesUnder(path) : [path]));
  return [...new Set(files.map((file) => (file === STDIN ? file : resolve(file))))];
}

const isKustomization = (file: string): boolean => KUSTOMIZATION_NAMES.includes(basename(file));

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    // Treat it as a file: reading it then reports the error.
    return false;
  }
}

/** With `isLoose`, the objects are not the project's, and are read as `kubectl` would apply them. */
export function readManifests(
  paths: readonly string[],
  values: PlaceholderValues,
  isLoose = false,
): WithFindings<Manifest[]> {
  return mergeReadResults(
    manifestFiles(paths).map((file) => parseManifests(readTextFile(file), displayPath(file), values, isLoose)),
  );
}

/**
 * Reads the project's manifests, and lists the files that they came from. A file that is in two of the folders belongs
 * to the later one.
 */
export function readManifestFolders(
  folders: readonly ManifestFolder[],
  values: PlaceholderValues,
): WithFindings<Manifest[]> & { files: string[] } {
  const files = new Map(
    folders.flatMap(({ path, namespace }) => manifestFiles([path], true).map((file) => [file, namespace] as const)),
  );
  const results = [...files].map(([file, namespace]) => {
    const { value, findings } = isKustomization(file)
      ? readKustomization(file, values)
      : parseManifests(readTextFile(file), displayPath(file), values);
    return { value: namespace ? value.map((each) => withDefaultNamespace(each, namespace)) : value, findings };
  });
  return { ...mergeReadResults(results), files: [...files.keys()] };
}

/** The output of kustomize has no source lines, so every object and finding points at the kustomization file. */
export function readKustomization(file: string, values: PlaceholderValues, isLoose = false): WithFindings<Manifest[]> {
  const buildResult = buildKustomization(file);
  const location = { file: displayPath(file), line: 1 };
  const { value, findings } = parseManifests(buildResult.value ?? "", location.file, values, isLoose);
  return {
    value: value.map((each) => ({ ...each, locationOf: () => location })),
    findings: [...buildResult.findings, ...findings.map((each) => ({ ...each, ...location }))],
  };
}

export function mergeReadResults(results: readonly WithFindings<Manifest[]>[]): WithFindings<Manifest[]> {
  return { value: results.flatMap(({ value }) => value), findings: results.flatMap(({ findings }) => findings) };
}

/**
 * Gives the object this namespace if it has none. A custom kind may be cluster-scoped, and the API server then drops
 * the namespace.
 */
function withDefaultNamespace(manifest: Manifest, namespace: string): Manifest {
  const { group, kind, object, objectAsWritten } = manifest;
  const isClusterScoped = scopeOfKind(group, kind) === "cluster" || kind.startsWith("Cluster");
  if (isClusterScoped || valueAt(object, ["metadata", "namespace"])) return manifest;
  const withNamespace = (each: typeof object): typeof object => ({
    ...each,
    metadata: { ...(each.metadata as object), namespace },
  });
  return { ...manifest, namespace, object: withNamespace(object), objectAsWritten: withNamespace(objectAsWritten) };
}

export function parseManifests(
  text: string,
  file: string,
  values: PlaceholderValues,
  isLoose = false,
): WithFindings<Manifest[]> {
  const escapedText = hidePlaceholderBraces(text);
  const { value: documents, findings } = parseYaml(escapedText, file, "kubernetes");
  const hasPlaceholders = escapedText !== text;
  const manifests: Manifest[] = [];

  for (const { value, locationOf, sourceTextAt } of documents.flatMap(flattenListItems)) {
    const data = isRecord(value) ? value : {};
    const restoredData = isLoose ? data : restoreStringFields(data, sourceTextAt);
    const written = hasPlaceholders ? restorePlaceholderBraces(restoredData) : restoredData;
    const { object, unfilled } = hasPlaceholders ? fillManifest(written, values) : { object: written, unfilled: [] };
    const identity = identifyObject(object, isLoose);
    if (Array.isArray(identity)) findings.push(invalidManifestFinding(object, identity, locationOf, isLoose));
    else {
      for (const placeholder of unfilled.slice(0, Math.max(0, MAX_FINDINGS + 1 - findings.length)))
        findings.push(unfilledPlaceholderFinding(placeholder, locationOf, values));
      manifests.push({ ...identity, object, objectAsWritten: written, locationOf, isLoose });
    }
  }
  const templateFinding = unrenderedTemplateFinding(text, manifests, findings);
  return templateFinding ? { value: [], findings: [templateFinding] } : { value: manifests, findings };
}

/** Returns the items of a `List`, or of a bare list of objects. Any other document is returned as it is. */
function flattenListItems(document: Omit<ParsedDocument, "isBlankAt">): (typeof document)[] {
  const { value, locationOf, sourceTextAt } = document;
  const itemsPath = stringOrEmptyAt(value, ["kind"]).endsWith("List") ? ["items"] : [];
  const items = valueAt(value, itemsPath);
  if (itemsPath.length && items === null) return [];
  if (!Array.isArray(items) || (!itemsPath.length && !items.some((item) => valueAt(item, ["apiVersion"]))))
    return [document];
  return items.flatMap((item: unknown, index) =>
    flattenListItems({
      value: item,
      locationOf: (path) => locationOf([...itemsPath, index, ...path]),
      sourceTextAt: (path) => sourceTextAt([...itemsPath, index, ...path]),
    }),
  );
}

function stringOrEmptyAt(data: unknown, path: KeyPath): string {
  const value = valueAt(data, path);
  return typeof value === "string" ? value : "";
}

/** Returns the object's identity, or the path of the missing field that keeps it from being a Kubernetes object. */
function identifyObject(object: Record<string, unknown>, isLoose: boolean): ObjectId | string[] {
  const apiVersion = stringOrEmptyAt(object, ["apiVersion"]);
  const kind = stringOrEmptyAt(object, ["kind"]);
  // `kubectl create` supports generateName. Terraform does not.
  const name =
    stringOrEmptyAt(object, ["metadata", "name"]) || (isLoose && stringOrEmptyAt(object, ["metadata", "generateName"]));
  if (!apiVersion || !kind) return [apiVersion ? "kind" : "apiVersion"];
  if (!name) return ["metadata", "name"];

  const namespace = valueAt(object, ["metadata", "namespace"]);
  return buildObjectId(
    apiVersion,
    kind,
    name,
    namespace && typeof namespace !== "object" ? String(namespace) : undefined,
  );
}

function invalidManifestFinding(
  object: Record<string, unknown>,
  missingPath: KeyPath,
  locationOf: ParsedDocument["locationOf"],
  isLoose: boolean,
): Finding {
  const hasLostIndent = missingPath.length > 1 && object.metadata === null && "name" in object;
  const finding = hasLostIndent
    ? errorAt(
        locationOf(["name"]),
        "manifest-invalid",
        "name is not indented under metadata. Indentation is often lost in a paste.",
        "indent it, and check the lines that follow.",
      )
    : errorAt(
        locationOf(missingPath),
        "manifest-invalid",
        `This is not a Kubernetes object: it has no ${missingPath.join(".")} as text.`,
        "give it apiVersion, kind and metadata.name, and check their spelling and indentation; or move it elsewhere.",
      );
  // Standalone manifests often share a folder with values files, kustomizations and patches, so those only warn. A
  // NodePool or NodeClass without a name is none of those, and stays an error.
  const isMeantAsManifest =
    missingPath.length > 1 &&
    (hasLostIndent || needsAutoMode({ group: apiGroupOf(stringOrEmptyAt(object, ["apiVersion"])) }));
  return isLoose && !isMeantAsManifest ? { ...finding, severity: "warning" } : finding;
}

/** Reports a placeholder that could not be filled. `keepAsTextFix` tells the user how to keep it literal. */
export function unfilledPlaceholderFinding(
  { name, path, reason }: UnfilledPlaceholder,
  locationOf: ParsedDocument["locationOf"],
  values: PlaceholderValues,
  keepAsTextFix = `annotate the object with ${FILL_ANNOTATION}: "false"`,
): Finding {
  if (reason === "not-text") {
    const message = `\${${name}} is a list or a mapping, so it cannot be part of a longer text.`;
    return errorAt(locationOf(path), "placeholder-not-text", message, "make it the whole value of its key.");
  }
  const suggestion = suggestSpelling(name, Object.keys(values));
  const fix = suggestion
    ? `write \${${suggestion}}.`
    : `define it under variables, or pass --var ${name}=VALUE. If it is the object's own text, ${keepAsTextFix}.`;
  return errorAt(locationOf(path), "placeholder-unknown", `\${${name}} is neither built in nor a variable.`, fix);
}

/** Returns the name of the placeholder if this is a `placeholder-unknown` finding. */
export function unknownPlaceholderIn({ rule, message }: Finding): string | undefined {
  return rule === "placeholder-unknown" ? /^\$\{(\w+)\}/.exec(message)?.[1] : undefined;
}
