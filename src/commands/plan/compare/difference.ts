import type { Revision } from "../../../clients/helm-releases";
import type { ApplyOptions } from "../../../clients/kubernetes/kubernetes";
import type { KubeObject } from "../../../clients/terraform/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";

/** Something that the cluster does not have as the last deploy left it. */
export interface Difference {
  /** From what the cluster has to what was deployed, under the address that a plan gives it. */
  change: ResourceChange;
  /** The release that holds it, as a change that does nothing. */
  release?: ResourceChange;
  repair:
    | { type: "object"; object: KubeObject; options: ApplyOptions }
    | { type: "release"; name: string; namespace: string; to?: Revision }
    | { type: "deletion"; path: string }
    | { type: "secret" };
}

export interface Comparison {
  differences: Difference[];
  /** Objects of the manifests in which only a controller has changed a field. They are shown if Terraform updates them. */
  controllerEdits: Difference[];
  /** The addresses of the releases that are in the state and run. */
  releases: string[];
  /** Why the cluster could not be asked. */
  warnings: string[];
}
