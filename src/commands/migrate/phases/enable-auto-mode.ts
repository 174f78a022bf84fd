import { isDeepStrictEqual } from "node:util";
import { autoModePools } from "../../../check/pools";
import { isReady, namespacedName } from "../../../clients/kubernetes/objects";
import { waitForConditions } from "../../../clients/wait";
import { builtInPools } from "../../../config/resolve";
import { editAndDeploy } from "../deploy";
import { ALL_BUILT_IN_POOLS, turnOnAutoMode } from "../edits";
import type { MigrationPhase } from "../run";
import type { MigrationSnapshot } from "../snapshot";

function declaredPoolNames({ config, manifests }: MigrationSnapshot): string[] {
  return [...builtInPools(config), ...autoModePools(manifests).map(({ name }) => name)];
}

/** Whether the cluster has Auto Mode on, and all the pools and node groups that the config and manifests declare. */
export function isAutoModeDeployed(snapshot: MigrationSnapshot): boolean {
  const { config, cluster, pools, groups } = snapshot;
  const { enabled, nodePools = [] } = cluster.computeConfig ?? {};
  return (
    Boolean(config.autoMode && enabled) &&
    isDeepStrictEqual(nodePools.toSorted(), builtInPools(config)) &&
    declaredPoolNames(snapshot).every((name) => pools.some((pool) => namespacedName(pool) === name)) &&
    Object.keys(config.nodeGroups).every((key) => groups.some((group) => group.key === key))
  );
}

export const enableAutoModePhase: MigrationPhase = {
  title: "Turn Auto Mode on",
  isDone: ({ snapshot }) => isAutoModeDeployed(snapshot),

  async run(_, run) {
    const outcome = await editAndDeploy(run, {
      edit: turnOnAutoMode(run.builtInPools ?? ALL_BUILT_IN_POOLS),
      // The `kube` stack cannot be planned until Auto Mode has installed its CRDs.
      batches: [["cluster"], ["kube"]],
      isExpectedChange: () => false,
    });
    if (outcome === "edited") return outcome;

    const pendingConditions = async (): Promise<string[]> => {
      const { snapshot } = await run.readState();
      if (!snapshot.cluster.computeConfig?.enabled) return ["EKS does not report Auto Mode as on."];
      return declaredPoolNames(snapshot).flatMap((name) => {
        const pool = snapshot.pools.find((each) => namespacedName(each) === name);
        return pool && isReady(pool) ? [] : [`NodePool "${name}" is not Ready.`];
      });
    };
    await waitForConditions(run, pendingConditions, "`ekstack doctor` says why. No pod has been moved.");
    return outcome;
  },
};
