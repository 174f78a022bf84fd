// Types and helpers for finders, which search the AWS account for a resource that a plan would create.
import type { Tag } from "@aws-sdk/client-ec2";
import type { Cluster } from "@aws-sdk/client-eks";
import { type Aws, type Tags, tagsOf } from "../../../clients/aws/aws";
import type { DescribedNodeGroup } from "../../../clients/aws/node-groups";
import type { KeyPath } from "../../../data/values";
import { GENERATED_NAME_SUFFIX } from "../../../eks/names";

/** The facts about the AWS account that are read once and shared by all finders. */
export interface AccountSnapshot {
  aws: Aws;
  cluster?: Cluster;
  /** The node groups that any ekstack config has created on the cluster, oldest first. */
  groups: DescribedNodeGroup[];
}

/** The ID of an existing resource, with any other attributes that its provider needs to read it. */
export type FoundResource = { id: string } & Record<string, unknown>;

/** The planned attributes of a resource that a plan would create. */
export interface PlannedAttributes {
  /**
   * Returns an attribute as a string, or "" if it is not set. Throws `AttributeNotYetKnown` if the attribute depends on a
   * resource that has not been found yet.
   */
  text(...path: KeyPath): string;
  values: Record<string, unknown>;
}

export class AttributeNotYetKnown extends Error {}

/**
 * An existing resource that may be the planned one. Its tags are required, because they may show that it belongs to
 * another cluster.
 */
export interface CandidateResource {
  id: string;
  tags: Tags;
  /** The other attributes that the provider needs to read it. */
  attributes?: Record<string, unknown>;
}

/** Returns the resources in the account that may be the one that a plan would create, the most likely first. */
export type ResourceFinder = (planned: PlannedAttributes, account: AccountSnapshot) => Promise<CandidateResource[]>;

/** Turns the results of an EC2 Describe call into candidates. `idField` is the field that holds their IDs. */
export function candidatesOf<Item extends { Tags?: Tag[] }>(items: Item[], idField: keyof Item): CandidateResource[] {
  return items.map((item) => ({ id: String(item[idField]), tags: tagsOf(item.Tags) }));
}

/** Whether the AWS provider generated this name from the prefix. */
export function isGeneratedFromPrefix(prefix: string, name = ""): boolean {
  return name.startsWith(prefix) && new RegExp(`^${GENERATED_NAME_SUFFIX}`).test(name.slice(prefix.length));
}
