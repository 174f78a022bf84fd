import { mapScalars, valueAt } from "../../data/values";
import { ADDRESS } from "../../eks/addresses";
import type { Resource } from "./resources";
import { listOf, textOf, Unknown } from "./value";

/** One string or unknown value in a resource. `where` is the path of keys that leads to it, joined by dots. */
export interface Reference {
  by: Resource;
  where: string;
  value: string;
}

/** The resources of both stacks, and the references between them. */
export class Inventory {
  readonly mentions: Reference[] = [];
  /** The EKS cluster: the resource that the stacks create, or the data source for an existing cluster. */
  readonly cluster?: Resource;

  constructor(readonly all: Resource[]) {
    this.cluster = all.find(({ address }) => address === ADDRESS.cluster || address === ADDRESS.existingCluster);
    for (const by of all) {
      mapScalars(by.values, (item, path) => {
        const value = typeof item === "string" || item instanceof Unknown ? textOf(item) : undefined;
        if (value) this.mentions.push({ by, where: path.filter((key) => typeof key === "string").join("."), value });
      });
    }
  }

  ofType(...types: string[]): Resource[] {
    return this.all.filter(({ type }) => types.includes(type));
  }

  /** Returns the resources of `type` whose `attribute` is the id of `target`. */
  pointingAt(target: Resource, type: string, attribute: string): Resource[] {
    return this.ofType(type).filter(({ values }) => textOf(values[attribute]) === idOf(target));
  }

  /** Returns the resource that has this id or ARN. */
  withId(id: unknown): Resource | undefined {
    return this.all.find((resource) => [idOf(resource), `(${resource.address}.arn)`].includes(textOf(id) ?? ""));
  }

  /**
   * Returns the display names of the resources that contain these references. A launch template or an instance profile
   * is replaced by the resources that use it.
   */
  usersOf(mentions: Reference[]): string[] {
    const names = mentions.flatMap(({ by, where }): string[] => {
      if (!["aws_launch_template", "aws_iam_instance_profile"].includes(by.type)) return [labelOf(by, where)];
      const users = this.mentions.filter((other) => other.by !== by && other.value.startsWith(`(${by.address}.`));
      return users.length ? this.usersOf(users) : [by.address];
    });
    return [...new Set(names)];
  }
}

export function idOf({ address, values }: Resource): string {
  return textOf(values.id) ?? `(${address}.id)`;
}

/** Returns a nested value of a resource. Each block on the path may be written as an object or as a list. */
export function settingOf(resource: Resource | undefined, ...path: string[]): unknown {
  return path.reduce<unknown>((value, key) => valueAt(listOf(value)[0], [key]), resource?.values);
}

export function nameOf(resource: Resource): string {
  return (
    textOf(resource.values.name) ??
    textOf(settingOf(resource, "tags", "Name")) ??
    textOf(resource.values.id) ??
    resource.address
  );
}

export const CONTROL_PLANE = "the control plane";

export function groupLabel({ key, address }: Resource): string {
  return `node group ${key ?? address}`;
}

/** Returns the display name of a resource. `where` distinguishes a cluster's built-in pools from its control plane. */
function labelOf(resource: Resource, where: string): string {
  const text = (...path: string[]): string => textOf(settingOf(resource, ...path)) ?? "";
  const metadata = (key: string): string => text("manifest", "metadata", key);
  switch (resource.type) {
    case "aws_eks_cluster":
      return where.startsWith("compute_config") ? "the built-in pools" : CONTROL_PLANE;
    case "aws_eks_node_group":
    case "aws_autoscaling_group":
      return groupLabel(resource);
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
      return `endpoint ${nameOf(resource)}`;
    case "kubectl_manifest":
    case "kubernetes_manifest":
      return text("manifest", "kind") === "NodeClass"
        ? `NodeClass ${metadata("name")}`
        : `service account ${metadata("namespace")}/${metadata("name")}`;
    default:
      return resource.address;
  }
}
