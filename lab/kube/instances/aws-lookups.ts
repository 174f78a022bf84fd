import {
  DescribeInstanceAttributeCommand,
  DescribeInstancesCommand,
  DescribeInstanceStatusCommand,
  DescribeVolumesCommand,
  type Instance,
} from "@aws-sdk/client-ec2";
import { GetInstanceProfileCommand } from "@aws-sdk/client-iam";
import { undefinedIfAbsent } from "../../aws/not-found";
import type { Account } from "../../aws/account";
import type { NetworkPathFacts } from "../../aws/facts";
import { findImageById, type NodeImage } from "../../aws/images";
import { type NodeRole, readNodeRole } from "../../aws/node-role";
import { decodeUserData } from "../../join/user-data";

const DEFAULT_DISK_GIB = 20;

/** The AWS lookups of one reconcile pass. Anything that several instances share is fetched only once. */
export class AwsLookups {
  private readonly cache = new Map<string, Promise<unknown>>();

  constructor(private readonly account: Account) {}

  async runningInstanceIds(): Promise<string[]> {
    const { InstanceStatuses = [] } = await this.account.ec2.send(new DescribeInstanceStatusCommand());
    return InstanceStatuses.map(({ InstanceId = "" }) => InstanceId);
  }

  async instance(id: string): Promise<Instance> {
    const { Reservations } = await this.account.ec2.send(new DescribeInstancesCommand({ InstanceIds: [id] }));
    return Reservations?.[0]?.Instances?.[0] ?? {};
  }

  async userData(InstanceId: string): Promise<string> {
    const command = new DescribeInstanceAttributeCommand({ InstanceId, Attribute: "userData" });
    return decodeUserData((await this.account.ec2.send(command)).UserData?.Value);
  }

  async diskGiB({ BlockDeviceMappings }: Instance, device: string): Promise<number> {
    const id = BlockDeviceMappings?.find(({ DeviceName }) => DeviceName === device)?.Ebs?.VolumeId;
    const response = id ? await this.account.ec2.send(new DescribeVolumesCommand({ VolumeIds: [id] })) : undefined;
    return response?.Volumes?.[0]?.Size ?? DEFAULT_DISK_GIB;
  }

  image({ ImageId = "" }: Instance): Promise<NodeImage | undefined> {
    return this.cached(ImageId, () => findImageById(this.account, ImageId));
  }

  roleArn({ IamInstanceProfile }: Instance): Promise<string | undefined> {
    const InstanceProfileName = IamInstanceProfile?.Arn?.split("/").at(-1);
    return this.cached(`profile ${InstanceProfileName}`, async () => {
      if (!InstanceProfileName) return undefined;
      const command = new GetInstanceProfileCommand({ InstanceProfileName });
      return (await this.account.iam.send(command).catch(undefinedIfAbsent))?.InstanceProfile?.Roles?.[0]?.Arn;
    });
  }

  role(arn: string | undefined): Promise<NodeRole | undefined> {
    return this.cached(`role ${arn}`, () => readNodeRole(this.account, arn));
  }

  networkPaths(): Promise<NetworkPathFacts> {
    return this.cached("paths", () => this.account.networkPaths());
  }

  cached<T>(key: string, load: () => Promise<T>): Promise<T> {
    if (!this.cache.has(key)) this.cache.set(key, load());
    return this.cache.get(key) as Promise<T>;
  }
}
