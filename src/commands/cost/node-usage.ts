// Estimates the nodes that Auto Mode and Fargate would launch for a set of workloads.
import { groupBy } from "es-toolkit/array/groupBy";
import { partition } from "es-toolkit/array/partition";
import { addonsOf } from "../../config/addons";
import type { Config } from "../../config/resolve";
import { valueAt } from "../../data/values";
import { formatList } from "../../diagnostics/wording";
import { fargateSizeOf, fargateProfileFor } from "../../eks/fargate";
import { NODE_LABEL } from "../../eks/kubernetes/labels";
import { objectTitleOf } from "../../eks/kubernetes/object";
import { quantityValue } from "../../eks/kubernetes/quantity";
import type { Prices } from "../../eks/prices";
import { configuredCapacity } from "../../fit/configured-capacity";
import { addonWorkload } from "../../fit/configured-groups";
import { indexObjects, groupKindOf, type KubeObject, namespaceOf, recordField, stringField } from "../../fit/objects";
import { type LaunchedNode, packWorkloads } from "../../fit/bin-packing";
import { parseOrExplain, podSpec } from "../../fit/pod-spec";
import { podRequests } from "../../fit/requests";
import { cheapestTypePicker } from "../../fit/instance-type-set";
import { type Workload, workloadOf } from "../../fit/workloads";
import type { Usage } from "./usage";

/** An Auto Mode node has a separate volume of this size for its operating system. */
const SYSTEM_DISK_GIB = 4;

/** Returns the workloads among the objects at their idle size: the `minReplicas` of an HPA, if one targets them. */
export function idleWorkloadsIn(objects: readonly KubeObject[]): Workload[] {
  const minReplicasByWorkload = new Map(
    objects
      .filter((each) => groupKindOf(each) === "HorizontalPodAutoscaler.autoscaling")
      .map((each) => {
        const { kind, name } = recordField(each, "spec", "scaleTargetRef");
        return [
          `${String(kind)}/${namespaceOf(each)}/${String(name)}`,
          Number(valueAt(each, ["spec", "minReplicas"]) ?? 1),
        ];
      }),
  );
  return objects.flatMap((object) => {
    const workload = workloadOf(object);
    if (!workload || valueAt(object, ["spec", "replicas"]) === 0) return [];
    return {
      ...workload,
      replicas:
        minReplicasByWorkload.get(`${workload.kind}/${workload.namespace}/${workload.name}`) ?? workload.replicas,
    };
  });
}

export const isJobWorkload = ({ kind }: Workload): boolean => kind.endsWith("Job");

export function nodeUsage(
  config: Config,
  objects: readonly KubeObject[],
  workloads: readonly Workload[],
  prices: Prices,
): Usage[] {
  const longRunningWorkloads = workloads.filter((each) => each.kind !== "DaemonSet" && !isJobWorkload(each));
  const addons = config.existingCluster ? [] : addonsOf(config).flatMap((addon) => addonWorkload(addon) ?? []);
  const capacity = configuredCapacity(config, objects);
  const [fargateWorkloads, nodeWorkloads] = partition(
    [...addons, ...longRunningWorkloads],
    (each) => !!fargateProfileFor(each, capacity.fargateProfiles),
  );
  const { launches, unplaced } = packWorkloads(nodeWorkloads, capacity, cheapestTypePicker(prices));
  const { pools, nodeClasses } = indexObjects(capacity.objects);

  const usage = Object.entries(groupBy(launches, ({ pool }) => pool)).flatMap(([pool, nodes]): Usage[] => {
    const owner = `NodePool ${pool}`;
    const nodeClass = nodeClasses.get(
      stringField(pools.get(pool), "spec", "template", "spec", "nodeClassRef", "name") ?? "",
    );
    const { size, iops, throughput } = recordField(nodeClass, "spec", "ephemeralStorage");
    const sizeGiB = Math.ceil((quantityValue(size ?? "80Gi") ?? 0) / 2 ** 30) + SYSTEM_DISK_GIB;
    const volume = {
      type: "gp3",
      sizeGiB,
      iops: Number(iops) || undefined,
      throughput: Number(throughput) || undefined,
    };
    const instances = Object.values(groupBy(nodes, ({ type, isSpot }) => `${type.name} ${isSpot}`)).map(
      (identicalNodes): Usage => {
        const [{ type, isSpot }] = identicalNodes as [LaunchedNode];
        const selectsAnyLabel = (...keys: string[]): boolean =>
          identicalNodes.some(({ selected }) => keys.some((key) => selected.has(key)));
        return {
          kind: "instances",
          name: `${owner}: ${type.name}${isSpot ? " spot" : ""}`,
          owner,
          count: identicalNodes.length,
          type: type.name,
          isSpot,
          isAutoMode: true,
          needsArch: selectsAnyLabel(NODE_LABEL.arch, NODE_LABEL.instanceType),
          needsCapacityType: selectsAnyLabel(NODE_LABEL.capacityType),
        };
      },
    );
    return [...instances, { kind: "volumes", name: `${owner}: disks`, count: nodes.length, volume }];
  });
  for (const workload of fargateWorkloads) {
    const spec = parseOrExplain(podSpec, workload.spec);
    const size = typeof spec === "object" && fargateSizeOf(podRequests(spec));
    if (size)
      usage.push({ kind: "fargate", name: `Fargate: ${objectTitleOf(workload)}`, count: workload.replicas, ...size });
    else unplaced.push(workload);
  }
  if (!unplaced.length) return usage;
  const name = `Nodes for ${formatList(unplaced.map(objectTitleOf), "and", 3)}`;
  return [...usage, { kind: "unknown", name, count: 1, why: "some pods found no node: `ekstack fit` says why" }];
}
