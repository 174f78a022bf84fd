// Finds what stays in the old root and refers to a resource that leaves. A state has values and no expressions, so a
// reference is recognized by its value.
import { formatKeyPath, type KeyPath, mapScalars, valueAt } from "../../../../data/values";
import { quoteTerraformString } from "../../../../data/terraform-escaping";
import { type OldRoot, type StateResource, withoutInstanceKeys } from "./state";

/** The data source in `removed.tf` that takes the place of the cluster's resource. */
export const CLUSTER_DATA_SOURCE = "data.aws_eks_cluster.adopted";

export interface BrokenReference {
  /** The attribute or output that holds the reference. */
  address: string;
  /** The resource and attribute that it refers to. */
  refersTo: string;
  /** The Terraform expression that gives the same value. */
  replacement: string;
}

interface KnownValue extends Omit<BrokenReference, "address"> {
  value: string;
  source: StateResource;
  /** A name is short and common, so it counts only as a whole value of a resource that depends on the source. */
  isName: boolean;
}

const ISSUER_PATH = ["identity", 0, "oidc", 0, "issuer"];
const CLUSTER_ATTRIBUTES: KeyPath[] = [
  ["endpoint"],
  ["certificate_authority", 0, "data"],
  ["vpc_config", 0, "cluster_security_group_id"],
  ISSUER_PATH,
  ["arn"],
  ["name"],
];

export function findBrokenReferences(
  { resources, outputs }: OldRoot,
  cluster: StateResource,
  leaving: readonly StateResource[],
): BrokenReference[] {
  const knownValues = [
    ...valuesOfCluster(cluster),
    ...leaving.filter((each) => each !== cluster && each.mode === "managed").flatMap(identifiersOf),
  ].sort((a, b) => b.value.length - a.value.length);
  const referencesIn = (address: string, data: unknown, dependsOn?: string[]): BrokenReference[] => {
    const references: BrokenReference[] = [];
    mapScalars(data, (scalar, path) => {
      let rest = typeof scalar === "string" ? scalar : "";
      for (const { value, source, isName, refersTo, replacement } of knownValues) {
        const isDependency = (): boolean => dependsOn?.includes(withoutInstanceKeys(source.address)) ?? true;
        if (isName ? rest !== value || !isDependency() : !rest.includes(value)) continue;
        references.push({ address: formatKeyPath([address, ...path]), refersTo, replacement });
        rest = rest.replaceAll(value, "");
      }
    });
    return references;
  };
  const leavingSet = new Set(leaving);
  return [
    ...resources
      .filter((resource) => !leavingSet.has(resource))
      .flatMap(({ address, values: { id, tags_all, ...values }, depends_on }) =>
        referencesIn(address, values, depends_on),
      ),
    ...Object.entries(outputs).flatMap(([name, { value }]) => referencesIn(`output.${name}`, value)),
  ];
}

function valuesOfCluster(source: StateResource): KnownValue[] {
  return CLUSTER_ATTRIBUTES.flatMap((path) => {
    const value = valueAt(source.values, path);
    if (typeof value !== "string" || !value) return [];
    const attribute = formatKeyPath(path);
    const replacement = `${CLUSTER_DATA_SOURCE}.${attribute}`;
    const known = {
      value,
      source,
      isName: attribute === "name",
      refersTo: `${source.address}.${attribute}`,
      replacement,
    };
    if (path !== ISSUER_PATH) return [known];
    const host = { value: value.replace("https://", ""), replacement: `trimprefix(${replacement}, "https://")` };
    return [known, { ...known, ...host }];
  });
}

function identifiersOf(source: StateResource): KnownValue[] {
  if (!source.type.startsWith("aws_")) return [];
  return ["arn", "id"].flatMap((attribute) => {
    const value = source.values[attribute];
    if (typeof value !== "string" || !value) return [];
    const isName = !/^(arn:|(sg|lt)-[\da-f]+$)/.test(value);
    return {
      value,
      source,
      isName,
      refersTo: `${source.address}.${attribute}`,
      replacement: quoteTerraformString(value),
    };
  });
}
