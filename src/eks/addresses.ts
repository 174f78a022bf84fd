// Names in the stacks' Terraform that commands have to know. They are in users' state.

/** The records of what is protected. Terraform's own refusal says little but the name, so the name says what to do. */
export const LOSS_RECORDS = {
  objects: "protected_until_listed_under_allowLoss",
  pools: "protected_pool_until_listed_under_allowLoss",
  charts: "protected_chart_until_listed_under_allowLoss",
  profiles: "protected_profile_until_listed_under_allowLoss",
  resources: "protected_resource_until_listed_under_allowLoss",
} as const;

/** The outputs in which a stack tells its next plan what it protects, and what its charts hold. */
export const PROTECTED_OUTPUT = "ekstack_protected";
export const CHARTS_OUTPUT = "ekstack_charts";

/** The local that lists the addresses of a stack's protected resources and modules. */
export const PROTECTED_RESOURCES_LOCAL = "protected_resources";

/** The waits for a NodeClass to become Ready. */
export const CLASS_PAUSES = ["nodeclass_first", "nodeclass_second", "nodeclass_ready"] as const;

/** The waits for a change in IAM, and for new access entries, to hold everywhere. */
export const PROPAGATION_PAUSES = ["role_propagated", "access_propagated"] as const;

/** The stacks' `terraform_data` resources. Replacing or deleting such a record touches nothing that runs. */
const RECORDS = [
  ...(["guard", "adoption", "existing_cluster", "creator", "former_creator", "zones", "nat_zone"] as const),
  ...(["node_groups", "drain", "drain_confirmed", "drained", "upgrade_checked"] as const),
  ...(["account", "admins"] as const),
  ...CLASS_PAUSES,
  ...PROPAGATION_PAUSES,
  ...(["object_edited", "object_found", "losses_recorded", "loss_check", "allowed_loss"] as const),
  ...(["preconditions", "check_unrecorded_objects", "fargate_subnets"] as const),
  // State of format 2 has these, and its next deploy drops them.
  ...(["check_admins", "check_empty_state", "check_immutable_fields"] as const),
  ...(["check_fargate_profiles", "check_pod_subnets", "objects_recorded"] as const),
  ...Object.values(LOSS_RECORDS),
] as const;

/** Records of which each group, add-on or chart has its own, named `KIND_NAME`. The longer of two alike comes first. */
const RECORD_KINDS = [
  ...(["image", "template_version", "addon_version", "addon_missing_values", "addon_missing"] as const),
  ...(["chart_copy", "chart_revision", "chart_upgraded"] as const),
] as const;

export type RecordKind = (typeof RECORD_KINDS)[number];
export type RecordName = (typeof RECORDS)[number] | `${RecordKind}_${string}`;

export function recordAddress(name: RecordName): string {
  return `terraform_data.${name}`;
}

/** `image_web` is the record of kind `image` that belongs to `web`. */
export function recordKindOf(name: string): { kind: RecordKind; owner: string } | undefined {
  const kind = RECORD_KINDS.find((each) => name.startsWith(`${each}_`));
  return kind && { kind, owner: name.slice(kind.length + 1) };
}

/** Whether the resource at this address stands for nothing of its own in AWS or the cluster. */
export function isOurRecord(address: string): boolean {
  const [type, name = ""] = address.split(/[.[]/);
  if (type === OBJECT_TYPE) return [DELETION_SUFFIX, IF_ABSENT_SUFFIX, KEEP_SUFFIX].some((end) => name.endsWith(end));
  return type === "terraform_data" && (RECORDS.some((each) => each === name) || recordKindOf(name) !== undefined);
}

export const ADDRESS = {
  cluster: "aws_eks_cluster.this",
  existingCluster: "data.aws_eks_cluster.existing",
  vpc: "aws_vpc.this",
  privateSubnets: "aws_subnet.private",
  logGroup: "aws_cloudwatch_log_group.cluster",
  secretsKey: "aws_kms_key.secrets",
  /** Made last, so a stack that has it was deployed whole. */
  guard: recordAddress("guard"),
  /** Made by the first deploy of `cluster`. Its id tells this state from any other. */
  origin: recordAddress("node_groups"),
  /** Holds the AWS account of the first deploy, as `input.id`. */
  account: recordAddress("account"),
} as const;

/** All groups of a type are instances of one resource, which has this name. */
export const GROUP_RESOURCE = "group";
export const GROUP_TYPES = { managed: "aws_eks_node_group", selfManaged: "aws_autoscaling_group" } as const;

/** Likewise all Fargate profiles. */
export const [PROFILE_TYPE, PROFILE_RESOURCE] = ["aws_eks_fargate_profile", "profile"];

/** The type of the resource that applies a Kubernetes object, and that which state of format 1 has. */
export const OBJECT_TYPE = "kubectl_manifest";
export const FORMAT_1_OBJECT_TYPE = "kubernetes_manifest";

/** Starts the name of the local that holds an object as its file has it. */
export const OBJECT_LOCAL_PREFIX = "manifest_";

/** Ends the name of the resource that deletes a custom object. */
export const DELETION_SUFFIX = "__deletion";

/** Ends the name of the resource that makes the namespace of a chart or a Secret, and never deletes it. */
export const IF_ABSENT_SUFFIX = "__if_absent";

/** Ends the name of the resource that tells Helm to keep the objects which leave a chart. */
export const KEEP_SUFFIX = "__keep";

/** Ends the name of the resource that applies the CRDs in a chart's `crds/`. */
export const CRDS_SUFFIX = "__crds";

export const [CHART_TYPE, CHART_PREFIX] = ["helm_release", "chart_"];
export const [SECRET_TYPE, SECRET_PREFIX] = ["kubernetes_secret_v1", "secret_"];
/** The name of the data source that depends on every secret value, and on nothing of the cluster. */
export const SECRET_VERSIONS = "secret_versions";

/** A hash of which fields of a template were written. One that is gone from the file looks like a default otherwise. */
export const TEMPLATE_ANNOTATION = "ekstack/template-fields";

/**
 * Starts the key of an annotation that ends in a hash of the manifest. The provider records a failed update as done, and
 * then notices only a key that the cluster lacks, not a value that differs.
 */
export const APPLIED_ANNOTATION = "ekstack/applied-";

/** The manager of the fields that manifests set, as Kubernetes records it. */
export const FIELD_MANAGER = "Terraform";

/** The manager of the fields of the CRDs in a chart's `crds/`. */
export const CRDS_FIELD_MANAGER = "ekstack-crds";

/** A variable of stack `cluster`: the user has agreed to a second cluster. */
export const SECOND_CLUSTER = "second_cluster";

/** A variable of stack `cluster`, where it has no drain step: whoever applies the plan will drain when it stops. */
export const WILL_DRAIN = "will_drain";

/** The same for the check of an upgrade: whoever applies the plan has made it. */
export const UPGRADE_CHECKED = "upgrade_checked";

/** A variable of stack `cluster`, for a plan that is not applied: the guard of running nodes lets it pass. */
export const SKIP_NODE_GUARD = "skip_node_guard";

/** The name of the data source that reads the subnets of the zones that a plan removes. */
export const REMOVED_SUBNETS = "removed";

/** A zone as `allowLoss` names it. */
export function zoneLossName(zone: string): string {
  return `zone/${zone}`;
}

/** What each of our stacks says of itself, under `ekstack` in its metadata. */
export interface StackMetadata {
  stack: "cluster" | "kube";
  /** The id of the `cluster` stack of its pair. */
  clusterStack: string;
}
