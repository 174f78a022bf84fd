import { valueAt } from "../data/values";
import { ADDRESS } from "../eks/addresses";

export interface StateInstance {
  index_key?: string | number;
  status?: "tainted";
  /** Set on one that a deploy has replaced, and not yet deleted. */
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
  /** The resources that the stack has made: no data sources, and none without an instance. */
  made: StateResource[];
}

/** An empty text is the state of a stack that was never deployed. */
export function parseState(text: string): StateFile {
  const { outputs = {}, resources = [] } = JSON.parse(text.trim() || "{}") as Partial<StateFile>;
  const made = resources.filter(({ mode, instances }) => mode === "managed" && instances.length > 0);
  return { outputs, resources, made };
}

/**
 * The AWS accounts that a state may belong to: that of its record, or else of its cluster, or else of any ARN in it.
 * A resource of the user's own may be in another account than the cluster.
 */
export function accountsOf({ made }: StateFile): string[] {
  const attributesAt = (address: string): unknown =>
    made.find(({ module, type, name }) => !module && `${type}.${name}` === address)?.instances[0]?.attributes;
  const recorded = valueAt(attributesAt(ADDRESS.account), ["input", "value", "id"]);
  if (typeof recorded === "string") return [recorded];
  const clusterArn = valueAt(attributesAt(ADDRESS.cluster), ["arn"]);
  const arns = clusterArn
    ? [clusterArn]
    : made.flatMap(({ instances }) => instances).flatMap(({ attributes }) => [attributes?.id, attributes?.arn]);
  return [...new Set(arns.flatMap((arn) => /^arn:[^:]*:[^:]*:[^:]*:(\d{12}):/.exec(String(arn))?.[1] ?? []))];
}
