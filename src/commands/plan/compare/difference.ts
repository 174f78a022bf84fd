import type { ReleaseRevision } from "../../../clients/helm-releases";
import type { ApplyOptions } from "../../../clients/kubernetes/kubernetes";
import type { KubeObject } from "../../../clients/terraform/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";

/** Something in the cluster that differs from what the last deploy applied. */
export interface ClusterDifference {
  /** The change from the live value to the deployed one, under the address that it has in a plan. */
  change: ResourceChange;
  /** The Helm release that the object belongs to, as a no-op change. */
  release?: ResourceChange;
  repair:
    | { type: "object"; object: KubeObject; options: ApplyOptions }
    | { type: "release"; name: string; namespace: string; to?: ReleaseRevision }
    | { type: "deletion"; path: string }
    | { type: "secret" };
}

export interface ClusterComparison {
  differences: ClusterDifference[];
  /** Manifest objects in which only a controller has changed a field. They are shown only if Terraform updates them. */
  controllerEdits: ClusterDifference[];
  /** The addresses of the Helm releases that are both in the state and deployed in the cluster. */
  releases: string[];
  /** Why the cluster could not be queried. */
  warnings: string[];
}
