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
 * Converts Karpenter's NodePools and EC2NodeClasses to Auto Mode objects. `namesInUse` has the `Kind/name` of other
 * objects whose names are in use.
 */
export function importKarpenter(manifests: readonly Manifest[], namesInUse: readonly string[] = []): ImportResult {
  const result: ImportResult = { files: {}, fields: [], warnings: [] };
  const reservedNames = new Set([
    ...namesInUse,
    ...manifests.map(({ kind, name }) => `${kind}/${name}`),
    ...Object.keys(BUILT_IN_POOLS).map((name) => `NodePool/${name}`),
    `NodeClass/${DEFAULT_NODE_CLASS}`,
  ]);
  const reportedTitles = new Set<string>();

  const recordFieldReports = (manifest: Manifest, input: InputValue): FieldReport[] => {
    const title = `${manifest.kind}/${manifest.name}`;
    const { file, line } = manifest.locationOf([]);
    const fields = input.reportFields(
      "Auto Mode has no such field.",
      reportedTitles.has(title) ? `${title} (${file}:${line})` : title,
    );
    reportedTitles.add(title);
    result.fields.push(...fields);
    return fields;
  };
  const addOutputFile = (kind: string, metadata: YamlMapping, spec: YamlMapping, header: string[]): void => {
    const apiVersion = kind === "NodePool" ? "karpenter.sh/v1" : "eks.amazonaws.com/v1";
    const object = mapScalars({ apiVersion, kind, metadata, spec }, replaceClusterNamePlaceholder, (key) =>
      String(replaceClusterNamePlaceholder(key)),
    );
    result.files[`${kind.toLowerCase()}-${String(metadata.name)}.yaml`] = formatYaml(object as YamlMapping, header);
  };
  const convertManifest = (
    manifest: Manifest,
    kind: string,
    convertSpec: (input: InputValue) => YamlMapping,
  ): string => {
    const input = inputValueOf(manifest);
    const name = reserveUniqueName(kind, manifest.name, reservedNames);
    const metadata = convertMetadata(input, kind, name);
    const spec = convertSpec(input);
    reportClusterNamePlaceholders(input);
    const originComment = `Converted from ${objectTitleOf(manifest)} by \`ekstack import karpenter\`.`;
    addOutputFile(kind, metadata, spec, [originComment, ...unsupportedFieldLines(recordFieldReports(manifest, input))]);
    return name;
  };

  const ec2NodeClasses = manifests.filter((manifest) => isKind(manifest, "EC2NodeClass"));
  const classNames = new Map<Manifest | string, string>();
  for (const manifest of ec2NodeClasses) {
    if (isWindowsNodeClass(inputValueOf(manifest)))
      recordFieldReports(manifest, inputValueOf(manifest).markUnsupported(NO_WINDOWS_NOTE));
    else
      classNames.set(
        manifest,
        convertManifest(manifest, "NodeClass", (input) => convertNodeClass(input.at("spec"))),
      );
  }

  for (const manifest of manifests.filter((each) => !ec2NodeClasses.includes(each))) {
    const referencedClassName = textAt(manifest, [...NODE_CLASS_REF_PATH, "name"]) ?? DEFAULT_NODE_CLASS;
    const matchingClasses = ec2NodeClasses.filter(({ name }) => name === referencedClassName);
    const sourceClass =
      matchingClasses.find((each) => each.locationOf([]).file === manifest.locationOf([]).file) ?? matchingClasses[0];
    const unsupportedReason = unsupportedReasonOf(manifest, sourceClass);
    if (unsupportedReason) {
      recordFieldReports(manifest, inputValueOf(manifest).markUnsupported(unsupportedReason));
      continue;
    }
    if (!sourceClass && !classNames.has(referencedClassName)) {
      classNames.set(referencedClassName, reserveUniqueName("NodeClass", referencedClassName, reservedNames));
      const note = `EC2NodeClass "${referencedClassName}" was not among the files, so its NodeClass has Auto Mode's defaults.`;
      addOutputFile("NodeClass", { name: classNames.get(referencedClassName) }, defaultNodeClassSpec(), [note]);
      result.warnings.push(`${note} To keep its settings, convert it with its pools.`);
    }
    const name = convertManifest(manifest, "NodePool", (input) =>
      convertNodePool(input.at("spec"), classNames.get(sourceClass ?? referencedClassName) ?? ""),
    );
    result.warnings.push(`Pods that select karpenter.sh/nodepool=${manifest.name} must select ${name} to move.`);
  }
  if (Object.keys(result.files).length) {
    result.warnings.push("Pods that select on karpenter.k8s.aws/ labels need the eks.amazonaws.com/ ones.");
  }
  return result;
}

function inputValueOf({ objectAsWritten, locationOf }: Manifest): InputValue {
  return InputValue.of({ ...documentFromValue(objectAsWritten, ""), locationOf });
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
function reserveUniqueName(kind: string, preferredName: string, reservedNames: Set<string>): string {
  // The name must also be valid as a label value and as part of a file name.
  const sanitizedName =
    preferredName
      .toLowerCase()
      .replace(/[^a-z\d.-]+/g, "-")
      .slice(0, 63)
      .replace(/^[.-]+|[.-]+$/g, "") || "nodes";
  const suffixedName = `${sanitizedName.slice(0, 54).replace(/[.-]+$/, "")}-auto`;
  let name = kind === "NodePool" ? suffixedName : sanitizedName;
  for (let n = 1; reservedNames.has(`${kind}/${name}`); n++) name = n > 1 ? `${suffixedName}-${n}` : suffixedName;
  reservedNames.add(`${kind}/${name}`);
  return name;
}

function convertMetadata(input: InputValue, kind: string, name: string): YamlMapping {
  const metadata = input.at("metadata");
  if (input.at("apiVersion").value === "karpenter.sh/v1") input.at("apiVersion").markMapped();
  else input.at("apiVersion").markChanged(`The object is Auto Mode's ${kind}, v1.`);
  input.at("kind").markMapped(kind === "NodePool" ? "" : kind);
  if (metadata.at("name").value === name) metadata.at("name").markMapped();
  else
    metadata
      .at("name")
      .markChanged(`Named ${name}, which no other ${kind} has, so that old and new can run side by side.`);

  const liveFieldNote = "This belongs to the live object, and is not copied.";
  input.at("status").markChanged(liveFieldNote);
  const result: YamlMapping = { name };
  for (const field of metadata.entries()) {
    if (field.key === "namespace") field.markChanged(`A ${kind} has no namespace.`);
    else if (field.key === "labels" || field.key === "annotations") {
      const isSetByController = ({ key }: InputValue): boolean =>
        /^(karpenter\.(sh|k8s\.aws)|kubectl\.kubernetes\.io|compatibility\.karpenter\.[a-z8.]+)\//.test(key);
      for (const entry of field.entries().filter(isSetByController)) entry.markChanged(liveFieldNote);
      const userEntries = field.entries().filter((entry) => !isSetByController(entry));
      if (userEntries.length)
        result[field.key] = Object.fromEntries(
          userEntries.map((entry) => [entry.key, entry.markMapped().text() ?? ""]),
        );
    } else if (field.key !== "name") field.markChanged(liveFieldNote);
  }
  return result;
}

function replaceClusterNamePlaceholder(value: unknown): unknown {
  return typeof value === "string" ? value.replace(CLUSTER_NAME_PLACEHOLDER, () => "${cluster_name}") : value;
}

/** Reports as changed each mapped value whose placeholder for the cluster's name becomes `${cluster_name}`. */
function reportClusterNamePlaceholders(input: InputValue): void {
  const mappedPaths = new Set(input.reportFields("").flatMap(({ path, status }) => (status === "mapped" ? path : [])));
  const visit = (each: InputValue): void => {
    if (isRecord(each.value)) each.entries().forEach(visit);
    else if (Array.isArray(each.value)) each.items().forEach(visit);
    else if (replaceClusterNamePlaceholder(each.value) !== each.value && mappedPaths.has(formatKeyPath(each.path))) {
      each.markChanged("The placeholder is now ${cluster_name}, which a deploy fills in.");
    }
  };
  visit(input);
}
