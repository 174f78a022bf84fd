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
} from "@aws-sdk/client-elastic-load-balancing-v2";
import { undefinedIfAbsent } from "../../aws/absent";
import type { ClusterView } from "../../cluster-view";
import { digest } from "../auto-mode/objects";

/** What a Service, an Ingress or a group of Ingresses asks for. */
export interface Wish {
  kind: "service" | "ingress";
  /** `NAMESPACE/NAME`, or the name of a group. */
  stack: string;
  isPublic: boolean;
  port: number;
  /** Without them, subnets are found by their tags. */
  subnetIds?: string[];
}

/** A load balancer in moto, with its target group and security group. A step that failed is taken up again. */
export class Balancer {
  hostname?: string;
  private groupId?: string;
  private targetsArn?: string;
  private arn?: string;

  constructor(
    private readonly view: ClusterView,
    private readonly wish: Wish,
  ) {}

  async create(): Promise<void> {
    if (this.hostname) return;
    const { ec2, elb } = this.view.account;
    const { kind, stack, isPublic, port } = this.wish;
    const cluster = this.view.describe();
    const VpcId = cluster.resourcesVpcConfig?.vpcId;
    const Subnets = await this.subnets(VpcId);
    const Name = `k8s-${stack.replace(/[^a-z\d]/g, "").slice(0, 16)}-${digest([cluster.arn, VpcId, kind, stack], 10)}`;
    const Protocol = kind === "service" ? "TCP" : "HTTP";
    const tags = (resource: string): { Key: string; Value?: string }[] => [
      { Key: "eks:eks-cluster-name", Value: cluster.name },
      { Key: `${kind}.eks.amazonaws.com/stack`, Value: stack },
      { Key: `${kind}.eks.amazonaws.com/resource`, Value: resource },
    ];

    const group = new CreateSecurityGroupCommand({
      GroupName: Name,
      Description: "[k8s] Managed SecurityGroup for LoadBalancer",
      VpcId,
      TagSpecifications: [{ ResourceType: "security-group", Tags: tags("ManagedLBSecurityGroup") }],
    });
    this.groupId ??= (await ec2.send(group)).GroupId;

    const targets = new CreateTargetGroupCommand({
      Name,
      VpcId,
      Protocol,
      Port: port,
      TargetType: "ip",
      Tags: tags(`${stack}:${port}`),
    });
    this.targetsArn ??= (await elb.send(targets)).TargetGroups?.[0]?.TargetGroupArn;

    const { LoadBalancers: [made] = [] } = await elb.send(
      new CreateLoadBalancerCommand({
        Name,
        Type: kind === "service" ? "network" : "application",
        Scheme: isPublic ? "internet-facing" : "internal",
        Subnets,
        SecurityGroups: [this.groupId ?? ""],
        Tags: tags("LoadBalancer"),
      }),
    );
    this.arn = made?.LoadBalancerArn;
    const DefaultActions = [{ Type: "forward" as const, TargetGroupArn: this.targetsArn }];
    await elb.send(new CreateListenerCommand({ LoadBalancerArn: this.arn, Protocol, Port: port, DefaultActions }));
    this.hostname = made?.DNSName;
    this.view.log(`Made load balancer ${Name} for ${kind} ${stack}`);
  }

  async delete(): Promise<void> {
    const { ec2, elb } = this.view.account;
    this.hostname = undefined;
    if (this.arn) await elb.send(new DeleteLoadBalancerCommand({ LoadBalancerArn: this.arn })).catch(undefinedIfAbsent);
    if (this.targetsArn)
      await elb.send(new DeleteTargetGroupCommand({ TargetGroupArn: this.targetsArn })).catch(undefinedIfAbsent);
    if (this.groupId)
      await ec2.send(new DeleteSecurityGroupCommand({ GroupId: this.groupId })).catch(undefinedIfAbsent);
    this.arn = this.targetsArn = this.groupId = undefined;
  }

  /** One subnet a zone. An Application Load Balancer needs two zones. */
  private async subnets(vpcId = ""): Promise<string[]> {
    const { kind, isPublic, subnetIds } = this.wish;
    const role = isPublic ? "kubernetes.io/role/elb" : "kubernetes.io/role/internal-elb";
    const Filters = [{ Name: "vpc-id", Values: [vpcId] }];
    const { Subnets = [] } = await this.view.account.ec2.send(new DescribeSubnetsCommand({ Filters }));
    const isChosen = ({ SubnetId = "", Tags = [] }: Subnet): boolean =>
      subnetIds?.includes(SubnetId) ?? Tags.some(({ Key }) => Key === role);
    const byZone = new Map(Subnets.filter(isChosen).map((each) => [each.AvailabilityZone, each.SubnetId ?? ""]));
    const least = kind === "ingress" ? 2 : 1;
    if (byZone.size >= least) return [...byZone.values()];
    throw new Error(`unable to resolve at least ${least} subnet(s) with tag ${role} for ${kind} ${this.wish.stack}`);
  }
}
