import type { V1IngressClass } from "@kubernetes/client-node";
import type { ClusterView } from "../../cluster-view";
import { isAutoModeOn } from "../auto-mode/context";
import type { KubeApi } from "../control/api";
import { type WatchCache, startWatchCache } from "../control/cache";
import type { ReconcileLoop } from "../control/loop";
import { ManagedLoadBalancer, type DesiredLoadBalancer } from "./balancer";
import {
  type ExposedObject,
  type Ingress,
  desiredForIngress,
  type IngressClassParams,
  type Service,
  desiredForService,
} from "./desired";

const NETWORKING_API_PATH = "/apis/networking.k8s.io/v1";

/** A Service or an Ingress, and the load balancer that it should have now. */
interface LoadBalancerOwner {
  object: ExposedObject;
  path: string;
  finalizer: string;
  desired?: DesiredLoadBalancer;
}

const loadBalancerKeyOf = ({ kind, stack, isPublic }: DesiredLoadBalancer): string => `${kind} ${stack} ${isPublic}`;

/** Creates load balancers for Services and Ingresses. Any that exist when the cluster is deleted are left behind. */
export class LoadBalancerController {
  private readonly balancers = new Map<string, ManagedLoadBalancer>();

  private constructor(
    private readonly clusterView: ClusterView,
    private readonly api: KubeApi,
    readonly caches: [
      WatchCache<Service>,
      WatchCache<Ingress>,
      WatchCache<V1IngressClass>,
      WatchCache<IngressClassParams>,
    ],
  ) {}

  static async start(clusterView: ClusterView, api: KubeApi): Promise<LoadBalancerController> {
    const watch = <T>(path: string): Promise<WatchCache<T>> => startWatchCache(api, path, clusterView.log);
    return new LoadBalancerController(clusterView, api, [
      await watch("/api/v1/services"),
      await watch(`${NETWORKING_API_PATH}/ingresses`),
      await watch(`${NETWORKING_API_PATH}/ingressclasses`),
      await watch("/apis/eks.amazonaws.com/v1/ingressclassparams"),
    ]);
  }

  async reconcile(loop: ReconcileLoop): Promise<void> {
    const owners = this.listOwners();
    const desiredKeys = new Set(owners.flatMap(({ desired }) => (desired ? loadBalancerKeyOf(desired) : [])));
    // A failure here ends the pass, so that no object loses its finalizer while its load balancer still exists.
    for (const [key, balancer] of this.balancers) {
      if (desiredKeys.has(key)) continue;
      await balancer.delete();
      this.balancers.delete(key);
    }
    await loop.processEach(owners, (owner) =>
      owner.desired ? this.ensureLoadBalancer(owner, owner.desired) : this.removeFinalizer(owner),
    );
  }

  private listOwners(): LoadBalancerOwner[] {
    const [services, ingresses, classes, params] = this.caches;
    const autoModeEnabled = isAutoModeOn(this.clusterView);
    const buildOwner = (
      object: ExposedObject,
      apiPath: string,
      plural: string,
      kind: DesiredLoadBalancer["kind"],
      desired?: DesiredLoadBalancer,
    ): LoadBalancerOwner => ({
      object,
      path: `${apiPath}/namespaces/${object.metadata.namespace}/${plural}/${object.metadata.name}`,
      finalizer: `${kind}.eks.amazonaws.com/resources`,
      desired: autoModeEnabled && !object.metadata.deletionTimestamp ? desired : undefined,
    });
    return [
      ...services.list().map((each) => buildOwner(each, "/api/v1", "services", "service", desiredForService(each))),
      ...ingresses
        .list()
        .map((each) =>
          buildOwner(
            each,
            NETWORKING_API_PATH,
            "ingresses",
            "ingress",
            desiredForIngress(each, classes.list(), params.list()),
          ),
        ),
    ];
  }

  private async ensureLoadBalancer(
    { object, path, finalizer }: LoadBalancerOwner,
    desired: DesiredLoadBalancer,
  ): Promise<void> {
    const { finalizers = [], resourceVersion } = object.metadata;
    if (!finalizers.includes(finalizer)) {
      await this.api.patch(path, { metadata: { resourceVersion, finalizers: [...finalizers, finalizer] } });
    }
    const balancer = this.balancers.get(loadBalancerKeyOf(desired)) ?? new ManagedLoadBalancer(this.clusterView);
    this.balancers.set(loadBalancerKeyOf(desired), balancer);
    await balancer.create(desired);
    const { hostname } = balancer;
    if (object.status?.loadBalancer?.ingress?.[0]?.hostname === hostname) return;
    await this.api.patch(`${path}/status`, { status: { loadBalancer: { ingress: [{ hostname }] } } });
  }

  private async removeFinalizer({ object, path, finalizer }: LoadBalancerOwner): Promise<void> {
    const { finalizers = [], resourceVersion, deletionTimestamp } = object.metadata;
    if (!finalizers.includes(finalizer)) return;
    const metadata = { resourceVersion, finalizers: finalizers.filter((each) => each !== finalizer) };
    await this.api.patch(path, { metadata });
    if (!deletionTimestamp) await this.api.patch(`${path}/status`, { status: { loadBalancer: { ingress: null } } });
  }
}
