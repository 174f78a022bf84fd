// `extends`: a config over its bases.
import { existsSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isRecord, type Path, valueAt } from "../data/values";
import { errorAt, type Finding, type Read } from "../diagnostics/finding";
import { parseYaml, type Sourced } from "../yaml/parse";
import { hideBraces } from "../yaml/placeholders";
import { readTextFile, shownPath } from "../yaml/text-file";

/** One file of a config. */
export interface Layer extends Sourced {
  /** Absolute. */
  file: string;
}

export function readLayer(file: string): Read<Layer | undefined> {
  const shown = shownPath(file);
  const { value: documents, findings } = parseYaml(hideBraces(readTextFile(file)), shown, "config");
  const [document, second] = documents;
  if (findings.length) return { value: undefined, findings };
  if (document && !second) return { value: { ...document, file }, findings };
  const finding = second
    ? errorAt(second.placeOf([]), "config-invalid", "A second document starts here.", "keep one cluster a file.")
    : errorAt(
        { file: shown, line: 1 },
        "config-invalid",
        "The file is empty.",
        "give at least name, region and version.",
      );
  return { value: undefined, findings: [finding] };
}

/** A config and all that it extends, bases first. A base that two of them share comes once. */
export function layersOf(top: Layer): Read<Layer[]> {
  const [layers, findings] = [[] as Layer[], [] as Finding[]];
  const real = (file: string): string => (existsSync(file) ? realpathSync(file) : file);
  const visit = (layer: Layer, chain: string[]): void => {
    const given = valueAt(layer.value, ["extends"]) ?? [];
    for (const [index, path] of [given].flat().entries()) {
      const refuse = (message: string, fix: string): void =>
        void findings.push(errorAt(layer.placeOf(["extends", index]), "config-invalid", message, fix));
      const file = typeof path === "string" && path ? resolve(dirname(layer.file), path) : undefined;
      if (!file) refuse("extends is not a path.", "write the path of a config file, or a list of them.");
      else if (!existsSync(file))
        refuse(`${shownPath(file)} does not exist.`, "correct the path, which is relative to this file.");
      else if (chain.includes(real(file))) {
        const circle = [...chain.slice(chain.indexOf(real(file))), file].map(shownPath).join(" → ");
        refuse(`extends goes in a circle: ${circle}.`, "remove this one: a base cannot extend what extends it.");
      } else if (!layers.some((each) => real(each.file) === real(file))) {
        const base = readLayer(file);
        findings.push(...base.findings);
        if (base.value && !isRecord(base.value.value))
          refuse(`${shownPath(file)} is not a config.`, "name a file with keys of the config.");
        else if (base.value) visit(base.value, [...chain, real(file)]);
      }
    }
    layers.push(layer);
  };
  visit(top, [real(top.file)]);
  return { value: layers, findings };
}

/** The last layer that writes the value at `path`, or else the most of that path. */
export function layerAt(layers: readonly Layer[], path: Path): Layer {
  for (let depth = path.length; depth > 0; depth--) {
    const part = path.slice(0, depth);
    // A list is one value, so all of it is from the last layer that has it.
    const list = part.findIndex((key) => typeof key === "number");
    const found = layers.findLast(
      ({ value }) => (valueAt(value, list < 0 ? part : part.slice(0, list)) ?? null) !== null,
    );
    if (found) return found;
  }
  return layers.at(-1) as Layer;
}

/** Mappings merge, lists and scalars replace, and null removes. */
export function merged(layers: readonly Layer[]): Sourced {
  const [first, ...rest] = layers;
  const value = rest.reduce((base, layer) => over(base, layer.value, [], layer), first?.value);
  return {
    value: isRecord(value) ? Object.fromEntries(Object.entries(value).filter(([key]) => key !== "extends")) : value,
    placeOf: (path) => layerAt(layers, path).placeOf(path),
    typedAt: (path) => layerAt(layers, path).typedAt(path),
    isBlankAt: (path) => layerAt(layers, path).isBlankAt(path),
  };
}

function over(base: unknown, value: unknown, path: Path, layer: Layer): unknown {
  if (!isRecord(value)) return value;
  const result = new Map(Object.entries(isRecord(base) ? base : {}));
  for (const [key, item] of Object.entries(value)) {
    const at = [...path, key];
    if (item !== null) result.set(key, over(result.get(key), item, at, layer));
    // A key with only comments under it takes nothing away.
    else if (layer.isBlankAt(at)) result.set(key, result.get(key) ?? null);
    // To Helm, null removes one of the chart's own defaults.
    else if (!result.delete(key) && at[0] === "charts" && at[2] === "values" && at.length > 3) result.set(key, null);
  }
  return Object.fromEntries(result);
}
