// Checks that the pods that a drain would evict keep their connections on the nodes that they may move to.
import { uniqBy } from "es-toolkit/array/uniqBy";
import { type NodeNetwork, peerOfPool, peersOfNodes } from "../../clients/aws/network";
import { type Node, type Pod, podsOnNodes, workloadRefOf } from "../../clients/kubernetes/objects";
import type { NetworkPeer } from "../../eks/connections";
import { type BlockedConnection, blockedByMove } from "../../eks/reachability";
import { type Capacity, createFitChecker } from "../../fit/fit";
import { nodeAsGroup, possibleZonesIn, type RemainingCapacity, replacementWorkloadOf } from "./stranded-pods";

/** Nodes that evicted pods may move to, and those nodes as the input of `fit`. */
export interface Destination {
  peer: NetworkPeer;
  capacity: Partial<Capacity>;
}

/** Returns the remaining nodes and the NodePools as destinations. */
export function destinationsIn(
  network: NodeNetwork,
  { nodes, objects }: Pick<RemainingCapacity, "nodes" | "objects">,
): Destination[] {
  const classes = objects.filter(({ kind }) => kind === "NodeClass");
  return [
    ...peersOfNodes(network, nodes, classes).map((peer) => ({
      peer,
      capacity: { groups: peer.nodes.map(nodeAsGroup) },
    })),
    ...objects
      .filter(({ kind }) => kind === "NodePool")
      .map((pool) => ({ peer: peerOfPool(network, pool, classes), capacity: { objects: [pool, ...classes] } })),
  ];
}

export function findConnectionsBlockedByDrain(
  network: NodeNetwork,
  { oldNodes, podsToMove }: { oldNodes: readonly Node[]; podsToMove: readonly Pod[] },
  destinations: readonly Destination[],
  { region, objects }: Pick<RemainingCapacity, "region" | "objects">,
): BlockedConnection[] {
  const classes = objects.filter(({ kind }) => kind === "NodeClass");
  const otherObjects = objects.filter(({ kind }) => kind !== "NodePool" && kind !== "NodeClass");
  const mayRunAny = (pods: Pod[], { capacity }: Destination): boolean => {
    const checkFit = createFitChecker({
      region,
      zones: possibleZonesIn(region),
      groups: capacity.groups,
      objects: [...otherObjects, ...(capacity.objects ?? [])],
      isLive: true,
    });
    return pods.some((pod) => checkFit(replacementWorkloadOf(pod)).verdict !== "pending");
  };
  return peersOfNodes(network, oldNodes, classes).flatMap((oldPeer) => {
    // In most clusters every node reaches everything, and then it does not matter where the pods fit.
    if (destinations.every(({ peer }) => blockedByMove(network, oldPeer, [peer]).length === 0)) return [];
    const pods = uniqBy(podsOnNodes(podsToMove, oldPeer.nodes), (pod) => JSON.stringify(workloadRefOf(pod)));
    const usablePeers = destinations.filter((each) => mayRunAny(pods, each)).map(({ peer }) => peer);
    return blockedByMove(network, oldPeer, usablePeers);
  });
}
