import { isRecord, mapScalars, formatKeyPath } from "../../../data/values";
import { isKind, objectTitleOf } from "../../../eks/kubernetes/object";
import { BUILT_IN_POOLS, DEFAULT_NODE_CLASS } from "../../../manifests/kinds/built-in-pools";
import { type Manifest, textAt } from "../../../manifests/manifest";
import { documentFromValue } from "../../../yaml/parse";
import type { YamlMapping } from "../output-draft";
import { InputValue } from "../input-value";
import type { FieldReport, ImportResult } from "../report";
import { unsupportedFieldLines, formatYaml } from "../format-yaml";
import { convertNodeClass, isWindowsNodeClass, defaultNodeClassSpec } from "./node-class";
import { convertNodePool, isWindowsNodePool } from "./node-pool";

const NODE_CLASS_REF_PATH = ["spec", "template", "spec", "nodeClassRef"];
const NO_WINDOWS_NOTE = "Auto Mode has no Windows nodes. The whole object is left out.";
/** Matches the placeholders for the cluster's name that Karpenter's guides and their readers use. */
const CLUSTER_NAME_PLACEHOLDER = /\$\{(EKS_)?CLUSTER_NAME\}|\$(EKS_)?CLUSTER_NAME\b|<<CLUSTER_NAME>>/g;

/**
 * Converts Karpenter's NodePools and EC2NodeClasses to Auto Mode objects. `taken` lists the `Kind/name` of further
 * objects whose names are in use.
 */
export function importKarpenter(manifests: readonly Manifest[], taken: readonly string[] = []): ImportResult {
  const result: ImportResult = { files: {}, fields: [], warnings: [] };
  const names = new Set([
    ...taken,
    ...manifests.map(({ kind, name }) => `${kind}/${name}`),
    ...Object.keys(BUILT_IN_POOLS).map((name) => `NodePool/${name}`),
    `NodeClass/${DEFAULT_NODE_CLASS}`,
  ]);
  const titles = new Set<string>();

  const report = (manifest: Manifest, input: InputValue): FieldReport[] => {
    const title = `${manifest.kind}/${manifest.name}`;
    const { file, line } = manifest.placeOf([]);
    const fields = input.reportFields(
      "Auto Mode has no such field.",
      titles.has(title) ? `${title} (${file}:${line})` : title,
    );
    titles.add(title);
    result.fields.push(...fields);
    return fields;
  };
  const write = (kind: string, metadata: YamlMapping, spec: YamlMapping, header: string[]): void => {
    const apiVersion = kind === "NodePool" ? "karpenter.sh/v1" : "eks.amazonaws.com/v1";
    const object = mapScalars({ apiVersion, kind, metadata, spec }, replaceClusterNamePlaceholder, (key) =>
      String(replaceClusterNamePlaceholder(key)),
    );
    result.files[`${kind.toLowerCase()}-${String(metadata.name)}.yaml`] = formatYaml(object as YamlMapping, header);
  };
  const convert = (manifest: Manifest, kind: string, specOf: (input: InputValue) => YamlMapping): string => {
    const input = inputValueOf(manifest);
    const name = reserveUniqueName(kind, manifest.name, names);
    const metadata = convertMetadata(input, kind, name);
    const spec = specOf(input);
    reportClusterNamePlaceholders(input);
    const origin = `Converted from ${objectTitleOf(manifest)} by \`ekstack import karpenter\`.`;
    write(kind, metadata, spec, [origin, ...unsupportedFieldLines(report(manifest, input))]);
    return name;
  };

  const classes = manifests.filter((manifest) => isKind(manifest, "EC2NodeClass"));
  const classNames = new Map<Manifest | string, string>();
  for (const manifest of classes) {
    if (isWindowsNodeClass(inputValueOf(manifest)))
      report(manifest, inputValueOf(manifest).unsupported(NO_WINDOWS_NOTE));
    else
      classNames.set(
        manifest,
        convert(manifest, "NodeClass", (input) => convertNodeClass(input.at("spec"))),
      );
  }

  for (const manifest of manifests.filter((each) => !classes.includes(each))) {
    const wanted = textAt(manifest, [...NODE_CLASS_REF_PATH, "name"]) ?? DEFAULT_NODE_CLASS;
    const named = classes.filter(({ name }) => name === wanted);
    const source = named.find((each) => each.placeOf([]).file === manifest.placeOf([]).file) ?? named[0];
    const refusal = unsupportedReasonOf(manifest, source);
    if (refusal) {
      report(manifest, inputValueOf(manifest).unsupported(refusal));
      continue;
    }
    if (!source && !classNames.has(wanted)) {
      classNames.set(wanted, reserveUniqueName("NodeClass", wanted, names));
      const note = `EC2NodeClass "${wanted}" was not among the files, so its NodeClass has Auto Mode's defaults.`;
      write("NodeClass", { name: classNames.get(wanted) }, defaultNodeClassSpec(), [note]);
      result.warnings.push(`${note} To keep its settings, convert it with its pools.`);
    }
    const name = convert(manifest, "NodePool", (input) =>
      convertNodePool(input.at("spec"), classNames.get(source ?? wanted) ?? ""),
    );
    result.warnings.push(`Pods that select karpenter.sh/nodepool=${manifest.name} must select ${name} to move.`);
  }
  if (Object.keys(result.files).length) {
    result.warnings.push("Pods that select on karpenter.k8s.aws/ labels need the eks.amazonaws.com/ ones.");
  }
  return result;
}

function inputValueOf({ written, placeOf }: Manifest): InputValue {
  return InputValue.of({ ...documentFromValue(written, ""), placeOf });
}

function unsupportedReasonOf(manifest: Manifest, nodeClass: Manifest | undefined): string | undefined {
  if (["Provisioner", "AWSNodeTemplate"].includes(manifest.kind))
    return "This kind is from before Karpenter 0.32. Upgrade it to v1 first.";
  if (!isKind(manifest, "NodePool")) return "This is neither a NodePool nor an EC2NodeClass. It is left where it is.";
  const kind = textAt(manifest, [...NODE_CLASS_REF_PATH, "kind"]) ?? "EC2NodeClass";
  if (kind !== "EC2NodeClass") return `This pool's class is a ${kind}, not an EC2NodeClass. It is left where it is.`;
  return isWindowsNodePool(inputValueOf(manifest)) || (nodeClass && isWindowsNodeClass(inputValueOf(nodeClass)))
    ? NO_WINDOWS_NOTE
    : undefined;
}

/**
 * Picks a name that is not in use. Karpenter and Auto Mode share the NodePool kind, so a pool that kept its old name
 * would overwrite the live Karpenter pool.
 */
function reserveUniqueName(kind: string, wanted: string, taken: Set<string>): string {
  // The name must also be valid as a label value and as part of a file name.
  const base =
    wanted
      .toLowerCase()
      .replace(/[^a-z\d.-]+/g, "-")
      .slice(0, 63)
      .replace(/^[.-]+|[.-]+$/g, "") || "nodes";
  const stem = `${base.slice(0, 54).replace(/[.-]+$/, "")}-auto`;
  let name = kind === "NodePool" ? stem : base;
  for (let n = 1; taken.has(`${kind}/${name}`); n++) name = n > 1 ? `${stem}-${n}` : stem;
  taken.add(`${kind}/${name}`);
  return name;
}

function convertMetadata(input: InputValue, kind: string, name: string): YamlMapping {
  const metadata = input.at("metadata");
  if (input.at("apiVersion").value === "karpenter.sh/v1") input.at("apiVersion").mapped();
  else input.at("apiVersion").changed(`The object is Auto Mode's ${kind}, v1.`);
  input.at("kind").mapped(kind === "NodePool" ? "" : kind);
  if (metadata.at("name").value === name) metadata.at("name").mapped();
  else
    metadata.at("name").changed(`Named ${name}, which no other ${kind} has, so that old and new can run side by side.`);

  const live = "This belongs to the live object, and is not copied.";
  input.at("status").changed(live);
  const result: YamlMapping = { name };
  for (const part of metadata.entries()) {
    if (part.key === "namespace") part.changed(`A ${kind} has no namespace.`);
    else if (part.key === "labels" || part.key === "annotations") {
      const isLive = ({ key }: InputValue): boolean =>
        /^(karpenter\.(sh|k8s\.aws)|kubectl\.kubernetes\.io|compatibility\.karpenter\.[a-z8.]+)\//.test(key);
      for (const entry of part.entries().filter(isLive)) entry.changed(live);
      const kept = part.entries().filter((entry) => !isLive(entry));
      if (kept.length)
        result[part.key] = Object.fromEntries(kept.map((entry) => [entry.key, entry.mapped().text() ?? ""]));
    } else if (part.key !== "name") part.changed(live);
  }
  return result;
}

function replaceClusterNamePlaceholder(value: unknown): unknown {
  return typeof value === "string" ? value.replace(CLUSTER_NAME_PLACEHOLDER, () => "${cluster_name}") : value;
}

/** Reports as changed each mapped value whose placeholder for the cluster's name becomes `${cluster_name}`. */
function reportClusterNamePlaceholders(input: InputValue): void {
  const mapped = new Set(input.reportFields("").flatMap(({ path, status }) => (status === "mapped" ? path : [])));
  const visit = (each: InputValue): void => {
    if (isRecord(each.value)) each.entries().forEach(visit);
    else if (Array.isArray(each.value)) each.items().forEach(visit);
    else if (replaceClusterNamePlaceholder(each.value) !== each.value && mapped.has(formatKeyPath(each.path))) {
      each.changed("The placeholder is now ${cluster_name}, which a deploy fills in.");
    }
  };
  visit(input);
}
