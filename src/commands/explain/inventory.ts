import { mapScalars, valueAt } from "../../data/values";
import { TERRAFORM_ADDRESS } from "../../eks/terraform-addresses";
import type { EvaluatedResource } from "./resources";
import { toList, valueToString, UnknownValue } from "./value";

/** One string or unknown value in a resource. `where` is the path of keys that leads to it, joined by dots. */
export interface ResourceReference {
  by: EvaluatedResource;
  where: string;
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
    for (const by of all) {
      mapScalars(by.values, (item, path) => {
        const value = typeof item === "string" || item instanceof UnknownValue ? valueToString(item) : undefined;
        if (value) this.references.push({ by, where: path.filter((key) => typeof key === "string").join("."), value });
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
  usersOf(mentions: ResourceReference[]): string[] {
    const names = mentions.flatMap(({ by, where }): string[] => {
      if (!["aws_launch_template", "aws_iam_instance_profile"].includes(by.type)) return [displayNameOf(by, where)];
      const users = this.references.filter((other) => other.by !== by && other.value.startsWith(`(${by.address}.`));
      return users.length ? this.usersOf(users) : [by.address];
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

/** Returns the display name of a resource. `where` distinguishes a cluster's built-in pools from its control plane. */
function displayNameOf(resource: EvaluatedResource, where: string): string {
  const text = (...path: string[]): string => valueToString(attributeAt(resource, ...path)) ?? "";
  const metadata = (key: string): string => text("manifest", "metadata", key);
  switch (resource.type) {
    case "aws_eks_cluster":
      return where.startsWith("compute_config") ? "the built-in pools" : CONTROL_PLANE_LABEL;
    case "aws_eks_node_group":
    case "aws_autoscaling_group":
      return nodeGroupDisplayName(resource);
    case "aws_eks_fargate_profile":
      return `Fargate profile ${text("fargate_profile_name")}`;
    case "aws_eks_capability":
      return `capability ${text("capability_name")}`;
    case "aws_flow_log":
      return "the VPC's flow log";
    case "aws_ec2_transit_gateway_vpc_attachment":
      return `the attachment of ${text("transit_gateway_id")}`;
    case "aws_eks_addon":
      return `add-on ${text("addon_name")}`;
    case "aws_eks_pod_identity_association":
      return `service account ${text("namespace")}/${text("service_account")}`;
    case "aws_vpc_endpoint":
      return `endpoint ${resourceNameOf(resource)}`;
    case "kubectl_manifest":
    case "kubernetes_manifest":
      return text("manifest", "kind") === "NodeClass"
        ? `NodeClass ${metadata("name")}`
        : `service account ${metadata("namespace")}/${metadata("name")}`;
    default:
      return resource.address;
  }
}
