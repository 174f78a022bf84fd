export const DEFAULT_CLOUD_HOSTNAME = "app.terraform.io";

/** Where a stack's state is stored: a Terraform backend and its settings. */
export interface StateLocation {
  backend: "local" | "s3" | "cloud";
  settings: Record<string, unknown>;
}

/** The part of a `terraform` block that chooses the backend. */
export function backendBlock({ backend, settings }: StateLocation): object {
  return backend === "cloud" ? { cloud: settings } : { backend: { [backend]: settings } };
}
