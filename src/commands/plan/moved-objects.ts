// Recognizes an object that moves from one part of the config and manifests to another. Terraform would delete it and
// create it again.
import type { Target } from "../../clients/aws/aws";
import { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { objectsIn, type SynthesizedStack } from "../../clients/terraform/app";
import { lossNameOf, objectNamed } from "../../eks/kubernetes/loss";
import { idOf } from "../../eks/kubernetes/object";
import { hookEventsOf, renderCharts } from "../charts/render";

/** An object that a plan would delete, and the chart that it currently belongs to, if that is known. */
export interface Leaving {
  name: string;
  chart?: string;
}

/**
 * Returns the names of the objects that are still declared: in a chart or, for a cluster-scoped kind, in a manifest
 * that gives a different namespace.
 */
export async function movedAmong(
  leaving: readonly Leaving[],
  stack: SynthesizedStack,
  target: Target,
): Promise<string[]> {
  const { charts, config } = stack.sources;
  const { value: rendered } = await renderCharts(charts, config.version);
  const manifests = Object.values(objectsIn(stack.json)).map(idOf);
  const isInChart = ({ name, chart }: Leaving): boolean =>
    rendered.some((object) => {
      const namespace = object.namespace ?? charts.find((each) => each.name === object.chart)?.namespace;
      const isNamed = [object, { ...object, namespace }].map(lossNameOf).includes(name);
      return isNamed && object.chart !== chart && hookEventsOf(object).length === 0;
    });
  const isRespelt = async ({ name }: Leaving): Promise<boolean> => {
    const old = objectNamed(name);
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
