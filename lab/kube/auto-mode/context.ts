import type { ClusterView } from "../../cluster-view";
import type { KubeApi } from "../control/api";
import type { WatchCache } from "../control/cache";
import type { DaemonSet, Node, Pod } from "../control/objects";
import type { NodeFleet } from "../nodes/fleet";
import type { NodeClaim, NodeClass, NodePool } from "./objects";

/** The parts of the simulation that run whether or not Auto Mode is on. */
export interface SimulationContext {
  clusterView: ClusterView;
  api: KubeApi;
  fleet: NodeFleet;
  pods: WatchCache<Pod>;
  nodes: WatchCache<Node>;
}

/** The simulation's context, plus the caches that Auto Mode's controllers need. */
export interface AutoModeContext extends SimulationContext {
  classes: WatchCache<NodeClass>;
  pools: WatchCache<NodePool>;
  claims: WatchCache<NodeClaim>;
  daemonSets: WatchCache<DaemonSet>;
}

export function isAutoModeOn(clusterView: ClusterView): boolean {
  return clusterView.describe().computeConfig?.enabled === true;
}
