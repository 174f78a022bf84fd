import type { ClusterTarget } from "../../../clients/aws/aws";
import { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import { FIT_OBJECT_PATHS, type ApiObject } from "../../../clients/kubernetes/objects";
import { Failure } from "../../../diagnostics/failure";

/**
 * Lists every PersistentVolumeClaim of the cluster. The user who starts a Terraform Cloud run may have no access to the
 * cluster, and gets a warning.
 */
export async function listVolumeClaims(
  target: ClusterTarget,
  isTerraformCloud: boolean,
): Promise<{ claims: ApiObject[]; warnings: string[] }> {
  try {
    const kube = await Kubernetes.connectTo(target);
    return { claims: await kube.list<ApiObject>(FIT_OBJECT_PATHS.PersistentVolumeClaim), warnings: [] };
  } catch (error) {
    if (!(error instanceof Failure) || !isTerraformCloud) throw error;
    return {
      claims: [],
      warnings: [`Whether this plan also deletes PersistentVolumeClaims could not be checked. ${error.message}`],
    };
  }
}
