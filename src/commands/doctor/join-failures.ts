import { EC2, type Instance } from "@aws-sdk/client-ec2";
import { tagsOf } from "../../clients/aws/aws";
import { ignoreNotFound } from "../../clients/errors";
import type { RootCause } from "./diagnosis";
import type { DoctorSnapshot } from "./snapshot";
import { checkUserData } from "./user-data";
import { checkSubnetRoute, checkSecurityGroups } from "./vpc";

/**
 * Finds why a running instance cannot join the cluster. It checks the user data, IAM role, access entry, security
 * groups and route, in that order, and returns the first problem.
 */
export async function findJoinFailureCause(
  snapshot: DoctorSnapshot,
  instance: Instance,
  isBootstrappedByEks: boolean,
): Promise<RootCause | undefined> {
  return (
    (isBootstrappedByEks ? undefined : await checkBootstrap(snapshot, instance)) ??
    (await checkInstanceRole(snapshot, instance)) ??
    checkInstanceNetwork(snapshot, instance)
  );
}

async function checkBootstrap(
  { aws, cluster }: DoctorSnapshot,
  { InstanceId, ImageId = "", Tags }: Instance,
): Promise<RootCause | undefined> {
  const ec2 = aws.client(EC2);
  const [{ UserData }, images] = await Promise.all([
    ec2.describeInstanceAttribute({ InstanceId, Attribute: "userData" }),
    ec2.describeImages({ ImageIds: [ImageId] }).catch(ignoreNotFound),
  ]);
  const userDataCause = await checkUserData(UserData?.Value ?? "", images?.Images?.[0]?.Name ?? "", cluster);
  const tag = `kubernetes.io/cluster/${cluster.name}`;
  if (userDataCause ?? tag in tagsOf(Tags)) return userDataCause;
  const fix = `let the Auto Scaling group pass ${tag}=owned on at launch, and replace the instances.`;
  return { rule: "instance-not-joined", why: `the tag ${tag} is missing`, fix };
}

async function checkInstanceRole(
  { roles }: DoctorSnapshot,
  { IamInstanceProfile, Platform }: Instance,
): Promise<RootCause | undefined> {
  const profile = IamInstanceProfile?.Arn;
  const role = profile ? await roles.findByInstanceProfile(profile) : undefined;
  if (role) return roles.checkNodeRole(role, /windows/i.test(Platform ?? "") ? "EC2_WINDOWS" : "EC2_LINUX");
  return {
    rule: "role-missing",
    why: profile
      ? `instance profile ${profile} is missing or has no role`
      : "the launch template gives no instance profile",
    fix: "give the launch template an instance profile with a node role, and replace the instances.",
  };
}

function checkInstanceNetwork(snapshot: DoctorSnapshot, instance: Instance): RootCause | undefined {
  const { vpc } = snapshot;
  const subnet = vpc.subnets.find(({ SubnetId }) => SubnetId === instance.SubnetId);
  if (!subnet) {
    const why = `subnet ${instance.SubnetId} is not in the cluster's VPC, ${vpc.id}`;
    return { rule: "subnets-not-found", why, fix: "give the group subnets of that VPC." };
  }
  const groupIds = instance.SecurityGroups?.map(({ GroupId = "" }) => GroupId) ?? [];
  return (
    checkSecurityGroups(snapshot, { name: "the instance", groupIds, subnets: [subnet] }) ??
    checkSubnetRoute(snapshot, subnet, Boolean(instance.PublicIpAddress))
  );
}
