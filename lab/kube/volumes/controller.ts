import { CreateVolumeCommand, DeleteVolumeCommand, type VolumeType } from "@aws-sdk/client-ec2";
import type { V1PersistentVolume, V1PersistentVolumeClaim, V1StorageClass } from "@kubernetes/client-node";
import { NODE_LABEL } from "../../../src/eks/kubernetes/labels";
import { undefinedIfAbsent } from "../../aws/not-found";
import type { ClusterView } from "../../cluster-view";
import { isAutoModeOn } from "../auto-mode/context";
import { ignoreStatuses, type KubeApi } from "../control/api";
import { type WatchCache, startWatchCache } from "../control/cache";
import type { ReconcileLoop } from "../control/loop";
import { type Node, NODES_PATH } from "../control/objects";
import { parseQuantities } from "../launch/resources";
import { parseTag } from "../tags";

const AUTO_MODE_EBS_DRIVER = "ebs.csi.eks.amazonaws.com";
const VOLUMES_PATH = "/api/v1/persistentvolumes";
const PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";

/** Creates an EBS volume for each claim that uses Auto Mode's driver. Volumes outlive the cluster, as on AWS. */
export class VolumeController {
  /** EBS volume ids by PersistentVolume name, so that a stale cache cannot cause a second volume to be created. */
  private readonly volumeIds = new Map<string, string | undefined>();

  private constructor(
    private readonly clusterView: ClusterView,
    private readonly api: KubeApi,
    readonly caches: [WatchCache<V1PersistentVolumeClaim>, WatchCache<V1PersistentVolume>, WatchCache<V1StorageClass>],
  ) {}

  static async start(clusterView: ClusterView, api: KubeApi): Promise<VolumeController> {
    const watch = <T>(path: string): Promise<WatchCache<T>> => startWatchCache(api, path, clusterView.log);
    return new VolumeController(clusterView, api, [
      await watch("/api/v1/persistentvolumeclaims"),
      await watch(VOLUMES_PATH),
      await watch("/apis/storage.k8s.io/v1/storageclasses"),
    ]);
  }

  async reconcile(loop: ReconcileLoop): Promise<void> {
    if (!isAutoModeOn(this.clusterView)) return;
    const [claims, volumes, classes] = this.caches;
    const unboundClaims = claims
      .list()
      .filter(({ metadata, spec }) => !spec?.volumeName && !metadata?.deletionTimestamp);
    await loop.processEach(unboundClaims, async (claim) => {
      const storageClass = classes.list().find(({ metadata }) => metadata?.name === claim.spec?.storageClassName);
      if (storageClass?.provisioner === AUTO_MODE_EBS_DRIVER) await this.provision(claim, storageClass);
    });
    const releasedVolumes = volumes
      .list()
      .filter(({ metadata }) => metadata?.annotations?.[PROVISIONED_BY] === AUTO_MODE_EBS_DRIVER)
      .filter(({ spec, status }) => status?.phase === "Released" && spec?.persistentVolumeReclaimPolicy === "Delete");
    await loop.processEach(releasedVolumes, (volume) => this.reclaim(volume));
  }

  /**
   * Returns the zone of the node that the scheduler chose. Returns undefined while the scheduler has yet to choose, or
   * if it chose a node that is not an Auto Mode node.
   */
  private async zoneFor(claim: V1PersistentVolumeClaim, storageClass: V1StorageClass): Promise<string | undefined> {
    const selectedNodeName = claim.metadata?.annotations?.["volume.kubernetes.io/selected-node"];
    if (!selectedNodeName && storageClass.volumeBindingMode === "WaitForFirstConsumer") return undefined;
    const nodes = (await this.api.list<Node>(NODES_PATH)).map(({ metadata }) => metadata);
    const node = nodes.find(
      ({ name, labels }) => name === (selectedNodeName ?? name) && labels?.[NODE_LABEL.computeType] === "auto",
    );
    return node?.labels?.[NODE_LABEL.zone];
  }

  private async provision(claim: V1PersistentVolumeClaim, storageClass: V1StorageClass): Promise<void> {
    const zone = await this.zoneFor(claim, storageClass);
    if (!zone) return;
    const { namespace, name: claimName, uid } = claim.metadata ?? {};
    const { type = "gp3", encrypted } = storageClass.parameters ?? {};
    const name = `pvc-${uid}`;
    const Size = Math.ceil((parseQuantities(claim.spec?.resources?.requests).storage ?? 1) / 2 ** 30);
    const Tags = [
      { Key: "eks:eks-cluster-name", Value: this.clusterView.describe().name },
      { Key: "kubernetes.io/created-for/pv/name", Value: name },
      { Key: "kubernetes.io/created-for/pvc/name", Value: claimName },
      { Key: "kubernetes.io/created-for/pvc/namespace", Value: namespace },
      ...Object.entries(storageClass.parameters ?? {}).flatMap(([key, pair]) =>
        key.startsWith("tagSpecification_") ? parseTag(pair) : [],
      ),
    ];
    const createCommand = new CreateVolumeCommand({
      AvailabilityZone: zone,
      Size,
      VolumeType: type as VolumeType,
      Encrypted: encrypted === "true",
      TagSpecifications: [{ ResourceType: "volume", Tags }],
    });
    if (!this.volumeIds.has(name))
      this.volumeIds.set(name, (await this.clusterView.account.ec2.send(createCommand)).VolumeId);

    const zoneSelectorTerm = { matchExpressions: [{ key: NODE_LABEL.zone, operator: "In", values: [zone] }] };
    const spec = {
      capacity: { storage: `${Size}Gi` },
      accessModes: claim.spec?.accessModes,
      volumeMode: claim.spec?.volumeMode,
      storageClassName: storageClass.metadata?.name,
      persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
      claimRef: { apiVersion: "v1", kind: "PersistentVolumeClaim", namespace, name: claimName, uid },
      csi: { driver: AUTO_MODE_EBS_DRIVER, volumeHandle: this.volumeIds.get(name) },
      nodeAffinity: { required: { nodeSelectorTerms: [zoneSelectorTerm] } },
    };
    const metadata = { name, annotations: { [PROVISIONED_BY]: AUTO_MODE_EBS_DRIVER } };
    await this.api
      .create(VOLUMES_PATH, { apiVersion: "v1", kind: "PersistentVolume", metadata, spec })
      .catch(ignoreStatuses(409));
  }

  private async reclaim({ metadata, spec }: V1PersistentVolume): Promise<void> {
    await this.clusterView.account.ec2
      .send(new DeleteVolumeCommand({ VolumeId: spec?.csi?.volumeHandle }))
      .catch(undefinedIfAbsent);
    await this.api.delete(`${VOLUMES_PATH}/${metadata?.name}`);
  }
}
