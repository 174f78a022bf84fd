import {
  DescribeCapacityReservationsCommand,
  DescribeSecurityGroupsCommand,
  DescribeSubnetsCommand,
  type SecurityGroup,
  type Subnet,
  type Tag,
} from "@aws-sdk/client-ec2";
import { GetInstanceProfileCommand, GetRoleCommand } from "@aws-sdk/client-iam";
import { undefinedIfAbsent } from "../../aws/not-found";
import type { Account } from "../../aws/account";
import { matchesWildcard } from "../../aws/wildcard";
import type { ClusterView } from "../../cluster-view";
import type { NodeClassSpec, NodeClassStatus, SelectorTerm } from "../crds/types";
import { buildStatusConditions, type ConditionFailure } from "./conditions";
import { instanceProfileNameOf, type NodeClass } from "./objects";

/** The subnets and security groups that a NodeClass can select. A node can use only the ones in the cluster's VPC. */
export interface SelectableNetwork {
  subnets: Subnet[];
  groups: SecurityGroup[];
}

export async function describeNetwork(clusterView: ClusterView): Promise<SelectableNetwork> {
  const Filters = [{ Name: "vpc-id", Values: [clusterView.describe().resourcesVpcConfig?.vpcId ?? ""] }];
  const { Subnets = [] } = await clusterView.account.ec2.send(new DescribeSubnetsCommand({ Filters }));
  const { SecurityGroups = [] } = await clusterView.account.ec2.send(new DescribeSecurityGroupsCommand({ Filters }));
  return { subnets: Subnets, groups: SecurityGroups };
}

function termSelects(term: SelectorTerm, id: string | undefined, tags: Tag[] = [], name = ""): boolean {
  if (term.id !== undefined) return term.id === id;
  if (term.name !== undefined) return matchesWildcard(term.name, name);
  return Object.entries(term.tags ?? {}).every(([key, value]) =>
    tags.some(({ Key, Value = "" }) => Key === key && matchesWildcard(value, Value)),
  );
}

function selectedSubnets(
  terms: SelectorTerm[],
  { subnets }: SelectableNetwork,
): NonNullable<NodeClassStatus["subnets"]> {
  return subnets
    .filter((subnet) => terms.some((term) => termSelects(term, subnet.SubnetId, subnet.Tags)))
    .map((each) => ({
      id: each.SubnetId ?? "",
      zone: each.AvailabilityZone ?? "",
      zoneID: each.AvailabilityZoneId ?? "",
    }))
    .sort((a, b) => a.zone.localeCompare(b.zone) || a.id.localeCompare(b.id));
}

function selectedSecurityGroups(
  terms: SelectorTerm[],
  { groups }: SelectableNetwork,
): NonNullable<NodeClassStatus["securityGroups"]> {
  return groups
    .filter((group) => terms.some((term) => termSelects(term, group.GroupId, group.Tags, group.GroupName)))
    .map((group) => ({ id: group.GroupId ?? "", name: group.GroupName ?? "" }))
    .sort((a, b) => a.id.localeCompare(b.id));
}

/** Returns the CIDR range for the pods of a node in this subnet, or undefined if its zone has no pod subnet. */
export function podCidrOf({ spec }: NodeClass, subnetId: string, network: SelectableNetwork): string | undefined {
  const findSubnetById = (id?: string): Subnet | undefined => network.subnets.find(({ SubnetId }) => SubnetId === id);
  const nodeSubnet = findSubnetById(subnetId);
  if (!spec.podSubnetSelectorTerms) return nodeSubnet?.CidrBlock;
  return findSubnetById(
    selectedSubnets(spec.podSubnetSelectorTerms, network).find(({ zone }) => zone === nodeSubnet?.AvailabilityZone)?.id,
  )?.CidrBlock;
}

async function selectedReservations(
  { ec2 }: Account,
  terms: SelectorTerm[],
): Promise<NodeClassStatus["capacityReservations"]> {
  const { CapacityReservations: reservations = [] } = await ec2.send(new DescribeCapacityReservationsCommand());
  return reservations
    .filter((each) => terms.some((term) => termSelects(term, each.CapacityReservationId, each.Tags)))
    .map(
      ({ CapacityReservationId: id = "", InstanceType = "", AvailabilityZone = "", AvailableInstanceCount = 0 }) => ({
        id,
        instanceType: InstanceType,
        availabilityZone: AvailabilityZone,
        availableInstanceCount: AvailableInstanceCount,
      }),
    );
}

async function findNodeRoleName(
  { iam }: Account,
  { role, instanceProfile }: NodeClassSpec,
): Promise<string | undefined> {
  if (role) return (await iam.send(new GetRoleCommand({ RoleName: role })).catch(undefinedIfAbsent))?.Role?.RoleName;
  const command = new GetInstanceProfileCommand({ InstanceProfileName: instanceProfile });
  return (await iam.send(command).catch(undefinedIfAbsent))?.InstanceProfile?.Roles?.[0]?.RoleName;
}

async function nodeRoleFailure(clusterView: ClusterView, spec: NodeClassSpec): Promise<ConditionFailure | undefined> {
  const role = await findNodeRoleName(clusterView.account, spec);
  if (!role) {
    return spec.role
      ? { reason: "InstanceProfileCreationFailed", message: `Role ${spec.role} does not exist` }
      : {
          reason: "InstanceProfileNotFound",
          message: `Instance profile ${spec.instanceProfile} is missing or has no role`,
        };
  }
  const access = await clusterView.accessOfRole(role);
  if (access?.type === "EC2" && access.policyArns.some((arn) => arn.endsWith("/AmazonEKSAutoNodePolicy"))) return;
  return { reason: "UnauthorizedNodeRole", message: `Role ${role} is unauthorized to join nodes to the cluster` };
}

/** Returns the status that the NodeClass should have, given the current resources in AWS. */
export async function resolveNodeClassStatus(
  clusterView: ClusterView,
  network: SelectableNetwork,
  nodeClass: NodeClass,
): Promise<NodeClassStatus> {
  const { spec, metadata } = nodeClass;
  const { subnetSelectorTerms, securityGroupSelectorTerms } = spec;
  const lacksSubnets = [subnetSelectorTerms, spec.podSubnetSelectorTerms].some(
    (terms) => terms && selectedSubnets(terms, network).length === 0,
  );
  const lacksGroups = [securityGroupSelectorTerms, spec.podSecurityGroupSelectorTerms].some(
    (terms) => terms && selectedSecurityGroups(terms, network).length === 0,
  );
  return {
    subnets: selectedSubnets(subnetSelectorTerms, network),
    securityGroups: selectedSecurityGroups(securityGroupSelectorTerms, network),
    ...(spec.capacityReservationSelectorTerms && {
      capacityReservations: await selectedReservations(clusterView.account, spec.capacityReservationSelectorTerms),
    }),
    instanceProfile:
      spec.instanceProfile ??
      instanceProfileNameOf(clusterView.account.region, clusterView.describe().name, metadata.name),
    conditions: buildStatusConditions(nodeClass, {
      SubnetsReady: lacksSubnets
        ? { reason: "SubnetsNotFound", message: "SubnetSelector did not match any Subnets" }
        : undefined,
      SecurityGroupsReady: lacksGroups
        ? { reason: "SecurityGroupsNotFound", message: "SecurityGroupSelector did not match any SecurityGroups" }
        : undefined,
      InstanceProfileReady: await nodeRoleFailure(clusterView, spec),
      CapacityReservationsReady: undefined,
      ValidationSucceeded: undefined,
    }),
  };
}
