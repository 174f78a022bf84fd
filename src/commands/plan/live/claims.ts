import type { Target } from "../../../clients/aws/aws";
import { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import { PLACEMENT_KINDS, type Stored } from "../../../clients/kubernetes/objects";
import { Failure } from "../../../diagnostics/failure";

/** Every PersistentVolumeClaim of the cluster. Whoever starts a hosted run may have no access, and is warned. */
export async function claimsOf(target: Target, isHosted: boolean): Promise<{ claims: Stored[]; warnings: string[] }> {
  try {
    const kube = await Kubernetes.connectTo(target);
    return { claims: await kube.list<Stored>(PLACEMENT_KINDS.PersistentVolumeClaim), warnings: [] };
  } catch (error) {
    if (!(error instanceof Failure) || !isHosted) throw error;
    return {
      claims: [],
      warnings: [`Whether claims go with the objects of this plan could not be checked. ${error.message}`],
    };
  }
}
