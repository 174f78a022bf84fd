import { configSchema } from "../../../config/schema";
import type { ServiceAccount } from "../../../config/workload-identity";
import { BUILT_IN_NAMESPACES } from "../../../eks/kubernetes/kinds";
import { partitionOf } from "../../../eks/regions";
import { type Data, Draft } from "../draft";
import { Input } from "../input";
import type { Files } from "../output";
import type { Imported } from "../report";
import { configYaml, lossLines, tidyYaml } from "../tidy-yaml";
import { importAccess } from "./access";
import { importAddons } from "./addons";
import { importAttachments } from "./attachments";
import type { Context } from "./context";
import { importControlPlane } from "./control-plane";
import { importNetwork, listedSubnets, settleZones } from "./network";
import { importGroups } from "./node-groups";
import { importBoundary } from "./permissions";
import { type EksctlFile, type Identity, IDENTITY_FLAGS } from "./read";
import { importServiceAccounts } from "./service-accounts";

export interface ImportOptions extends Identity {
  existingCluster?: boolean;
  /** The file's name, for the header of the result. */
  source: string;
  /** The folder against which relative paths in the file are resolved. */
  folder: string;
}

const NOT_ADOPTED =
  "Converting a file does not adopt a running cluster: a deploy creates a new one. To take over one that runs, use `ekstack import cluster NAME`.";
const ONLY_GROUPS =
  "Converting a file does not adopt a running cluster, or its groups: a deploy adds new groups beside them.";

/** Converts an eksctl file to an ekstack config. `openQuestions` must have returned nothing for the file. */
export function importEksctl({ chosen, others }: EksctlFile, options: ImportOptions): Imported {
  const root = Input.of(chosen);
  const config = new Draft(configSchema);
  const { existingCluster = false, folder } = options;
  const identity = (key: keyof Identity): string => {
    const written = root.at("metadata", key);
    const inFile = written.text();
    const value = options[key] ?? inFile ?? "";
    if (value === inFile) written.mapped();
    else written.changed(`${IDENTITY_FLAGS[key]} makes it ${value}.`);
    config.set(key, value);
    return value;
  };
  const [name, region] = [identity("name"), identity("region")];
  const context: Context = {
    ...{ root, config, name, region, existingCluster, folder },
    partition: partitionOf(region),
    version: existingCluster ? undefined : identity("version"),
    subnets: listedSubnets(root),
    warnings: new Set([existingCluster ? ONLY_GROUPS : NOT_ADOPTED]),
  };

  root.mappedAt(["apiVersion", "kind"]);
  config.copyTexts("tags", root.at("metadata", "tags").entries());
  importControlPlane(context);
  importNetwork(context);
  importGroups(context);
  settleZones(context);
  importAttachments(context);
  importAccess(context);
  importServiceAccounts(context);
  importBoundary(context);
  importAddons(context);
  const manifests = namespaceFiles(context);
  warnOfOldName(context);

  const fields = root.fields("ekstack has no such setting.");
  for (const [number, other] of others) {
    const input = Input.of(other);
    if (input.at("kind").value === "ClusterConfig") {
      context.warnings.add(`Document ${number} is another cluster's. Convert it with --document ${number}.`);
    } else {
      const note = "This is not a ClusterConfig. If it is a Kubernetes object, put it among the manifests.";
      fields.push(...input.unsupported(note).fields("", `document ${number}`));
    }
  }
  const header = [`Converted from ${options.source} by \`ekstack import eksctl\`.`, ...lossLines(fields)];
  const files = { "eks.yaml": configYaml(config.data, header, config.comments), ...manifests };
  return { files, fields, warnings: [...context.warnings] };
}

/**
 * Warns about tags that still contain the cluster's old name. Cluster Autoscaler and Karpenter discover their resources
 * by such tags.
 */
function warnOfOldName({ root, config, name, warnings }: Context): void {
  const old = root.at("metadata", "name").text();
  const tagged = [config.data, ...Object.values((config.data.nodeGroups ?? {}) as Record<string, Data>)];
  const texts = tagged.flatMap(({ tags = {} }) => Object.entries(tags as Record<string, string>).flat());
  if (old !== name && texts.some((text) => text.split("/").at(-1) === old)) {
    warnings.add(`Some tags still name the cluster ${old}. They are copied as they are.`);
  }
}

/** eksctl creates the namespace of each ServiceAccount that it creates. ekstack needs a manifest for that. */
function namespaceFiles({ config, existingCluster }: Context): Files {
  const accounts = Object.entries((config.data.serviceAccounts ?? {}) as Record<string, Partial<ServiceAccount>>);
  const names = accounts
    .filter(([, { create }]) => create !== false && !existingCluster)
    .map(([key]) => key.replace(/\/.*/, ""))
    .filter((name) => !BUILT_IN_NAMESPACES.includes(name));
  if (names.length === 0) {
    config.set("manifests", false, "or a folder of Kubernetes objects");
    return {};
  }
  // Do not use the default folder: if one exists beside the output, it was not written for this cluster.
  const folder = "eksctl-manifests";
  config.set("manifests", folder);
  const documents = [...new Set(names)].map((name) =>
    tidyYaml({ apiVersion: "v1", kind: "Namespace", metadata: { name } }, []),
  );
  return { [`${folder}/namespaces.yaml`]: documents.join("---\n") };
}
