import * as z from "zod";
import { keyArn, patternSchema, region, roleArn } from "./fields";

const cloudName = patternSchema(/^[\w-]{1,90}$/, "a name of up to 90 letters, digits, - and _");

const localBackend = z.strictObject({
  backend: z.literal("local").describe("Keeps the state in files under `.ekstack/state/`, next to the config file."),
});

const s3Backend = z.strictObject({
  backend: z.literal("s3").describe("Keeps the state in an S3 bucket, with S3's native state locking."),
  bucket: patternSchema(/^[a-z\d][a-z\d.-]{1,61}[a-z\d]$/, "the name of an S3 bucket").describe(
    "The name of an existing bucket.",
  ),
  prefix: patternSchema(/^[\w.-]+(\/[\w.-]+)*\/?$/, "a key prefix such as eks/prod")
    .optional()
    .describe("The key prefix (folder) of the state files in the bucket."),
  region: region.optional().describe("The bucket's region, when it is not the cluster's."),
  kmsKeyArn: keyArn.optional().describe("The KMS key that encrypts the state."),
  roleArn: roleArn
    .optional()
    .describe(
      "An IAM role to assume for access to the bucket. The top-level `assumeRole` does not apply to the bucket.",
    ),
});

const cloudBackend = z.strictObject({
  backend: z
    .literal("cloud")
    .describe("Keeps the state in Terraform Cloud or Terraform Enterprise, with one workspace for each stack."),
  organization: cloudName.describe("The name of the Terraform Cloud organization."),
  hostname: patternSchema(/^[a-z\d.-]+(:\d+)?$/i, "a host name without https://, such as tfe.example.com")
    .optional()
    .describe(
      "The host name of Terraform Cloud or Enterprise. Defaults to `TF_CLOUD_HOSTNAME`, or else `app.terraform.io`.",
    ),
  project: patternSchema(/^[\w -]{3,40}$/, "a name of 3 to 40 letters, digits, spaces, - and _")
    .optional()
    .describe("The Terraform Cloud project that holds both workspaces."),
  workspaces: z
    .strictObject({
      cluster: cloudName
        .optional()
        .describe("The workspace of the `cluster` stack. Defaults to `<name>-<region>-cluster`."),
      kube: cloudName.optional().describe("The workspace of the `kube` stack. Defaults to `<name>-<region>-kube`."),
    })
    .refine(
      ({ cluster, kube }) => !cluster || cluster.toLowerCase() !== kube?.toLowerCase(),
      "two different names: in one workspace, each stack would destroy the other's resources",
    )
    .prefault({}),
  outputs: z
    .enum(["terraform_remote_state", "tfe_outputs"])
    .default("terraform_remote_state")
    .describe(
      "The data source with which the `kube` stack reads the outputs of the `cluster` stack. `tfe_outputs` does not need remote state sharing, but needs a `TFE_TOKEN`.",
    ),
  terraformVersion: patternSchema(/^1\.[1-9]\d+\.\d+$/, "an exact Terraform version, 1.10.0 or later")
    .default("1.15.5")
    .describe("The Terraform version that `ekstack cloud setup` sets on the workspaces."),
  runTrigger: z
    .boolean()
    .default(false)
    .describe("Queues a run of the `kube` workspace after each apply of the `cluster` workspace."),
  planRole: roleArn
    .optional()
    .describe("The IAM role that Terraform Cloud runs use to plan. It gets a read-only access entry."),
  applyRole: roleArn
    .optional()
    .describe("The IAM role that Terraform Cloud runs use to apply. It gets a cluster admin access entry."),
});

export const state = z.discriminatedUnion("backend", [localBackend, s3Backend, cloudBackend]);

export type CloudBackendSettings = z.output<typeof cloudBackend>;
