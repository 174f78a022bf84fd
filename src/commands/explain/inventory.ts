import { mapScalars, valueAt } from "../../data/values";
import { TERRAFORM_ADDRESS } from "../../eks/terraform-addresses";
import type { EvaluatedResource } from "./resources";
import { toList, valueToString, UnknownValue } from "./value";

/** One string or unknown value in a resource. `attributePath` is the dotted path of keys that leads to it. */
export interface ResourceReference {
  referrer: EvaluatedResource;
  attributePath: string;
  value: string;
}

/** The resources of both stacks, and the references between them. */
export class ResourceInventory {
  readonly references: ResourceReference[] = [];
  /** The EKS cluster: the resource that the stacks create, or the data source for an existing cluster. */
  readonly cluster?: EvaluatedResource;

  constructor(readonly all: EvaluatedResource[]) {
    this.cluster = all.find(
      ({ address }) => address === TERRAFORM_ADDRESS.cluster || address === TERRAFORM_ADDRESS.existingCluster,
    );
    for (const referrer of all) {
      mapScalars(referrer.values, (item, path) => {
        const value = typeof item === "string" || item instanceof UnknownValue ? valueToString(item) : undefined;
        if (value)
          this.references.push({
            referrer,
            attributePath: path.filter((key) => typeof key === "string").join("."),
            value,
          });
      });
    }
  }

  ofType(...types: string[]): EvaluatedResource[] {
    return this.all.filter(({ type }) => types.includes(type));
  }

  /** Returns the resources of `type` whose `attribute` is the id of `target`. */
  resourcesReferencing(target: EvaluatedResource, type: string, attribute: string): EvaluatedResource[] {
    return this.ofType(type).filter(({ values }) => valueToString(values[attribute]) === resourceIdOf(target));
  }

  /** Returns the resource that has this id or ARN. */
  findByIdOrArn(id: unknown): EvaluatedResource | undefined {
    return this.all.find((resource) =>
      [resourceIdOf(resource), `(${resource.address}.arn)`].includes(valueToString(id) ?? ""),
    );
  }

  /**
   * Returns the display names of the resources that contain these references. A launch template or an instance profile
   * is replaced by the resources that use it.
   */
  referrerNamesOf(references: ResourceReference[]): string[] {
    const names = references.flatMap(({ referrer, attributePath }): string[] => {
      if (!["aws_launch_template", "aws_iam_instance_profile"].includes(referrer.type))
        return [displayNameOf(referrer, attributePath)];
      const indirectReferences = this.references.filter(
        (other) => other.referrer !== referrer && other.value.startsWith(`(${referrer.address}.`),
      );
      return indirectReferences.length ? this.referrerNamesOf(indirectReferences) : [referrer.address];
    });
    return [...new Set(names)];
  }
}

export function resourceIdOf({ address, values }: EvaluatedResource): string {
  return valueToString(values.id) ?? `(${address}.id)`;
}

/** Returns a nested value of a resource. Each block on the path may be written as an object or as a list. */
export function attributeAt(resource: EvaluatedResource | undefined, ...path: string[]): unknown {
  return path.reduce<unknown>((value, key) => valueAt(toList(value)[0], [key]), resource?.values);
}

export function resourceNameOf(resource: EvaluatedResource): string {
  return (
    valueToString(resource.values.name) ??
    valueToString(attributeAt(resource, "tags", "Name")) ??
    valueToString(resource.values.id) ??
    resource.address
  );
}

export const CONTROL_PLANE_LABEL = "the control plane";

export function nodeGroupDisplayName({ key, address }: EvaluatedResource): string {
  return `node group ${key ?? address}`;
}

/** Returns a resource's display name. `attributePath` tells a cluster's built-in pools from its control plane. */
function displayNameOf(resource: EvaluatedResource, attributePath: string): string {
  const stringAt = (...path: string[]): string => valueToString(attributeAt(resource, ...path)) ?? "";
  const metadata = (key: string): string => stringAt("manifest", "metadata", key);
  switch (resource.type) {
    case "aws_eks_cluster":
      return attributePath.startsWith("compute_config") ? "the built-in pools" : CONTROL_PLANE_LABEL;
    case "aws_eks_node_group":
    case "aws_autoscaling_group":
      return nodeGroupDisplayName(resource);
    case "aws_eks_fargate_profile":
      return `Fargate profile ${stringAt("fargate_profile_name")}`;
    case "aws_eks_capability":
      return `capability ${stringAt("capability_name")}`;
    case "aws_flow_log":
      return "the VPC's flow log";
    case "aws_ec2_transit_gateway_vpc_attachment":
      return `the attachment of ${stringAt("transit_gateway_id")}`;
    case "aws_eks_addon":
      return `add-on ${stringAt("addon_name")}`;
    case "aws_eks_pod_identity_association":
      return `service account ${stringAt("namespace")}/${stringAt("service_account")}`;
    case "aws_vpc_endpoint":
      return `endpoint ${resourceNameOf(resource)}`;
    case "kubectl_manifest":
    case "kubernetes_manifest":
      return stringAt("manifest", "kind") === "NodeClass"
        ? `NodeClass ${metadata("name")}`
        : `service account ${metadata("namespace")}/${metadata("name")}`;
    default:
      return resource.address;
  }
}
