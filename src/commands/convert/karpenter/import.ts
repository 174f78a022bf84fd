import { isRecord, mapScalars, pathText } from "../../../data/values";
import { isKind, titleOf } from "../../../eks/kubernetes/object";
import { BUILT_IN_POOLS, DEFAULT_NODE_CLASS } from "../../../manifests/kinds/built-in-pools";
import { type Manifest, textAt } from "../../../manifests/manifest";
import { unsourced } from "../../../yaml/parse";
import type { Data } from "../draft";
import { Input } from "../input";
import type { Field, Imported } from "../report";
import { lossLines, tidyYaml } from "../tidy-yaml";
import { convertClass, isWindowsClass, plainClass } from "./node-class";
import { convertPool, isWindowsPool } from "./node-pool";

const CLASS_REF = ["spec", "template", "spec", "nodeClassRef"];
const NO_WINDOWS = "Auto Mode has no Windows nodes. The whole object is left out.";
/** Matches the placeholders for the cluster's name that Karpenter's guides and their readers use. */
const CLUSTER_NAME = /\$\{(EKS_)?CLUSTER_NAME\}|\$(EKS_)?CLUSTER_NAME\b|<<CLUSTER_NAME>>/g;

/**
 * Converts Karpenter's NodePools and EC2NodeClasses to Auto Mode objects. `taken` lists the `Kind/name` of further
 * objects whose names are in use.
 */
export function importKarpenter(manifests: readonly Manifest[], taken: readonly string[] = []): Imported {
  const result: Imported = { files: {}, fields: [], warnings: [] };
  const names = new Set([
    ...taken,
    ...manifests.map(({ kind, name }) => `${kind}/${name}`),
    ...Object.keys(BUILT_IN_POOLS).map((name) => `NodePool/${name}`),
    `NodeClass/${DEFAULT_NODE_CLASS}`,
  ]);
  const titles = new Set<string>();

  const report = (manifest: Manifest, input: Input): Field[] => {
    const title = `${manifest.kind}/${manifest.name}`;
    const { file, line } = manifest.placeOf([]);
    const fields = input.fields(
      "Auto Mode has no such field.",
      titles.has(title) ? `${title} (${file}:${line})` : title,
    );
    titles.add(title);
    result.fields.push(...fields);
    return fields;
  };
  const write = (kind: string, metadata: Data, spec: Data, header: string[]): void => {
    const apiVersion = kind === "NodePool" ? "karpenter.sh/v1" : "eks.amazonaws.com/v1";
    const object = mapScalars({ apiVersion, kind, metadata, spec }, withClusterName, (key) =>
      String(withClusterName(key)),
    );
    result.files[`${kind.toLowerCase()}-${String(metadata.name)}.yaml`] = tidyYaml(object as Data, header);
  };
  const convert = (manifest: Manifest, kind: string, specOf: (input: Input) => Data): string => {
    const input = inputOf(manifest);
    const name = freeName(kind, manifest.name, names);
    const [metadata, spec] = [metadataOf(input, kind, name), specOf(input)];
    noteClusterName(input);
    const origin = `Converted from ${titleOf(manifest)} by \`ekstack import karpenter\`.`;
    write(kind, metadata, spec, [origin, ...lossLines(report(manifest, input))]);
    return name;
  };

  const classes = manifests.filter((manifest) => isKind(manifest, "EC2NodeClass"));
  const classNames = new Map<Manifest | string, string>();
  for (const manifest of classes) {
    if (isWindowsClass(inputOf(manifest))) report(manifest, inputOf(manifest).unsupported(NO_WINDOWS));
    else
      classNames.set(
        manifest,
        convert(manifest, "NodeClass", (input) => convertClass(input.at("spec"))),
      );
  }

  for (const manifest of manifests.filter((each) => !classes.includes(each))) {
    const wanted = textAt(manifest, [...CLASS_REF, "name"]) ?? DEFAULT_NODE_CLASS;
    const named = classes.filter(({ name }) => name === wanted);
    const source = named.find((each) => each.placeOf([]).file === manifest.placeOf([]).file) ?? named[0];
    const refusal = refusalOf(manifest, source);
    if (refusal) {
      report(manifest, inputOf(manifest).unsupported(refusal));
      continue;
    }
    if (!source && !classNames.has(wanted)) {
      classNames.set(wanted, freeName("NodeClass", wanted, names));
      const note = `EC2NodeClass "${wanted}" was not among the files, so its NodeClass has Auto Mode's defaults.`;
      write("NodeClass", { name: classNames.get(wanted) }, plainClass(), [note]);
      result.warnings.push(`${note} To keep its settings, convert it with its pools.`);
    }
    const name = convert(manifest, "NodePool", (input) =>
      convertPool(input.at("spec"), classNames.get(source ?? wanted) ?? ""),
    );
    result.warnings.push(`Pods that select karpenter.sh/nodepool=${manifest.name} must select ${name} to move.`);
  }
  if (Object.keys(result.files).length) {
    result.warnings.push("Pods that select on karpenter.k8s.aws/ labels need the eks.amazonaws.com/ ones.");
  }
  return result;
}

function inputOf({ written, placeOf }: Manifest): Input {
  return Input.of({ ...unsourced(written, ""), placeOf });
}

function refusalOf(manifest: Manifest, nodeClass: Manifest | undefined): string | undefined {
  if (["Provisioner", "AWSNodeTemplate"].includes(manifest.kind))
    return "This kind is from before Karpenter 0.32. Upgrade it to v1 first.";
  if (!isKind(manifest, "NodePool")) return "This is neither a NodePool nor an EC2NodeClass. It is left where it is.";
  const kind = textAt(manifest, [...CLASS_REF, "kind"]) ?? "EC2NodeClass";
  if (kind !== "EC2NodeClass") return `This pool's class is a ${kind}, not an EC2NodeClass. It is left where it is.`;
  return isWindowsPool(inputOf(manifest)) || (nodeClass && isWindowsClass(inputOf(nodeClass))) ? NO_WINDOWS : undefined;
}

/**
 * Picks a name that is not in use. Karpenter and Auto Mode share the NodePool kind, so a pool that kept its old name
 * would overwrite the live Karpenter pool.
 */
function freeName(kind: string, wanted: string, taken: Set<string>): string {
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

function metadataOf(input: Input, kind: string, name: string): Data {
  const metadata = input.at("metadata");
  if (input.at("apiVersion").value === "karpenter.sh/v1") input.at("apiVersion").mapped();
  else input.at("apiVersion").changed(`The object is Auto Mode's ${kind}, v1.`);
  input.at("kind").mapped(kind === "NodePool" ? "" : kind);
  if (metadata.at("name").value === name) metadata.at("name").mapped();
  else
    metadata.at("name").changed(`Named ${name}, which no other ${kind} has, so that old and new can run side by side.`);

  const live = "This belongs to the live object, and is not copied.";
  input.at("status").changed(live);
  const result: Data = { name };
  for (const part of metadata.entries()) {
    if (part.key === "namespace") part.changed(`A ${kind} has no namespace.`);
    else if (part.key === "labels" || part.key === "annotations") {
      const isLive = ({ key }: Input): boolean =>
        /^(karpenter\.(sh|k8s\.aws)|kubectl\.kubernetes\.io|compatibility\.karpenter\.[a-z8.]+)\//.test(key);
      for (const entry of part.entries().filter(isLive)) entry.changed(live);
      const kept = part.entries().filter((entry) => !isLive(entry));
      if (kept.length)
        result[part.key] = Object.fromEntries(kept.map((entry) => [entry.key, entry.mapped().text() ?? ""]));
    } else if (part.key !== "name") part.changed(live);
  }
  return result;
}

function withClusterName(value: unknown): unknown {
  return typeof value === "string" ? value.replace(CLUSTER_NAME, () => "${cluster_name}") : value;
}

/** Reports as changed each mapped value whose placeholder for the cluster's name becomes `${cluster_name}`. */
function noteClusterName(input: Input): void {
  const mapped = new Set(input.fields("").flatMap(({ path, status }) => (status === "mapped" ? path : [])));
  const visit = (each: Input): void => {
    if (isRecord(each.value)) each.entries().forEach(visit);
    else if (Array.isArray(each.value)) each.items().forEach(visit);
    else if (withClusterName(each.value) !== each.value && mapped.has(pathText(each.path))) {
      each.changed("The placeholder is now ${cluster_name}, which a deploy fills in.");
    }
  };
  visit(input);
}
