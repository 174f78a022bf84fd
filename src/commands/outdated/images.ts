import { EC2 } from "@aws-sdk/client-ec2";
import type { Aws } from "../../clients/aws/aws";
import { listLiveNodeGroups, type LiveNodeGroup } from "../../clients/aws/live-node-groups";
import { readParameter } from "../../clients/aws/secret-value";
import { nodeGroupsOf } from "../../config/node-groups";
import { amiSsmParameter } from "../../eks/node-groups";
import type { OutdatedItem, Step, StepResult } from "./item";

/** Compares the image of each group that runs AWS's with the newest release. */
export async function findOutdatedImages({ aws, project, version, isUpgrade }: Step): Promise<StepResult> {
  const liveGroups = await listLiveNodeGroups(aws);
  const { version: liveVersion } = await aws.cluster();
  const items: OutdatedItem[] = [];
  const blockers: string[] = [];
  for (const group of nodeGroupsOf(project.config)) {
    const live = liveGroups.findLast(({ key }) => key === group.key);
    if (!live || group.ami || live.awsDescription.managed?.amiType === "CUSTOM") continue;
    if (group.version && group.version !== liveVersion)
      blockers.push(`nodeGroups.${group.key}.version keeps that group on ${group.version}. Remove it.`);
    // EKS does not publish the releases of its Windows images.
    if (live.isManaged && group.os === "windows") continue;
    const parameter = amiSsmParameter(group.image, live.isManaged ? "release" : "id", group.amiType);
    const latest = await readParameter(parameter.join(group.version ?? version), aws.target.region, aws.target);
    const current = await imageOf(aws, live);
    if (!current || !latest || current === latest) continue;
    const key = isUpgrade && !group.version ? undefined : ["nodeGroups", group.key, "amiRefresh"];
    items.push({ name: `nodeGroup/${group.key}`, current, wanted: latest, latest, key });
  }
  return { items, blockers };
}

/** Returns a managed group's AMI release, or the id of a self-managed group's AMI. */
async function imageOf(aws: Aws, { awsDescription }: LiveNodeGroup): Promise<string | undefined> {
  if (awsDescription.managed) return awsDescription.managed.releaseVersion;
  const { LaunchTemplateId, Version = "$Default" } =
    awsDescription.autoScalingGroup?.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification ?? {};
  if (!LaunchTemplateId) return undefined;
  const response = await aws.client(EC2).describeLaunchTemplateVersions({ LaunchTemplateId, Versions: [Version] });
  return response.LaunchTemplateVersions?.[0]?.LaunchTemplateData?.ImageId;
}
