/** The version of Terraform's AWS provider that the stacks require. */
export const AWS_PROVIDER_VERSION = "6.46.0";
