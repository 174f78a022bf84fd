import { valueAt } from "../data/values";
import { TERRAFORM_ADDRESS } from "../eks/terraform-addresses";

export interface StateInstance {
  index_key?: string | number;
  status?: "tainted";
  /** Set on an instance that a deploy has replaced but not yet deleted. */
  deposed?: string;
  schema_version?: number;
  attributes?: Record<string, unknown>;
}

export interface StateResource {
  module?: string;
  mode: "managed" | "data";
  type: string;
  name: string;
  provider: string;
  instances: StateInstance[];
}

/** The parts of a Terraform state that are read. */
export interface StateFile {
  outputs: Record<string, { value: unknown } | undefined>;
  resources: StateResource[];
  /** The resources that the stack has created. Data sources and resources without an instance are left out. */
  managedResources: StateResource[];
}

/** Parses a Terraform state. An empty string is the state of a stack that was never deployed. */
export function parseState(text: string): StateFile {
  const { outputs = {}, resources = [] } = JSON.parse(text.trim() || "{}") as Partial<StateFile>;
  const managedResources = resources.filter(({ mode, instances }) => mode === "managed" && instances.length > 0);
  return { outputs, resources, managedResources };
}

/**
 * Returns the AWS accounts that a state may belong to: the one in its `terraform_data` record `account`, or else that
 * of its cluster, or else those of all ARNs in it. The order matters because a resource that the user added may be in
 * another account than the cluster.
 */
export function accountIdsInState({ managedResources }: StateFile): string[] {
  const attributesAt = (address: string): unknown =>
    managedResources.find(({ module, type, name }) => !module && `${type}.${name}` === address)?.instances[0]
      ?.attributes;
  const recordedAccountId = valueAt(attributesAt(TERRAFORM_ADDRESS.account), ["input", "value", "id"]);
  if (typeof recordedAccountId === "string") return [recordedAccountId];
  const clusterArn = valueAt(attributesAt(TERRAFORM_ADDRESS.cluster), ["arn"]);
  const arns = clusterArn
    ? [clusterArn]
    : managedResources
        .flatMap(({ instances }) => instances)
        .flatMap(({ attributes }) => [attributes?.id, attributes?.arn]);
  return [...new Set(arns.flatMap((arn) => /^arn:[^:]*:[^:]*:[^:]*:(\d{12}):/.exec(String(arn))?.[1] ?? []))];
}
