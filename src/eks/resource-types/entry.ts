/** What ekstack knows about one type of Terraform resource. */
export interface ResourceTypeEntry {
  /** The title in a plan, by Terraform name. A title that depends on the config comes from the plan's descriptor. */
  titles?: Record<string, string>;
  /** The id of an existing resource, with attributes in braces. Without it, a finder has to search the account. */
  importId?: string;
  /** Whether a deploy may delete it without permission from `allowLoss`. */
  disposable: boolean;
  /** The consequence of deleting it. This text is only shown, and no guard depends on it. */
  deletionEffect?: string;
  /** The IAM actions of the AWS provider's calls, and of the calls that AWS makes on the caller's behalf. */
  read: string[];
  write: string[];
  /** The service whose service-linked role AWS creates when the type is first used in an account. */
  linkedRole?: string;
  /** Its resource type in an EKS ARN, if the deployer policy names it only when the stacks have such a resource. */
  eksArnType?: string;
}

function actionsOfService(service: string, ...common: string[]): (names: string) => string[] {
  return (names) => [...names.split(/\s+/), ...common].map((name) => `${service}:${name}`);
}

export const autoscaling = actionsOfService("autoscaling");
export const ec2 = actionsOfService("ec2");
export const ec2WithTags = actionsOfService("ec2", "CreateTags", "DeleteTags");
export const eks = actionsOfService("eks");
export const eksWithTags = actionsOfService("eks", "TagResource", "UntagResource");
export const elb = actionsOfService("elasticloadbalancing");
export const iam = actionsOfService("iam");
export const kms = actionsOfService("kms");
export const logs = actionsOfService("logs");
