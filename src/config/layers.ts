// Implements `extends`: reads the base files of a config and merges the config over them.
import { existsSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isRecord, type KeyPath, valueAt } from "../data/values";
import { errorAt, type Finding, type WithFindings } from "../diagnostics/finding";
import { parseYaml, type ParsedDocument } from "../yaml/parse";
import { hidePlaceholderBraces } from "../yaml/placeholders";
import { readTextFile, displayPath } from "../yaml/text-file";

/** One file of a config. */
export interface ConfigLayer extends ParsedDocument {
  /** Absolute. */
  file: string;
}

export function readConfigLayer(file: string): WithFindings<ConfigLayer | undefined> {
  const displayName = displayPath(file);
  const { value: documents, findings } = parseYaml(hidePlaceholderBraces(readTextFile(file)), displayName, "config");
  const [document, secondDocument] = documents;
  if (findings.length) return { value: undefined, findings };
  if (document && !secondDocument) return { value: { ...document, file }, findings };
  const finding = secondDocument
    ? errorAt(
        secondDocument.locationOf([]),
        "config-invalid",
        "A second document starts here.",
        "keep one cluster in each file.",
      )
    : errorAt(
        { file: displayName, line: 1 },
        "config-invalid",
        "The file is empty.",
        "give at least name, region and version.",
      );
  return { value: undefined, findings: [finding] };
}

/** Returns a config file and every file that it extends, bases first. A shared base appears only once. */
export function resolveConfigLayers(topLayer: ConfigLayer): WithFindings<ConfigLayer[]> {
  const layers = [] as ConfigLayer[];
  const findings = [] as Finding[];
  const realPathOf = (file: string): string => (existsSync(file) ? realpathSync(file) : file);
  const visit = (layer: ConfigLayer, chain: string[]): void => {
    const basePaths = valueAt(layer.value, ["extends"]) ?? [];
    for (const [index, path] of [basePaths].flat().entries()) {
      const reportError = (message: string, fix: string): void =>
        void findings.push(errorAt(layer.locationOf(["extends", index]), "config-invalid", message, fix));
      const file = typeof path === "string" && path ? resolve(dirname(layer.file), path) : undefined;
      if (!file) reportError("extends is not a path.", "write the path of a config file, or a list of them.");
      else if (!existsSync(file))
        reportError(`${displayPath(file)} does not exist.`, "correct the path, which is relative to this file.");
      else if (chain.includes(realPathOf(file))) {
        const cycle = [...chain.slice(chain.indexOf(realPathOf(file))), file].map(displayPath).join(" → ");
        reportError(`extends forms a cycle: ${cycle}.`, "remove this one: a base cannot extend what extends it.");
      } else if (!layers.some((each) => realPathOf(each.file) === realPathOf(file))) {
        const base = readConfigLayer(file);
        findings.push(...base.findings);
        if (base.value && !isRecord(base.value.value))
          reportError(`${displayPath(file)} is not a config.`, "name a file with keys of the config.");
        else if (base.value) visit(base.value, [...chain, realPathOf(file)]);
      }
    }
    layers.push(layer);
  };
  visit(topLayer, [realPathOf(topLayer.file)]);
  return { value: layers, findings };
}

/** Returns the last layer that sets the value at `path`, or else the longest prefix of that path. */
export function layerThatSets(layers: readonly ConfigLayer[], path: KeyPath): ConfigLayer {
  for (let depth = path.length; depth > 0; depth--) {
    const pathPrefix = path.slice(0, depth);
    // A list is one value, so all of it is from the last layer that has it.
    const listIndexDepth = pathPrefix.findIndex((key) => typeof key === "number");
    const matchingLayer = layers.findLast(
      ({ value }) =>
        (valueAt(value, listIndexDepth < 0 ? pathPrefix : pathPrefix.slice(0, listIndexDepth)) ?? null) !== null,
    );
    if (matchingLayer) return matchingLayer;
  }
  return layers.at(-1) as ConfigLayer;
}

/** Merges the layers in order. Mappings are merged, lists and scalars are replaced, and null removes a key. */
export function mergeLayers(layers: readonly ConfigLayer[]): ParsedDocument {
  const [first, ...rest] = layers;
  const value = rest.reduce((base, layer) => mergeOverBase(base, layer.value, [], layer), first?.value);
  return {
    value: isRecord(value) ? Object.fromEntries(Object.entries(value).filter(([key]) => key !== "extends")) : value,
    locationOf: (path) => layerThatSets(layers, path).locationOf(path),
    sourceTextAt: (path) => layerThatSets(layers, path).sourceTextAt(path),
    isBlankAt: (path) => layerThatSets(layers, path).isBlankAt(path),
  };
}

function mergeOverBase(base: unknown, value: unknown, path: KeyPath, layer: ConfigLayer): unknown {
  if (!isRecord(value)) return value;
  const result = new Map(Object.entries(isRecord(base) ? base : {}));
  for (const [key, item] of Object.entries(value)) {
    const keyPath = [...path, key];
    if (item !== null) result.set(key, mergeOverBase(result.get(key), item, keyPath, layer));
    // A key with only comments under it also parses as null, but it must not remove the base's value.
    else if (layer.isBlankAt(keyPath)) result.set(key, result.get(key) ?? null);
    // Keep a null in a chart's values that removed nothing here: Helm uses it to remove a default of the chart.
    else if (!result.delete(key) && keyPath[0] === "charts" && keyPath[2] === "values" && keyPath.length > 3)
      result.set(key, null);
  }
  return Object.fromEntries(result);
}
