/** The environment variable in which a deploy passes a `DrainStepInput`, as JSON, to `ekstack drain`. */
export const DRAIN_STEP_ENV = "EKSTACK_DRAIN_STEP";

export interface DrainStepInput {
  target: {
    name: string;
    region: string;
    accountId?: string;
    assumeRole?: { arn: string; sessionName?: string; externalId?: string };
  };
  /** The value of the owner tag on the node groups of this Terraform state. */
  owner: string;
  /** The groups that stay, by their names in AWS. The owner's other groups are about to be deleted. */
  groups: { name: string; shrink: ScaleDown | null; roll: RollingUpdateTarget | null }[];
  timeoutSeconds: number;
  skipReachabilityCheck?: boolean;
}

export interface ScaleDown {
  desired: number;
  /** The new maximum size. Absent if it does not change. */
  max?: number;
  /** The tags to set after the group has been scaled down. */
  tags?: Record<string, string>;
}

/** The target of a rolling update of a managed node group that is pinned to a Kubernetes version. */
export interface RollingUpdateTarget {
  version: string;
  /** Empty without a launch template. */
  templateVersion: string;
  release: string | null;
  force: boolean;
}
