import type { V1IngressClass } from "@kubernetes/client-node";
import type { ClusterView } from "../../cluster-view";
import { isAutoModeOn } from "../auto-mode/context";
import type { KubeApi } from "../control/api";
import { type Cache, startCache } from "../control/cache";
import type { Loop } from "../control/loop";
import { Balancer, type DesiredLoadBalancer } from "./balancer";
import {
  type ExposedObject,
  type Ingress,
  desiredForIngress,
  type Params,
  type Service,
  desiredForService,
} from "./desired";

const NETWORKING = "/apis/networking.k8s.io/v1";

/** A Service or an Ingress, and the load balancer that it should have now. */
interface User {
  object: ExposedObject;
  path: string;
  finalizer: string;
  desired?: DesiredLoadBalancer;
}

const keyOf = ({ kind, stack, isPublic }: DesiredLoadBalancer): string => `${kind} ${stack} ${isPublic}`;

/** Creates load balancers for Services and Ingresses. Any that exist when the cluster is deleted are left behind. */
export class LoadBalancers {
  private readonly balancers = new Map<string, Balancer>();

  private constructor(
    private readonly view: ClusterView,
    private readonly api: KubeApi,
    readonly caches: [Cache<Service>, Cache<Ingress>, Cache<V1IngressClass>, Cache<Params>],
  ) {}

  static async start(view: ClusterView, api: KubeApi): Promise<LoadBalancers> {
    const watch = <T>(path: string): Promise<Cache<T>> => startCache(api, path, view.log);
    return new LoadBalancers(view, api, [
      await watch("/api/v1/services"),
      await watch(`${NETWORKING}/ingresses`),
      await watch(`${NETWORKING}/ingressclasses`),
      await watch("/apis/eks.amazonaws.com/v1/ingressclassparams"),
    ]);
  }

  async reconcile(loop: Loop): Promise<void> {
    const users = this.users();
    const wanted = new Set(users.flatMap(({ desired }) => (desired ? keyOf(desired) : [])));
    // A failure here ends the pass, so that no object loses its finalizer while its load balancer still exists.
    for (const [key, balancer] of this.balancers) {
      if (wanted.has(key)) continue;
      await balancer.delete();
      this.balancers.delete(key);
    }
    await loop.each(users, (user) => (user.desired ? this.serve(user, user.desired) : this.release(user)));
  }

  private users(): User[] {
    const [services, ingresses, classes, params] = this.caches;
    const isOn = isAutoModeOn(this.view);
    const user = (
      object: ExposedObject,
      api: string,
      plural: string,
      kind: DesiredLoadBalancer["kind"],
      desired?: DesiredLoadBalancer,
    ): User => ({
      object,
      path: `${api}/namespaces/${object.metadata.namespace}/${plural}/${object.metadata.name}`,
      finalizer: `${kind}.eks.amazonaws.com/resources`,
      desired: isOn && !object.metadata.deletionTimestamp ? desired : undefined,
    });
    return [
      ...services.list().map((each) => user(each, "/api/v1", "services", "service", desiredForService(each))),
      ...ingresses
        .list()
        .map((each) =>
          user(each, NETWORKING, "ingresses", "ingress", desiredForIngress(each, classes.list(), params.list())),
        ),
    ];
  }

  private async serve({ object, path, finalizer }: User, desired: DesiredLoadBalancer): Promise<void> {
    const { finalizers = [], resourceVersion } = object.metadata;
    if (!finalizers.includes(finalizer)) {
      await this.api.patch(path, { metadata: { resourceVersion, finalizers: [...finalizers, finalizer] } });
    }
    const balancer = this.balancers.get(keyOf(desired)) ?? new Balancer(this.view);
    this.balancers.set(keyOf(desired), balancer);
    await balancer.create(desired);
    const { hostname } = balancer;
    if (object.status?.loadBalancer?.ingress?.[0]?.hostname === hostname) return;
    await this.api.patch(`${path}/status`, { status: { loadBalancer: { ingress: [{ hostname }] } } });
  }

  private async release({ object, path, finalizer }: User): Promise<void> {
    const { finalizers = [], resourceVersion, deletionTimestamp } = object.metadata;
    if (!finalizers.includes(finalizer)) return;
    const metadata = { resourceVersion, finalizers: finalizers.filter((each) => each !== finalizer) };
    await this.api.patch(path, { metadata });
    if (!deletionTimestamp) await this.api.patch(`${path}/status`, { status: { loadBalancer: { ingress: null } } });
  }
}
