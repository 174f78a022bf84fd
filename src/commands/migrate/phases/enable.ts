import { isDeepStrictEqual } from "node:util";
import { autoModePools } from "../../../check/pools";
import { isReady, nameOf } from "../../../clients/kubernetes/objects";
import { waitFor } from "../../../clients/wait";
import { builtInPools } from "../../../config/resolve";
import { editAndDeploy } from "../deploy";
import { ALL_BUILT_IN_POOLS, turnOnAutoMode } from "../edits";
import type { Phase } from "../run";
import type { Survey } from "../survey";

function declaredPools({ config, manifests }: Survey): string[] {
  return [...builtInPools(config), ...autoModePools(manifests).map(({ name }) => name)];
}

/** Whether the cluster has Auto Mode on, and all the pools and node groups that the config and manifests declare. */
export function isEnabled(survey: Survey): boolean {
  const { config, cluster, pools, groups } = survey;
  const { enabled, nodePools = [] } = cluster.computeConfig ?? {};
  return (
    Boolean(config.autoMode && enabled) &&
    isDeepStrictEqual(nodePools.toSorted(), builtInPools(config)) &&
    declaredPools(survey).every((name) => pools.some((pool) => nameOf(pool) === name)) &&
    Object.keys(config.nodeGroups).every((key) => groups.some((group) => group.key === key))
  );
}

export const enable: Phase = {
  title: "Turn Auto Mode on",
  isDone: ({ survey }) => isEnabled(survey),

  async run(_, run) {
    const outcome = await editAndDeploy(run, {
      edit: turnOnAutoMode(run.builtInPools ?? ALL_BUILT_IN_POOLS),
      // The `kube` stack cannot be planned until Auto Mode has installed its CRDs.
      batches: [["cluster"], ["kube"]],
      expects: () => false,
    });
    if (outcome === "edited") return outcome;

    const lacking = async (): Promise<string[]> => {
      const { survey } = await run.look();
      if (!survey.cluster.computeConfig?.enabled) return ["EKS does not report Auto Mode as on."];
      return declaredPools(survey).flatMap((name) => {
        const pool = survey.pools.find((each) => nameOf(each) === name);
        return pool && isReady(pool) ? [] : [`NodePool "${name}" is not Ready.`];
      });
    };
    await waitFor(run, lacking, "`ekstack doctor` says why. No pod has been moved.");
    return outcome;
  },
};
