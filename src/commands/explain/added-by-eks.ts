import { type ResourceInventory, attributeAt } from "./inventory";
import { valueToStrings } from "./value";

/** A resource that AWS will create in the account, and that no Terraform plan shows. */
export interface EksCreatedResource {
  what: string;
  reason: string;
}

/** Lists what EKS creates by itself for these resources. Its security groups are listed in security-groups.ts. */
export function listEksCreatedResources(inventory: ResourceInventory): EksCreatedResource[] {
  const { cluster } = inventory;
  const createsCluster = cluster?.type === "aws_eks_cluster";
  const isAutoMode = attributeAt(cluster, "compute_config", "enabled") === true;
  const pools = valueToStrings(attributeAt(cluster, "compute_config", "node_pools"));
  const groups = inventory.ofType("aws_eks_node_group");
  const hasSelfManaged = inventory.ofType("aws_autoscaling_group").length > 0;
  const additions: [applies: boolean, what: string, reason: string][] = [
    [
      createsCluster,
      "The role AWSServiceRoleForAmazonEKS",
      "A service-linked role, one for the account. EKS manages the cluster's interfaces and security group as this role.",
    ],
    [
      createsCluster,
      "Two to four network interfaces in the control plane's subnets",
      "The control plane reaches nodes through them, and nodes reach its private endpoint.",
    ],
    [
      pools.length > 0,
      `The NodePools ${pools.join(" and ")}, and the NodeClass default`,
      "autoMode.builtInPools asks for them. They cannot be edited.",
    ],
    [pools.length > 0, "An access entry for the role of the built-in pools", "It lets their nodes join."],
    [
      isAutoMode,
      "An instance profile for each NodeClass, launch templates and instances",
      "Auto Mode starts nodes when pods need them.",
    ],
    [
      isAutoMode,
      "Load balancers, their security groups, and rules that admit those to the nodes' group",
      "For each Ingress and each Service of type LoadBalancer.",
    ],
    [isAutoMode, "EBS volumes", "For each claim of an Auto Mode StorageClass."],
    [
      inventory.ofType("aws_eks_fargate_profile").length > 0,
      "The role AWSServiceRoleForAmazonEKSForFargate, and a network interface for each pod on Fargate",
      "The role is one for the account. The interfaces have the cluster's security group.",
    ],
    [
      inventory.ofType("aws_eks_capability").length > 0,
      "An access entry for the role of each capability",
      "Its controllers call the cluster as that role.",
    ],
    [
      groups.length > 0,
      "The role AWSServiceRoleForAmazonEKSNodegroup",
      "A service-linked role, one for the account. EKS runs managed groups as this role.",
    ],
    [
      groups.length > 0,
      `An Auto Scaling group, a launch template and an instance profile for ${groups.map(({ key, address }) => key ?? address).join(", ")}`,
      "They are what a managed group is made of. Change them only through the config.",
    ],
    [
      groups.length > 0 || hasSelfManaged,
      "The role AWSServiceRoleForAutoScaling",
      "A service-linked role, one for the account. EC2 Auto Scaling launches the groups' instances as this role.",
    ],
  ];
  return additions.flatMap(([applies, what, reason]) => (applies ? [{ what, reason }] : []));
}
