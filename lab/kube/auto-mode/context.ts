import type { ClusterView } from "../../cluster-view";
import type { KubeApi } from "../control/api";
import type { Cache } from "../control/cache";
import type { DaemonSet, Node, Pod } from "../control/objects";
import type { Fleet } from "../nodes/fleet";
import type { NodeClaim, NodeClass, NodePool } from "./objects";

/** The parts of the simulation that run whether or not Auto Mode is on. */
export interface Base {
  view: ClusterView;
  api: KubeApi;
  fleet: Fleet;
  pods: Cache<Pod>;
  nodes: Cache<Node>;
}

/** The simulation's context, plus the caches that Auto Mode's controllers need. */
export interface Context extends Base {
  classes: Cache<NodeClass>;
  pools: Cache<NodePool>;
  claims: Cache<NodeClaim>;
  daemonSets: Cache<DaemonSet>;
}

export function isAutoModeOn(view: ClusterView): boolean {
  return view.describe().computeConfig?.enabled === true;
}
