import type { Tag } from "@aws-sdk/client-ec2";
import type { Cluster } from "@aws-sdk/client-eks";
import { type Aws, type Tags, tagsOf } from "../../../clients/aws/aws";
import type { DescribedGroup } from "../../../clients/aws/groups";

/** The account, as far as it is read once for all finders. */
export interface AccountState {
  aws: Aws;
  cluster?: Cluster;
  /** Those that any config of ekstack has made, oldest first. */
  groups: DescribedGroup[];
}

/** A resource's id, with whatever else its provider needs to read it. */
export type Found = { id: string } & Record<string, unknown>;

/** The values of a resource that a plan would create. */
export interface Wanted {
  /** "" if it is not set. It throws `NotYetKnown` if it depends on something that has not been found. */
  text(...path: (string | number)[]): string;
  values: Record<string, unknown>;
}

export class NotYetKnown extends Error {}

/** A resource that may be the wanted one. Its tags are required, because they may say that it is another cluster's. */
export interface Candidate {
  id: string;
  tags: Tags;
  /** What else the provider needs to read it. */
  attributes?: Record<string, unknown>;
}

/** What in the account may be the resource that a plan would create, the likeliest first. */
export type Finder = (wanted: Wanted, account: AccountState) => Promise<Candidate[]>;

/** The results of a Describe call of EC2, whose ids are in this field. */
export function candidatesOf<Item extends { Tags?: Tag[] }>(items: Item[], idField: keyof Item): Candidate[] {
  return items.map((item) => ({ id: String(item[idField]), tags: tagsOf(item.Tags) }));
}

/** Whether the provider made this name from the prefix: it adds a time and a counter. */
export function isNamedFrom(prefix: string, name = ""): boolean {
  return name.startsWith(prefix) && /^\d{18}[\da-f]{8}$/.test(name.slice(prefix.length));
}
