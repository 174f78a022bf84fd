import type { Controllers } from "../../cluster-view";
import { type WatchCache, startWatchCache } from "../control/cache";
import { ReconcileLoop } from "../control/loop";
import { DAEMON_SETS_PATH } from "../control/objects";
import { installAutoModeCrds } from "../crds/install";
import { LoadBalancerController } from "../load-balancers/controller";
import { VolumeController } from "../volumes/controller";
import { reconcileBuiltIns } from "./built-ins";
import type { SimulationContext, AutoModeContext } from "./context";
import { reconcileNodeClasses } from "./node-classes";
import { reconcileNodePools } from "./node-pools";
import { NODE_CLAIMS_PATH, NODE_CLASSES_PATH, NODE_POOLS_PATH } from "./objects";
import { Provisioner } from "./provisioner";

/** Installs Auto Mode's CRDs and starts its controllers. They stay when Auto Mode is turned off, to drain its nodes. */
export async function startAutoMode(simulationContext: SimulationContext): Promise<Controllers> {
  const { api, clusterView, pods, nodes } = simulationContext;
  const { log } = clusterView;
  await installAutoModeCrds(api);
  const context: AutoModeContext = {
    ...simulationContext,
    classes: await startWatchCache(api, NODE_CLASSES_PATH, log),
    pools: await startWatchCache(api, NODE_POOLS_PATH, log),
    claims: await startWatchCache(api, NODE_CLAIMS_PATH, log),
    daemonSets: await startWatchCache(api, DAEMON_SETS_PATH, log),
  };
  const { classes, pools, claims, daemonSets } = context;

  const createLoop = (
    name: string,
    inputs: WatchCache<unknown>[],
    reconcile: (loop: ReconcileLoop) => Promise<void>,
  ): ReconcileLoop => {
    const loop = new ReconcileLoop(name, reconcile, log);
    for (const input of inputs) input.onChange(() => loop.wake());
    return loop;
  };
  const provisioner = new Provisioner(context);
  const balancers = await LoadBalancerController.start(clusterView, api);
  const volumes = await VolumeController.start(clusterView, api);
  const loops = [
    createLoop("built-in pools", [pools, classes], () => reconcileBuiltIns(context, pools.list(), classes.list())),
    createLoop("node classes", [classes], (loop) => reconcileNodeClasses(context, loop)),
    createLoop("node pools", [pools, classes, claims], (loop) => reconcileNodePools(context, loop)),
    createLoop("provisioner", [pods, nodes, pools, classes, claims, daemonSets], (loop) => provisioner.reconcile(loop)),
    createLoop("load balancers", balancers.caches, (loop) => balancers.reconcile(loop)),
    createLoop("volumes", [...volumes.caches, nodes], (loop) => volumes.reconcile(loop)),
  ];

  return {
    async sync() {
      await reconcileBuiltIns(context, await api.list(NODE_POOLS_PATH), await api.list(NODE_CLASSES_PATH));
      for (const loop of loops) loop.wake();
    },
    async stop() {
      const caches = [classes, pools, claims, daemonSets, ...balancers.caches, ...volumes.caches];
      await Promise.all([...loops, ...caches].map((each) => each.stop()));
    },
  };
}
