import type { Controllers } from "../../cluster-view";
import { type Cache, startCache } from "../control/cache";
import { Loop } from "../control/loop";
import { DAEMON_SETS } from "../control/objects";
import { installDefinitions } from "../crds/install";
import { LoadBalancers } from "../load-balancers/controller";
import { Volumes } from "../volumes/controller";
import { reconcileBuiltIns } from "./built-ins";
import type { Base, Context } from "./context";
import { reconcileClasses } from "./node-classes";
import { reconcilePools } from "./node-pools";
import { NODE_CLAIMS, NODE_CLASSES, NODE_POOLS } from "./objects";
import { Provisioner } from "./provisioner";

/** Installs Auto Mode's CRDs and starts its controllers. They stay when Auto Mode is turned off, to drain its nodes. */
export async function startAutoMode(base: Base): Promise<Controllers> {
  const { api, view, pods, nodes } = base;
  const { log } = view;
  await installDefinitions(api);
  const context: Context = {
    ...base,
    classes: await startCache(api, NODE_CLASSES, log),
    pools: await startCache(api, NODE_POOLS, log),
    claims: await startCache(api, NODE_CLAIMS, log),
    daemonSets: await startCache(api, DAEMON_SETS, log),
  };
  const { classes, pools, claims, daemonSets } = context;

  const control = (name: string, inputs: Cache<unknown>[], reconcile: (loop: Loop) => Promise<void>): Loop => {
    const loop = new Loop(name, reconcile, log);
    for (const input of inputs) input.onChange(() => loop.wake());
    return loop;
  };
  const provisioner = new Provisioner(context);
  const balancers = await LoadBalancers.start(view, api);
  const volumes = await Volumes.start(view, api);
  const loops = [
    control("built-in pools", [pools, classes], () => reconcileBuiltIns(context, pools.list(), classes.list())),
    control("node classes", [classes], (loop) => reconcileClasses(context, loop)),
    control("node pools", [pools, classes, claims], (loop) => reconcilePools(context, loop)),
    control("provisioner", [pods, nodes, pools, classes, claims, daemonSets], (loop) => provisioner.reconcile(loop)),
    control("load balancers", balancers.caches, (loop) => balancers.reconcile(loop)),
    control("volumes", [...volumes.caches, nodes], (loop) => volumes.reconcile(loop)),
  ];

  return {
    async sync() {
      await reconcileBuiltIns(context, await api.list(NODE_POOLS), await api.list(NODE_CLASSES));
      for (const loop of loops) loop.wake();
    },
    async stop() {
      const caches = [classes, pools, claims, daemonSets, ...balancers.caches, ...volumes.caches];
      await Promise.all([...loops, ...caches].map((each) => each.stop()));
    },
  };
}
