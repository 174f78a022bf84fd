// Recognizes an object that moves from one part of the config and manifests to another. Terraform would delete it and
// create it again.
import type { ClusterTarget } from "../../clients/aws/aws";
import { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { kubeObjectsInStack, type SynthesizedStack } from "../../clients/terraform/app";
import { lossNameOf, parseObjectLossName } from "../../eks/kubernetes/loss-names";
import { readObjectId } from "../../eks/kubernetes/object";
import { hookEventsOf, renderCharts } from "../charts/render";

/** An object that a plan would delete, and the chart that it currently belongs to, if that is known. */
export interface ObjectToDelete {
  name: string;
  chart?: string;
}

/**
 * Returns the names of the objects that are still declared: in a chart or, for a cluster-scoped kind, in a manifest
 * that gives a different namespace.
 */
export async function findStillDeclaredObjects(
  leaving: readonly ObjectToDelete[],
  stack: SynthesizedStack,
  target: ClusterTarget,
): Promise<string[]> {
  const { charts, config } = stack.sources;
  const { value: rendered } = await renderCharts(charts, config.version);
  const manifests = Object.values(kubeObjectsInStack(stack.json)).map(readObjectId);
  const isInChart = ({ name, chart }: ObjectToDelete): boolean =>
    rendered.some((object) => {
      const namespace = object.namespace ?? charts.find((each) => each.name === object.chart)?.namespace;
      const isNamed = [object, { ...object, namespace }].map(lossNameOf).includes(name);
      return isNamed && object.chart !== chart && hookEventsOf(object).length === 0;
    });
  const isRespelt = async ({ name }: ObjectToDelete): Promise<boolean> => {
    const old = parseObjectLossName(name);
    const twin = manifests.find(
      (each) => each.kind === old?.kind && each.name === old.name && lossNameOf(each) !== name,
    );
    if (!twin) return false;
    const kube = await Kubernetes.connectTo(target);
    const path = await kube.pathOf({ ...twin, metadata: { name: twin.name } });
    return path !== undefined && !path.includes("/namespaces/");
  };
  const moved = [];
  for (const each of leaving) if (isInChart(each) || (await isRespelt(each))) moved.push(each.name);
  return moved;
}
