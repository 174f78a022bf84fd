import { setTimeout as sleep } from "node:timers/promises";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { isReady, type Node, type Pod, podsOnNodes, SERVICES } from "../../clients/kubernetes/objects";
import { excludeFromLoadBalancers } from "./cordon";
import { needsEviction } from "./evictions";

/** The time that EKS gives load balancers to deregister a node, before it terminates the node in a rolling update. */
const DEREGISTRATION_MS = 60_000;

interface Service {
  spec: { type?: string; externalTrafficPolicy?: string };
}

/** Deregisters nodes from load balancers that have instance targets. A cordon alone does not do that. */
export class LoadBalancerDeregistration {
  private lastExcludedAt = 0;

  private constructor(
    private readonly kube: Kubernetes,
    /** The LoadBalancer and NodePort Services, which have a port on every node. */
    private readonly services: Service[],
  ) {}

  static async read(kube: Kubernetes): Promise<LoadBalancerDeregistration> {
    const services = await kube.list<Service>(SERVICES);
    return new LoadBalancerDeregistration(
      kube,
      services.filter(({ spec }) => spec.type === "LoadBalancer" || spec.type === "NodePort"),
    );
  }

  /**
   * Excludes the old nodes from load balancers: all at once if other nodes can forward traffic to their pods, and
   * otherwise each one when it is empty.
   */
  async deregisterNodes(oldNodes: readonly Node[], otherNodes: readonly Node[], pods: readonly Pod[]): Promise<void> {
    const canOtherNodesForward =
      otherNodes.some(isReady) && this.services.every(({ spec }) => spec.externalTrafficPolicy !== "Local");
    const nodesToExclude = oldNodes.filter(
      (node) => canOtherNodesForward || !podsOnNodes(pods, [node]).some(needsEviction),
    );
    if ((await excludeFromLoadBalancers(this.kube, nodesToExclude)).length) this.lastExcludedAt = Date.now();
  }

  async waitUntilDeregistered(log: (line: string) => void): Promise<void> {
    const remainingMs = this.lastExcludedAt + DEREGISTRATION_MS - Date.now();
    if (this.services.length === 0 || remainingMs <= 0) return;
    log(`Waiting ${Math.ceil(remainingMs / 1000)} seconds for load balancers to deregister the nodes.`);
    await sleep(remainingMs);
  }
}
