import {
  CreateAutoScalingGroupCommand,
  DeleteAutoScalingGroupCommand,
  DescribeAutoScalingGroupsCommand,
  type MixedInstancesPolicy,
  TerminateInstanceInAutoScalingGroupCommand,
  UpdateAutoScalingGroupCommand,
} from "@aws-sdk/client-auto-scaling";
import {
  AuthorizeSecurityGroupIngressCommand,
  CreateLaunchTemplateCommand,
  CreateLaunchTemplateVersionCommand,
  CreateSecurityGroupCommand,
  DeleteLaunchTemplateCommand,
  DeleteSecurityGroupCommand,
  type RequestLaunchTemplateData,
} from "@aws-sdk/client-ec2";
import type { Cluster, Nodegroup, NodegroupScalingConfig } from "@aws-sdk/client-eks";
import {
  AddRoleToInstanceProfileCommand,
  CreateInstanceProfileCommand,
  DeleteInstanceProfileCommand,
  RemoveRoleFromInstanceProfileCommand,
} from "@aws-sdk/client-iam";
import { undefinedIfAbsent } from "../../aws/not-found";
import type { Account } from "../../aws/account";
import { parsePrincipalArn } from "../../aws/arn";
import { instanceTypesOf, buildLaunchTemplateData, type LaunchRevision } from "./launch-template-data";

export type ScalingSizes = Record<keyof NodegroupScalingConfig, number>;

export interface NodeGroupInstance {
  id: string;
  revision?: LaunchRevision;
}

/**
 * The resources that EKS creates in the user's account for one managed node group: an instance profile, a launch
 * template and an Auto Scaling group.
 */
export class NodeGroupResources {
  readonly name: string;
  private readonly templateAndProfileName: string;
  /** The revision behind each version of EKS's own launch template. */
  private readonly revisions = new Map<string | undefined, LaunchRevision>();
  /** The steps that delete the resources created so far. They run from last to first. */
  private readonly cleanupSteps: (() => Promise<unknown>)[] = [];

  constructor(
    private readonly account: Account,
    private readonly cluster: Cluster,
    private readonly group: Nodegroup,
    id: string,
    private readonly cniValues: () => string | undefined,
  ) {
    this.name = `eks-${group.nodegroupName}-${id}`;
    this.templateAndProfileName = `eks-${id}`;
  }

  async create(revision: LaunchRevision): Promise<void> {
    const { account, group, name: AutoScalingGroupName, templateAndProfileName: LaunchTemplateName } = this;
    await this.createInstanceProfile();
    if (group.remoteAccess) await this.createSshSecurityGroup(group.remoteAccess.sourceSecurityGroups ?? []);
    const LaunchTemplateData = this.launchTemplateDataOf(revision);
    const response = await account.ec2.send(
      new CreateLaunchTemplateCommand({ LaunchTemplateName, LaunchTemplateData }),
    );
    // Delete it by id: for an unknown name, moto responds that a parameter is missing.
    const { LaunchTemplateId } = response.LaunchTemplate ?? {};
    this.cleanupSteps.push(() => account.ec2.send(new DeleteLaunchTemplateCommand({ LaunchTemplateId })));
    const tags = {
      "eks:cluster-name": this.cluster.name,
      "eks:nodegroup-name": group.nodegroupName,
      [`kubernetes.io/cluster/${this.cluster.name}`]: "owned",
      "k8s.io/cluster-autoscaler/enabled": "true",
      [`k8s.io/cluster-autoscaler/${this.cluster.name}`]: "owned",
    };
    await account.autoScaling.send(
      new CreateAutoScalingGroupCommand({
        AutoScalingGroupName,
        MinSize: group.scalingConfig?.minSize,
        DesiredCapacity: group.scalingConfig?.desiredSize,
        MaxSize: group.scalingConfig?.maxSize,
        VPCZoneIdentifier: group.subnets?.join(","),
        MixedInstancesPolicy: this.mixedInstancesPolicyOf("1", revision),
        Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value, PropagateAtLaunch: true })),
      }),
    );
    const deleteCommand = new DeleteAutoScalingGroupCommand({ AutoScalingGroupName, ForceDelete: true });
    this.cleanupSteps.push(() => account.autoScaling.send(deleteCommand));
    group.resources = { ...group.resources, autoScalingGroups: [{ name: this.name }] };
  }

  /** Makes later instances launch from this revision, with the node group's current labels and taints. */
  async launchFrom(revision: LaunchRevision): Promise<void> {
    const request = {
      LaunchTemplateName: this.templateAndProfileName,
      LaunchTemplateData: this.launchTemplateDataOf(revision),
    };
    const response = await this.account.ec2.send(new CreateLaunchTemplateVersionCommand(request));
    const MixedInstancesPolicy = this.mixedInstancesPolicyOf(
      String(response.LaunchTemplateVersion?.VersionNumber),
      revision,
    );
    await this.account.autoScaling.send(
      new UpdateAutoScalingGroupCommand({ AutoScalingGroupName: this.name, MixedInstancesPolicy }),
    );
  }

  /** Reads the Auto Scaling group. Its sizes may differ from the node group's, if an autoscaler has changed them. */
  async read(): Promise<{ sizes?: ScalingSizes; zoneCount: number; instances: NodeGroupInstance[] }> {
    const command = new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [this.name] });
    const [autoScalingGroup] = (await this.account.autoScaling.send(command)).AutoScalingGroups ?? [];
    return {
      sizes: autoScalingGroup && {
        minSize: autoScalingGroup.MinSize ?? 0,
        desiredSize: autoScalingGroup.DesiredCapacity ?? 0,
        maxSize: autoScalingGroup.MaxSize ?? 0,
      },
      zoneCount: new Set(autoScalingGroup?.AvailabilityZones).size,
      instances: (autoScalingGroup?.Instances ?? []).map(({ InstanceId: id = "", LaunchTemplate }) => ({
        id,
        revision: this.revisions.get(LaunchTemplate?.Version),
      })),
    };
  }

  /** Resizes the Auto Scaling group. Surplus instances are terminated without a drain. */
  async resize({ minSize: MinSize, desiredSize, maxSize: MaxSize }: NodegroupScalingConfig): Promise<void> {
    const sizes = { MinSize, DesiredCapacity: desiredSize, MaxSize };
    await this.account.autoScaling.send(
      new UpdateAutoScalingGroupCommand({ AutoScalingGroupName: this.name, ...sizes }),
    );
  }

  async terminate({ id: InstanceId }: NodeGroupInstance, { replace }: { replace: boolean }): Promise<void> {
    await this.account.autoScaling.send(
      new TerminateInstanceInAutoScalingGroupCommand({ InstanceId, ShouldDecrementDesiredCapacity: !replace }),
    );
  }

  /** Deletes the resources, and ignores any that the user has already deleted. */
  async delete(): Promise<void> {
    while (this.cleanupSteps.length > 0) {
      await this.cleanupSteps.at(-1)?.().catch(undefinedIfAbsent);
      this.cleanupSteps.pop();
    }
  }

  private launchTemplateDataOf(revision: LaunchRevision): RequestLaunchTemplateData {
    return {
      ...buildLaunchTemplateData(this.cluster, this.group, revision, this.cniValues()),
      IamInstanceProfile: { Name: this.templateAndProfileName },
    };
  }

  private mixedInstancesPolicyOf(Version: string, revision: LaunchRevision): MixedInstancesPolicy {
    this.revisions.set(Version, revision);
    return {
      LaunchTemplate: {
        LaunchTemplateSpecification: { LaunchTemplateName: this.templateAndProfileName, Version },
        Overrides: instanceTypesOf(this.group, revision).map((InstanceType) => ({ InstanceType })),
      },
      InstancesDistribution: { OnDemandPercentageAboveBaseCapacity: this.group.capacityType === "SPOT" ? 0 : 100 },
    };
  }

  private async createInstanceProfile(): Promise<void> {
    const { iam } = this.account;
    const profile = { InstanceProfileName: this.templateAndProfileName };
    const membership = { ...profile, RoleName: parsePrincipalArn(this.group.nodeRole)?.name };
    await iam.send(new CreateInstanceProfileCommand(profile));
    this.cleanupSteps.push(() => iam.send(new DeleteInstanceProfileCommand(profile)));
    await iam.send(new AddRoleToInstanceProfileCommand(membership));
    this.cleanupSteps.push(() => iam.send(new RemoveRoleFromInstanceProfileCommand(membership)));
  }

  /** With no source groups, EKS opens port 22 to the internet. */
  private async createSshSecurityGroup(sourceGroupIds: string[]): Promise<void> {
    const { ec2 } = this.account;
    const { GroupId } = await ec2.send(
      new CreateSecurityGroupCommand({
        GroupName: this.templateAndProfileName.replace("eks-", "eks-remoteAccess-"),
        Description: "Made by EKS for SSH to a node group",
        VpcId: this.cluster.resourcesVpcConfig?.vpcId,
      }),
    );
    this.cleanupSteps.push(() => ec2.send(new DeleteSecurityGroupCommand({ GroupId })));
    const ruleSource = sourceGroupIds.length
      ? { UserIdGroupPairs: sourceGroupIds.map((id) => ({ GroupId: id })) }
      : { IpRanges: [{ CidrIp: "0.0.0.0/0" }] };
    const IpPermissions = [{ IpProtocol: "tcp", FromPort: 22, ToPort: 22, ...ruleSource }];
    await ec2.send(new AuthorizeSecurityGroupIngressCommand({ GroupId, IpPermissions }));
    this.group.resources = { remoteAccessSecurityGroup: GroupId };
  }
}
