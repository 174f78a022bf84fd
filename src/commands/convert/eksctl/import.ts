import { configSchema } from "../../../config/schema";
import type { ServiceAccountSettings } from "../../../config/workload-identity";
import { BUILT_IN_NAMESPACES } from "../../../eks/kubernetes/kinds";
import { partitionOf } from "../../../eks/regions";
import { type YamlMapping, OutputDraft } from "../output-draft";
import { InputValue } from "../input-value";
import type { OutputFiles } from "../output";
import type { ImportResult } from "../report";
import { formatConfigYaml, unsupportedFieldLines, formatYaml } from "../format-yaml";
import { importAccess } from "./access";
import { importAddons } from "./addons";
import { importOptionalFeatures } from "./optional-features";
import type { EksctlImportContext } from "./context";
import { importControlPlane } from "./control-plane";
import { importNetwork, readEksctlSubnets, addNodeGroupZones } from "./network";
import { importNodeGroups } from "./node-groups";
import { importPermissionsBoundary } from "./permissions";
import { type EksctlFile, type ClusterMetadata, METADATA_FLAGS } from "./read";
import { importServiceAccounts } from "./service-accounts";

export interface EksctlImportOptions extends ClusterMetadata {
  existingCluster?: boolean;
  /** The file's name, for the header of the result. */
  source: string;
  /** The folder against which relative paths in the file are resolved. */
  folder: string;
}

const NEW_CLUSTER_WARNING =
  "Converting a file does not adopt a running cluster: a deploy creates a new one. To take over one that runs, use `ekstack import cluster NAME`.";
const NEW_NODE_GROUPS_WARNING =
  "Converting a file does not adopt a running cluster, or its groups: a deploy adds new groups beside them.";

/** Converts an eksctl file to an ekstack config. `findMetadataProblems` must have returned nothing for the file. */
export function importEksctl(
  { chosen: clusterConfig, otherDocuments }: EksctlFile,
  options: EksctlImportOptions,
): ImportResult {
  const inputRoot = InputValue.of(clusterConfig);
  const config = new OutputDraft(configSchema);
  const { existingCluster = false, folder } = options;
  const importMetadataField = (key: keyof ClusterMetadata): string => {
    const field = inputRoot.at("metadata", key);
    const valueInFile = field.text();
    const value = options[key] ?? valueInFile ?? "";
    if (value === valueInFile) field.markMapped();
    else field.markChanged(`${METADATA_FLAGS[key]} makes it ${value}.`);
    config.set(key, value);
    return value;
  };
  const name = importMetadataField("name");
  const region = importMetadataField("region");
  const context: EksctlImportContext = {
    inputRoot,
    config,
    name,
    region,
    existingCluster,
    folder,
    partition: partitionOf(region),
    version: existingCluster ? undefined : importMetadataField("version"),
    subnets: readEksctlSubnets(inputRoot),
    warnings: new Set([existingCluster ? NEW_NODE_GROUPS_WARNING : NEW_CLUSTER_WARNING]),
  };

  inputRoot.markMappedAt(["apiVersion", "kind"]);
  config.copyStringEntries("tags", inputRoot.at("metadata", "tags").entries());
  importControlPlane(context);
  importNetwork(context);
  importNodeGroups(context);
  addNodeGroupZones(context);
  importOptionalFeatures(context);
  importAccess(context);
  importServiceAccounts(context);
  importPermissionsBoundary(context);
  importAddons(context);
  const manifests = createNamespaceManifests(context);
  warnOfOldNameInTags(context);

  const fields = inputRoot.reportFields("ekstack has no such setting.");
  for (const [number, document] of otherDocuments) {
    const input = InputValue.of(document);
    if (input.at("kind").value === "ClusterConfig") {
      context.warnings.add(`Document ${number} is another cluster's. Convert it with --document ${number}.`);
    } else {
      const note = "This is not a ClusterConfig. If it is a Kubernetes object, put it among the manifests.";
      fields.push(...input.markUnsupported(note).reportFields("", `document ${number}`));
    }
  }
  const header = [`Converted from ${options.source} by \`ekstack import eksctl\`.`, ...unsupportedFieldLines(fields)];
  const files = { "eks.yaml": formatConfigYaml(config.data, header, config.comments), ...manifests };
  return { files, fields, warnings: [...context.warnings] };
}

/**
 * Warns about tags that still contain the cluster's old name. Cluster Autoscaler and Karpenter discover their resources
 * by such tags.
 */
function warnOfOldNameInTags({ inputRoot, config, name, warnings }: EksctlImportContext): void {
  const oldName = inputRoot.at("metadata", "name").text();
  const taggedSections = [config.data, ...Object.values((config.data.nodeGroups ?? {}) as Record<string, YamlMapping>)];
  const tagKeysAndValues = taggedSections.flatMap(({ tags = {} }) =>
    Object.entries(tags as Record<string, string>).flat(),
  );
  if (oldName !== name && tagKeysAndValues.some((text) => text.split("/").at(-1) === oldName)) {
    warnings.add(`Some tags still name the cluster ${oldName}. They are copied as they are.`);
  }
}

/** eksctl creates the namespace of each ServiceAccount that it creates. ekstack needs a manifest for that. */
function createNamespaceManifests({ config, existingCluster }: EksctlImportContext): OutputFiles {
  const serviceAccounts = Object.entries(
    (config.data.serviceAccounts ?? {}) as Record<string, Partial<ServiceAccountSettings>>,
  );
  const namespaces = serviceAccounts
    .filter(([, { create }]) => create !== false && !existingCluster)
    .map(([key]) => key.replace(/\/.*/, ""))
    .filter((name) => !BUILT_IN_NAMESPACES.includes(name));
  if (namespaces.length === 0) {
    config.set("manifests", false, "or a folder of Kubernetes objects");
    return {};
  }
  // Do not use the default folder: if one exists beside the output, it was not written for this cluster.
  const folder = "eksctl-manifests";
  config.set("manifests", folder);
  const documents = [...new Set(namespaces)].map((name) =>
    formatYaml({ apiVersion: "v1", kind: "Namespace", metadata: { name } }, []),
  );
  return { [`${folder}/namespaces.yaml`]: documents.join("---\n") };
}
