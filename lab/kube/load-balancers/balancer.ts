import {
  CreateSecurityGroupCommand,
  DeleteSecurityGroupCommand,
  DescribeSubnetsCommand,
  type Subnet,
} from "@aws-sdk/client-ec2";
import {
  CreateListenerCommand,
  CreateLoadBalancerCommand,
  CreateTargetGroupCommand,
  DeleteLoadBalancerCommand,
  DeleteTargetGroupCommand,
  type LoadBalancer,
} from "@aws-sdk/client-elastic-load-balancing-v2";
import { undefinedIfAbsent } from "../../aws/not-found";
import type { ClusterView } from "../../cluster-view";
import { shortHash } from "../auto-mode/objects";

/** The load balancer that a Service, an Ingress or an Ingress group asks for. */
export interface DesiredLoadBalancer {
  kind: "service" | "ingress";
  /** `NAMESPACE/NAME`, or the name of a group. */
  stack: string;
  isPublic: boolean;
  port: number;
  tags: { Key: string; Value: string }[];
  /** Without them, subnets are found by their tags. */
  subnetIds?: string[];
}

/** A load balancer in moto, with its target group and security group. A retry resumes at the step that failed. */
export class ManagedLoadBalancer {
  hostname?: string;
  private securityGroupId?: string;
  private targetGroupArn?: string;
  private loadBalancer?: LoadBalancer;

  constructor(private readonly clusterView: ClusterView) {}

  /**
   * Each call takes the latest `desired`, so an object with wrong subnets gets its load balancer once they are fixed.
   */
  async create(desired: DesiredLoadBalancer): Promise<void> {
    if (this.hostname) return;
    const { ec2, elb } = this.clusterView.account;
    const { kind, stack, isPublic, port } = desired;
    const cluster = this.clusterView.describe();
    const VpcId = cluster.resourcesVpcConfig?.vpcId;
    const Subnets = await this.selectSubnets(desired, VpcId);
    const Name = `k8s-${stack.replace(/[^a-z\d]/g, "").slice(0, 16)}-${shortHash([cluster.arn, VpcId, kind, stack], 10)}`;
    const Protocol = kind === "service" ? "TCP" : "HTTP";
    const tagsFor = (resource: string): { Key: string; Value?: string }[] => [
      { Key: "eks:eks-cluster-name", Value: cluster.name },
      { Key: `${kind}.eks.amazonaws.com/stack`, Value: stack },
      { Key: `${kind}.eks.amazonaws.com/resource`, Value: resource },
      ...desired.tags,
    ];

    const createGroupCommand = new CreateSecurityGroupCommand({
      GroupName: Name,
      Description: "[k8s] Managed SecurityGroup for LoadBalancer",
      VpcId,
      TagSpecifications: [{ ResourceType: "security-group", Tags: tagsFor("ManagedLBSecurityGroup") }],
    });
    this.securityGroupId ??= (await ec2.send(createGroupCommand)).GroupId;

    const createTargetGroupCommand = new CreateTargetGroupCommand({
      Name,
      VpcId,
      Protocol,
      Port: port,
      TargetType: "ip",
      Tags: tagsFor(`${stack}:${port}`),
    });
    this.targetGroupArn ??= (await elb.send(createTargetGroupCommand)).TargetGroups?.[0]?.TargetGroupArn;

    const createBalancerCommand = new CreateLoadBalancerCommand({
      Name,
      Type: kind === "service" ? "network" : "application",
      Scheme: isPublic ? "internet-facing" : "internal",
      Subnets,
      SecurityGroups: [this.securityGroupId ?? ""],
      Tags: tagsFor("LoadBalancer"),
    });
    this.loadBalancer ??= (await elb.send(createBalancerCommand)).LoadBalancers?.[0];

    const { LoadBalancerArn, DNSName } = this.loadBalancer ?? {};
    const DefaultActions = [{ Type: "forward" as const, TargetGroupArn: this.targetGroupArn }];
    await elb.send(new CreateListenerCommand({ LoadBalancerArn, Protocol, Port: port, DefaultActions }));
    this.hostname = DNSName;
    this.clusterView.log(`Created load balancer ${Name} for ${kind} ${stack}`);
  }

  async delete(): Promise<void> {
    const { ec2, elb } = this.clusterView.account;
    this.hostname = undefined;
    const { LoadBalancerArn } = this.loadBalancer ?? {};
    if (LoadBalancerArn) await elb.send(new DeleteLoadBalancerCommand({ LoadBalancerArn })).catch(undefinedIfAbsent);
    if (this.targetGroupArn)
      await elb.send(new DeleteTargetGroupCommand({ TargetGroupArn: this.targetGroupArn })).catch(undefinedIfAbsent);
    if (this.securityGroupId)
      await ec2.send(new DeleteSecurityGroupCommand({ GroupId: this.securityGroupId })).catch(undefinedIfAbsent);
    this.loadBalancer = this.targetGroupArn = this.securityGroupId = undefined;
  }

  /** Picks one subnet in each zone. An Application Load Balancer needs two zones. */
  private async selectSubnets(
    { kind, stack, isPublic, subnetIds }: DesiredLoadBalancer,
    vpcId = "",
  ): Promise<string[]> {
    const roleTagKey = isPublic ? "kubernetes.io/role/elb" : "kubernetes.io/role/internal-elb";
    const Filters = [{ Name: "vpc-id", Values: [vpcId] }];
    const { Subnets = [] } = await this.clusterView.account.ec2.send(new DescribeSubnetsCommand({ Filters }));
    const isChosen = ({ SubnetId = "", Tags = [] }: Subnet): boolean =>
      subnetIds?.includes(SubnetId) ?? Tags.some(({ Key }) => Key === roleTagKey);
    const subnetIdByZone = new Map(
      Subnets.filter(isChosen).map((each) => [each.AvailabilityZone, each.SubnetId ?? ""]),
    );
    const minZones = kind === "ingress" ? 2 : 1;
    if (subnetIdByZone.size >= minZones) return [...subnetIdByZone.values()];
    const criteria = subnetIds ? `among ${subnetIds.join(", ")}` : `with tag ${roleTagKey}`;
    throw new Error(`unable to resolve at least ${minZones} subnet(s) ${criteria} for ${kind} ${stack}`);
  }
}
