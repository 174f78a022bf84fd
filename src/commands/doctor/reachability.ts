// Diagnoses nodes that cannot reach each other, and webhooks that the control plane cannot reach.
import { type NodesPeer, peersOfNodes } from "../../clients/aws/network";
import { namespacedName } from "../../clients/kubernetes/objects";
import type { Config } from "../../config/resolve";
import { isWaived } from "../../config/waivers";
import { tcpPort } from "../../eks/connections";
import {
  type BlockedConnection,
  blockedBetweenNodes,
  checkConnection,
  controlPlanePeer,
  REACHABILITY_RULE,
  reachabilityFix,
} from "../../eks/reachability";
import type { Diagnosis } from "./diagnosis";
import type { DoctorSnapshot } from "./snapshot";
import type { CalledService } from "./webhooks";

export function diagnoseReachability(
  snapshot: DoctorSnapshot,
  { waivers }: Config,
  calledServices: readonly CalledService[],
): Diagnosis[] {
  if (isWaived(waivers, REACHABILITY_RULE)) return [];
  const peers = peersOfNodes(snapshot, snapshot.nodes, snapshot.classes);
  const problems = [
    ["Pods on different nodes cannot reach each other.", blockedBetweenNodes(snapshot, peers)],
    ["The API server's calls to webhooks time out.", findBlockedWebhooks(snapshot, peers, calledServices)],
  ] as const;
  return problems
    .filter(([, connections]) => connections.length > 0)
    .map(([headline, connections]) => ({
      rule: REACHABILITY_RULE,
      message: [headline, ...new Set(connections.map(({ message }) => message))].join("\n"),
      fix: reachabilityFix(connections),
    }));
}

function findBlockedWebhooks(
  snapshot: DoctorSnapshot,
  peers: NodesPeer[],
  calledServices: readonly CalledService[],
): BlockedConnection[] {
  return calledServices.flatMap(({ name, backends = [] }) =>
    backends.flatMap(({ nodeName, port }) => {
      const peer = peers.find(({ nodes }) => nodes.some((node) => namespacedName(node) === nodeName));
      if (!peer) return [];
      const backend = { ...peer, name: `Service ${name} on ${peer.name}` };
      return checkConnection(snapshot, [controlPlanePeer(snapshot), backend], [tcpPort(port)]);
    }),
  );
}
