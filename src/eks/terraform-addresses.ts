// Names in the stacks' Terraform that the commands also need. They are stored in users' state, so they must not change.
// A "record" is a `terraform_data` resource in which a stack keeps a value or attaches a check.

/**
 * The names of the records that protect things with `prevent_destroy`. Terraform's error shows little more than the
 * resource's name, so the name tells the user what to do.
 */
export const PROTECTION_RECORDS = {
  objects: "protected_until_listed_under_allowLoss",
  pools: "protected_pool_until_listed_under_allowLoss",
  charts: "protected_chart_until_listed_under_allowLoss",
  profiles: "protected_profile_until_listed_under_allowLoss",
  resources: "protected_resource_until_listed_under_allowLoss",
} as const;

/** The outputs in which a stack stores, for its next plan, what it protects and what its charts contain. */
export const PROTECTED_OUTPUT = "ekstack_protected";
export const CHARTS_OUTPUT = "ekstack_charts";

/** The local that lists the addresses of a stack's protected resources and modules. */
export const PROTECTED_RESOURCES_LOCAL = "protected_resources";

/** The records that wait for a NodeClass to become Ready. */
export const NODE_CLASS_WAIT_RECORDS = ["nodeclass_first", "nodeclass_second", "nodeclass_ready"] as const;

/** The records that wait for an IAM change, and for new access entries, to propagate. */
export const PROPAGATION_WAIT_RECORDS = ["role_propagated", "access_propagated"] as const;

/** The stacks' `terraform_data` resources. Replacing or deleting such a record touches nothing that runs. */
const RECORD_NAMES = [
  ...(["guard", "adoption", "existing_cluster", "creator", "former_creator", "zones", "nat_zone"] as const),
  ...(["node_groups", "drain", "drain_confirmed", "drained", "upgrade_checked"] as const),
  ...(["account", "admins"] as const),
  ...NODE_CLASS_WAIT_RECORDS,
  ...PROPAGATION_WAIT_RECORDS,
  ...(["object_edited", "object_found", "losses_recorded", "loss_check", "allowed_loss"] as const),
  ...(["preconditions", "check_unrecorded_objects", "fargate_subnets"] as const),
  // These exist only in state of format 2, from an earlier release. The next deploy removes them.
  ...(["check_admins", "check_empty_state", "check_immutable_fields"] as const),
  ...(["check_fargate_profiles", "check_pod_subnets", "objects_recorded"] as const),
  ...Object.values(PROTECTION_RECORDS),
] as const;

/**
 * The kinds of record that exist once for each node group, add-on or chart, named `KIND_NAME`. A kind must be listed
 * before any kind that is a prefix of it.
 */
const RECORD_KINDS = [
  ...(["image", "template_version", "addon_version", "addon_missing_values", "addon_missing"] as const),
  ...(["chart_copy", "chart_revision", "chart_upgraded"] as const),
] as const;

export type RecordKind = (typeof RECORD_KINDS)[number];
export type RecordName = (typeof RECORD_NAMES)[number] | `${RecordKind}_${string}`;

export function recordAddress(name: RecordName): string {
  return `terraform_data.${name}`;
}

/** Splits a record's name into its kind and owner: `image_web` has the kind `image` and belongs to `web`. */
export function recordKindOf(name: string): { kind: RecordKind; owner: string } | undefined {
  const kind = RECORD_KINDS.find((each) => name.startsWith(`${each}_`));
  return kind && { kind, owner: name.slice(kind.length + 1) };
}

/** Whether the resource at this address is only bookkeeping, with no object of its own in AWS or the cluster. */
export function isBookkeepingResource(address: string): boolean {
  const [type, name = ""] = address.split(/[.[]/);
  if (type === OBJECT_RESOURCE_TYPE)
    return [DELETION_SUFFIX, IF_ABSENT_SUFFIX, KEEP_SUFFIX].some((suffix) => name.endsWith(suffix));
  return type === "terraform_data" && (RECORD_NAMES.some((each) => each === name) || recordKindOf(name) !== undefined);
}

export const TERRAFORM_ADDRESS = {
  cluster: "aws_eks_cluster.this",
  existingCluster: "data.aws_eks_cluster.existing",
  vpc: "aws_vpc.this",
  privateSubnets: "aws_subnet.private",
  logGroup: "aws_cloudwatch_log_group.cluster",
  secretsKey: "aws_kms_key.secrets",
  /** This record is created last, so a stack that has it was deployed completely. */
  guard: recordAddress("guard"),
  /** The first deploy of `cluster` creates this record. Its id distinguishes this state from any other. */
  origin: recordAddress("node_groups"),
  /** Holds the AWS account of the first deploy, as `input.id`. */
  account: recordAddress("account"),
} as const;

/** All node groups of one type are instances of a single Terraform resource, which has this name. */
export const NODE_GROUP_RESOURCE_NAME = "group";
export const NODE_GROUP_RESOURCE_TYPES = {
  managed: "aws_eks_node_group",
  selfManaged: "aws_autoscaling_group",
} as const;

/** All Fargate profiles are instances of a single Terraform resource, which has this type and name. */
export const FARGATE_PROFILE_RESOURCE_TYPE = "aws_eks_fargate_profile";
export const FARGATE_PROFILE_RESOURCE_NAME = "profile";

/** The Terraform resource type that applies a Kubernetes object, and the type used for that in state of format 1. */
export const OBJECT_RESOURCE_TYPE = "kubectl_manifest";
export const FORMAT_1_OBJECT_RESOURCE_TYPE = "kubernetes_manifest";

/** The name prefix of the Terraform local that holds an object as written in its manifest. */
export const OBJECT_LOCAL_PREFIX = "manifest_";

/** The name suffix of the resource that deletes a custom object. */
export const DELETION_SUFFIX = "__deletion";

/** The name suffix of the resource that creates the namespace of a chart or a Secret, and never deletes it. */
export const IF_ABSENT_SUFFIX = "__if_absent";

/** The name suffix of the resource that tells Helm to keep the objects that are removed from a chart. */
export const KEEP_SUFFIX = "__keep";

/** The name suffix of the resource that applies the CRDs in a chart's `crds/`. */
export const CRDS_SUFFIX = "__crds";

export const CHART_RESOURCE_TYPE = "helm_release";
export const CHART_PREFIX = "chart_";
export const SECRET_RESOURCE_TYPE = "kubernetes_secret_v1";
export const SECRET_PREFIX = "secret_";
/** The name of the data source that depends on every secret value, and on nothing of the cluster. */
export const SECRET_VERSIONS_DATA_SOURCE = "secret_versions";

/**
 * An annotation with a hash of which fields of an immutable template the manifest sets. Without it, a field that was
 * removed from the manifest would look like a default that the API server added.
 */
export const TEMPLATE_FIELDS_ANNOTATION = "ekstack/template-fields";

/**
 * The prefix of an annotation key that ends in a hash of the manifest. The hash is in the key because the provider
 * records a failed update as done, and afterwards detects only a key that is missing from the live object, not a value
 * that differs.
 */
export const APPLIED_HASH_ANNOTATION_PREFIX = "ekstack/applied-";

/** The server-side apply field manager of the fields that manifests set. */
export const FIELD_MANAGER = "Terraform";

/** The server-side apply field manager of the CRDs in a chart's `crds/`. */
export const CRDS_FIELD_MANAGER = "ekstack-crds";

/** A variable of stack `cluster`: the user has agreed to a second cluster. */
export const SECOND_CLUSTER_VARIABLE = "second_cluster";

/**
 * A variable of stack `cluster` when it has no drain step. It moves the refusal of undrained nodes from the plan to the
 * apply, so that the caller can drain them when the apply stops.
 */
export const WILL_DRAIN_VARIABLE = "will_drain";

/** A variable of stack `cluster` when it has no upgrade check step: the caller has already run that check. */
export const UPGRADE_CHECKED_VARIABLE = "upgrade_checked";

/** A variable of stack `cluster` that skips the guard of running nodes, for a plan that will not be applied. */
export const SKIP_NODE_GUARD_VARIABLE = "skip_node_guard";

/** The name of the data source that reads the subnets of the zones that a plan removes. */
export const REMOVED_SUBNETS_DATA_SOURCE = "removed";

/** A zone as `allowLoss` names it. */
export function zoneLossName(zone: string): string {
  return `zone/${zone}`;
}

/** What each stack writes under `ekstack` in its metadata, to identify itself. */
export interface StackMetadata {
  stack: "cluster" | "kube";
  /** The id of the `cluster` stack that this stack belongs with. */
  clusterStack: string;
}
