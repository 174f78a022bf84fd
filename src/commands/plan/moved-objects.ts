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
  objectsToDelete: readonly ObjectToDelete[],
  stack: SynthesizedStack,
  target: ClusterTarget,
): Promise<string[]> {
  const { charts, config } = stack.sources;
  const { value: chartObjects } = await renderCharts(charts, config.version);
  const manifests = Object.values(kubeObjectsInStack(stack.json)).map(readObjectId);
  const isInChart = ({ name, chart }: ObjectToDelete): boolean =>
    chartObjects.some((object) => {
      const namespace = object.namespace ?? charts.find((each) => each.name === object.chart)?.namespace;
      const hasSameName = [object, { ...object, namespace }].map(lossNameOf).includes(name);
      return hasSameName && object.chart !== chart && hookEventsOf(object).length === 0;
    });
  const differsOnlyInNamespace = async ({ name }: ObjectToDelete): Promise<boolean> => {
    const oldId = parseObjectLossName(name);
    const matchingManifest = manifests.find(
      (each) => each.kind === oldId?.kind && each.name === oldId.name && lossNameOf(each) !== name,
    );
    if (!matchingManifest) return false;
    const kube = await Kubernetes.connectTo(target);
    const path = await kube.pathOf({ ...matchingManifest, metadata: { name: matchingManifest.name } });
    return path !== undefined && !path.includes("/namespaces/");
  };
  const movedNames = [];
  for (const each of objectsToDelete)
    if (isInChart(each) || (await differsOnlyInNamespace(each))) movedNames.push(each.name);
  return movedNames;
}
