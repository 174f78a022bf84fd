import { EC2, type Filter, paginateDescribeVpcs, type Tag } from "@aws-sdk/client-ec2";
import { allPages, type Aws, tagsOf } from "../../../clients/aws/aws";
import { valueAt } from "../../../data/values";
import { CLUSTER_OWNER_TAG } from "../../../eks/tags";
import type { AccountSnapshot } from "./finder";

/** For each EC2 filter, the field of a result that it compares. */
const FILTERED_FIELDS = {
  "vpc-id": "VpcId",
  "subnet-id": "SubnetId",
  "group-id": "GroupId",
  "group-name": "GroupName",
  "resource-id": "ResourceId",
  "transit-gateway-id": "TransitGatewayId",
  "cidr-block": "CidrBlock",
  cidr: "CidrBlock",
  state: "State",
};

/** The allowed values, keyed by the name of the EC2 filter. */
export type Ec2Criteria = Partial<Record<keyof typeof FILTERED_FIELDS | `tag:${string}`, string | string[]>>;

type Paginator<Page> = (
  settings: { client: EC2 },
  request: { Filters: Filter[]; Filter: Filter[] },
) => AsyncIterable<Page>;

/**
 * Returns the items that meet the criteria. If a server ignores a filter, someone else's resource must not be mistaken
 * for ours.
 */
export function filterByCriteria<Item extends { Tags?: Tag[] }>(items: Item[], criteria: Ec2Criteria): Item[] {
  const valueOf = (item: Item, filter: string): unknown =>
    filter.startsWith("tag:")
      ? tagsOf(item.Tags)[filter.slice("tag:".length)]
      : valueAt(item, [FILTERED_FIELDS[filter as keyof typeof FILTERED_FIELDS]]);
  return items.filter((item) =>
    Object.entries(criteria).every(([filter, allowedValues]) =>
      [allowedValues].flat().some((value) => value === valueOf(item, filter)),
    ),
  );
}

/** Reads every page of a Describe call, and applies the criteria both as filters and to the results. */
export async function searchEc2<Page, Item extends { Tags?: Tag[] }>(
  aws: Aws,
  paginate: Paginator<Page>,
  itemsOf: (page: Page) => Item[] | undefined,
  criteria: Ec2Criteria,
): Promise<Item[]> {
  const filters = Object.entries(criteria).map(([Name, values = []]) => ({ Name, Values: [values].flat() }));
  // Some calls name the parameter Filter, and the SDK sends only the one that the call has.
  const pages = paginate({ client: aws.client(EC2) }, { Filters: filters, Filter: filters });
  return filterByCriteria(await allPages(pages, itemsOf), criteria);
}

/** Returns the ID of the cluster's VPC or, if there is no cluster yet, of the VPCs whose owner tag names it. */
export async function ownVpcIds({ aws, cluster }: AccountSnapshot): Promise<string[]> {
  if (cluster) return [cluster.resourcesVpcConfig?.vpcId ?? []].flat();
  const criteria = { [`tag:${CLUSTER_OWNER_TAG}`]: aws.target.name };
  const vpcs = await searchEc2(aws, paginateDescribeVpcs, (page) => page.Vpcs, criteria);
  return vpcs.flatMap(({ VpcId }) => VpcId ?? []);
}
