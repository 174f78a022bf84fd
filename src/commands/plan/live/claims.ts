import type { Target } from "../../../clients/aws/aws";
import { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import { PLACEMENT_KINDS, type Stored } from "../../../clients/kubernetes/objects";
import { Failure } from "../../../diagnostics/failure";

/**
 * Lists every PersistentVolumeClaim of the cluster. The user who starts a Terraform Cloud run may have no access to the
 * cluster, and gets a warning.
 */
export async function claimsOf(target: Target, isHosted: boolean): Promise<{ claims: Stored[]; warnings: string[] }> {
  try {
    const kube = await Kubernetes.connectTo(target);
    return { claims: await kube.list<Stored>(PLACEMENT_KINDS.PersistentVolumeClaim), warnings: [] };
  } catch (error) {
    if (!(error instanceof Failure) || !isHosted) throw error;
    return {
      claims: [],
      warnings: [`Whether this plan also deletes PersistentVolumeClaims could not be checked. ${error.message}`],
    };
  }
}
