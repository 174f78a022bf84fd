import { Aws, type Target } from "../../../clients/aws/aws";
import { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import type { Stored } from "../../../clients/kubernetes/objects";

/** Every PersistentVolumeClaim of the cluster. A plan that needs them and cannot read them fails. */
export async function claimsOf(target: Target): Promise<Stored[]> {
  const kube = await Kubernetes.connect(await Aws.connect(target));
  return kube.list<Stored>("/api/v1/persistentvolumeclaims");
}
