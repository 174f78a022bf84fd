import type { Config } from "../config/resolve";
import { configuredCapacity } from "./configured-capacity";
import { createFitChecker, type Verdict, type Workload, workloadOf } from "./fit";
import { indexObjects, type KubeObject, stringField } from "./objects";

/** Returns a workload of one pod that has these spec fields and requests no resources. */
export function podWorkloadWith(spec: object): Workload {
  return workloadOf({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "pod" },
    spec: { containers: [{ name: "main", image: "any" }], ...spec },
  }) as Workload;
}

/**
 * Whether the first deploy of the config gives the pod a node without help from an autoscaler. The NodePools are tried
 * one at a time, because the first one usually fits and a project may have thousands.
 */
export function hasNodeFor(pod: Workload, config: Config, objects: readonly KubeObject[]): boolean {
  const { groups = [], ...capacity } = { ...configuredCapacity(config, []), hasHybridNodes: false };
  const isPossible = ({ verdict }: Verdict): boolean => verdict !== "pending";
  // An add-on must fit beside the pods of the other add-ons. A bare Pod only tests whether there are any nodes, so the
  // add-ons' pods are not counted against it.
  const groupsWithNodes = groups
    .filter(({ size }) => size.now > 0)
    .map((group) => ({
      ...group,
      size: { ...group.size, max: group.size.now },
      addonPods: group.addonPods?.filter(({ addon }) => pod.kind !== "Pod" && addon !== pod.name),
    }));
  if (isPossible(createFitChecker({ ...capacity, groups: groupsWithNodes })(pod))) return true;
  const { pools } = indexObjects(objects);
  return [...pools.values()].some((pool) => {
    const name = stringField(pool, "spec", "template", "spec", "nodeClassRef", "name");
    // Assume that the NodeClass exists: another rule reports a pool that is broken or whose NodeClass is missing.
    const nodeClass = { apiVersion: "eks.amazonaws.com/v1", kind: "NodeClass", metadata: { name } };
    const verdict = createFitChecker({ ...capacity, objects: [pool, nodeClass] })(pod);
    return isPossible(verdict) || (!capacity.isAutoModeOff && verdict.reasons.some(({ isBroken }) => isBroken));
  });
}
