import {
  DescribeInstanceAttributeCommand,
  DescribeInstancesCommand,
  DescribeInstanceStatusCommand,
  DescribeVolumesCommand,
  type Instance,
} from "@aws-sdk/client-ec2";
import { GetInstanceProfileCommand } from "@aws-sdk/client-iam";
import { undefinedIfAbsent } from "../../aws/absent";
import type { Account } from "../../aws/account";
import type { PathFacts } from "../../aws/facts";
import { imageWithId, type NodeImage } from "../../aws/images";
import { type NodeRole, nodeRole } from "../../aws/permissions";
import { decodeUserData } from "../../join/user-data";

const DEFAULT_DISK_GIB = 20;

/** The AWS lookups of one reconcile pass. Anything that several instances share is fetched only once. */
export class Survey {
  private readonly answers = new Map<string, Promise<unknown>>();

  constructor(private readonly account: Account) {}

  async runningIds(): Promise<string[]> {
    const { InstanceStatuses = [] } = await this.account.ec2.send(new DescribeInstanceStatusCommand());
    return InstanceStatuses.map(({ InstanceId = "" }) => InstanceId);
  }

  async instance(id: string): Promise<Instance> {
    const { Reservations } = await this.account.ec2.send(new DescribeInstancesCommand({ InstanceIds: [id] }));
    return Reservations?.[0]?.Instances?.[0] ?? {};
  }

  async userData(InstanceId: string): Promise<string> {
    const asked = new DescribeInstanceAttributeCommand({ InstanceId, Attribute: "userData" });
    return decodeUserData((await this.account.ec2.send(asked)).UserData?.Value);
  }

  async diskGiB({ BlockDeviceMappings }: Instance, device: string): Promise<number> {
    const id = BlockDeviceMappings?.find(({ DeviceName }) => DeviceName === device)?.Ebs?.VolumeId;
    const found = id ? await this.account.ec2.send(new DescribeVolumesCommand({ VolumeIds: [id] })) : undefined;
    return found?.Volumes?.[0]?.Size ?? DEFAULT_DISK_GIB;
  }

  image({ ImageId = "" }: Instance): Promise<NodeImage | undefined> {
    return this.once(ImageId, () => imageWithId(this.account, ImageId));
  }

  roleArn({ IamInstanceProfile }: Instance): Promise<string | undefined> {
    const InstanceProfileName = IamInstanceProfile?.Arn?.split("/").at(-1);
    return this.once(`profile ${InstanceProfileName}`, async () => {
      if (!InstanceProfileName) return undefined;
      const asked = new GetInstanceProfileCommand({ InstanceProfileName });
      return (await this.account.iam.send(asked).catch(undefinedIfAbsent))?.InstanceProfile?.Roles?.[0]?.Arn;
    });
  }

  role(arn: string | undefined): Promise<NodeRole | undefined> {
    return this.once(`role ${arn}`, () => nodeRole(this.account, arn));
  }

  paths(): Promise<PathFacts> {
    return this.once("paths", () => this.account.paths());
  }

  once<T>(key: string, ask: () => Promise<T>): Promise<T> {
    if (!this.answers.has(key)) this.answers.set(key, ask());
    return this.answers.get(key) as Promise<T>;
  }
}
