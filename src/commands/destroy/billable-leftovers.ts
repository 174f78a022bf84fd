import { CloudWatchLogs, paginateDescribeLogGroups } from "@aws-sdk/client-cloudwatch-logs";
import {
  EC2,
  type Filter,
  paginateDescribeSnapshots,
  paginateDescribeVolumes,
  type Snapshot,
  type Volume,
} from "@aws-sdk/client-ec2";
import { allPages, type Aws, tagsOf } from "../../clients/aws/aws";
import { AwsError } from "../../clients/errors";
import {
  CLUSTER_NAME_TAGS,
  listInstances,
  listLoadBalancers,
  INCLUDE_MANAGED_RESOURCES,
  hasClusterTag,
} from "./vpc-resources";

/** A resource of the cluster that remains after a destroy, and that AWS keeps billing for. */
interface Leftover {
  kind: string;
  id: string;
  detail: string;
  /** The command that deletes it. */
  remove: string;
}

interface LeftoverReport {
  leftovers: Leftover[];
  /** Why the list may be incomplete. */
  warnings: string[];
}

/** Finds the billable resources that are still tagged or named for the cluster. It only reads. */
export async function findBillableLeftovers(aws: Aws, vpcId: string | undefined): Promise<LeftoverReport> {
  const report: LeftoverReport = { leftovers: [], warnings: [] };
  for (const find of [leftoverVolumes, leftoverSnapshots, leftoverElasticIps, leftoverLogGroups, leftoversInVpc]) {
    try {
      const leftovers = await find(aws, vpcId);
      report.leftovers.push(
        ...leftovers.map((each) => ({ ...each, remove: `${each.remove} --region ${aws.target.region}` })),
      );
    } catch (error) {
      if (!(error instanceof AwsError)) throw error;
      report.warnings.push(`The list may be incomplete. ${error.message}`);
    }
  }
  return report;
}

/** EC2 joins filters with "and", so each tag that may name the cluster takes a call of its own. */
async function findByClusterTags<T>(
  { target }: Aws,
  find: (Filters: Filter[]) => Promise<T[]>,
  idOf: (item: T) => unknown,
): Promise<T[]> {
  const filters = [
    ...CLUSTER_NAME_TAGS.map((key) => ({ Name: `tag:${key}`, Values: [target.name] })),
    { Name: `tag:kubernetes.io/cluster/${target.name}`, Values: ["owned"] },
  ];
  const matches = (await Promise.all(filters.map((filter) => find([filter])))).flat();
  return [...new Map(matches.map((item) => [idOf(item), item])).values()];
}

async function leftoverVolumes(aws: Aws): Promise<Leftover[]> {
  const find = (Filters: Filter[]): Promise<Volume[]> =>
    allPages(
      paginateDescribeVolumes({ client: aws.client(EC2) }, { Filters, ...INCLUDE_MANAGED_RESOURCES }),
      (page) => page.Volumes,
    );
  return (await findByClusterTags(aws, find, ({ VolumeId }) => VolumeId))
    .filter(({ State }) => State !== "deleting" && State !== "deleted")
    .map(({ VolumeId: id = "", Size, VolumeType, Tags }) => {
      const [namespace, claim] = ["namespace", "name"].map(
        (key) => tagsOf(Tags)[`kubernetes.io/created-for/pvc/${key}`],
      );
      const detail = `${Size} GiB ${VolumeType}${claim ? `, of claim ${namespace}/${claim}` : ""}`;
      return { kind: "volume", id, detail, remove: `aws ec2 delete-volume --volume-id ${id}` };
    });
}

async function leftoverSnapshots(aws: Aws): Promise<Leftover[]> {
  const OwnerIds = [aws.caller.account];
  const find = (Filters: Filter[]): Promise<Snapshot[]> =>
    allPages(paginateDescribeSnapshots({ client: aws.client(EC2) }, { Filters, OwnerIds }), (page) => page.Snapshots);
  return (await findByClusterTags(aws, find, ({ SnapshotId }) => SnapshotId)).map(
    ({ SnapshotId: id = "", VolumeSize }) => ({
      kind: "snapshot",
      id,
      detail: `of a ${VolumeSize} GiB volume`,
      remove: `aws ec2 delete-snapshot --snapshot-id ${id}`,
    }),
  );
}

async function leftoverElasticIps(aws: Aws): Promise<Leftover[]> {
  const { Addresses = [] } = await aws.client(EC2).describeAddresses({});
  const clusterAddresses = Addresses.filter(({ Tags }) => hasClusterTag(tagsOf(Tags), aws.target.name));
  return clusterAddresses.map(({ AllocationId: id = "", PublicIp = "" }) => ({
    kind: "address",
    id,
    detail: PublicIp,
    remove: `aws ec2 release-address --allocation-id ${id}`,
  }));
}

/** Finds the log groups of the control plane, and those that Container Insights creates. */
async function leftoverLogGroups(aws: Aws): Promise<Leftover[]> {
  const logGroupLists = ["eks", "containerinsights"].map((service) => {
    const logGroupNamePrefix = `/aws/${service}/${aws.target.name}/`;
    const pages = paginateDescribeLogGroups({ client: aws.client(CloudWatchLogs) }, { logGroupNamePrefix });
    return allPages(pages, (page) => page.logGroups);
  });
  return (await Promise.all(logGroupLists)).flat().map(({ logGroupName: id = "", retentionInDays }) => ({
    kind: "log group",
    id,
    detail: retentionInDays ? `kept ${retentionInDays} days` : "kept for ever",
    remove: `aws logs delete-log-group --log-group-name ${id}`,
  }));
}

/** Finds load balancers and instances that have the cluster's tag, but no proof that the cluster created them. */
async function leftoversInVpc(aws: Aws, vpcId: string | undefined): Promise<Leftover[]> {
  if (!vpcId) return [];
  const deleteCommands: Record<string, string> = {
    "load balancer": "aws elbv2 delete-load-balancer --load-balancer-arn",
    "classic load balancer": "aws elb delete-load-balancer --load-balancer-name",
    instance: "aws ec2 terminate-instances --instance-ids",
  };
  return [...(await listLoadBalancers(aws, vpcId)), ...(await listInstances(aws, vpcId))]
    .filter(({ tags }) => hasClusterTag(tags, aws.target.name))
    .map(({ kind, id, name }) => ({ kind, id: name, detail: `in ${vpcId}`, remove: `${deleteCommands[kind]} ${id}` }));
}

export function formatLeftovers({ leftovers, warnings }: LeftoverReport): string {
  const lines = leftovers.map(({ kind, id, detail, remove }) => `  ${kind} ${id}: ${detail}\n    ${remove}`);
  const headline = lines.length
    ? "These still cost money. Each is shown with the command that deletes it:"
    : "No volume, snapshot, address, log group, load balancer or instance of the cluster was found.";
  return [headline, ...lines, ...warnings].join("\n");
}
