// Reads the state of the Terraform root that a cluster is imported from, as `terraform show -json` prints it.
import { dirname } from "node:path";
import * as z from "zod";
import { Failure } from "../../../../diagnostics/failure";
import { readJsonObject } from "../../../../yaml/json-file";
import { displayPath } from "../../../../yaml/text-file";

const stateResource = z.object({
  address: z.string(),
  mode: z.string(),
  type: z.string(),
  name: z.string(),
  values: z.record(z.string(), z.unknown()).default({}),
  sensitive_values: z.record(z.string(), z.unknown()).default({}),
  depends_on: z.array(z.string()).default([]),
  deposed_key: z.string().optional(),
});

const stateModule = z.object({
  address: z.string().optional(),
  resources: z.array(stateResource).default([]),
  get child_modules() {
    return z.array(stateModule).optional();
  },
});

const shownState = z.object({
  values: z.object({
    root_module: stateModule,
    outputs: z.record(z.string(), z.object({ value: z.unknown().optional() })).default({}),
  }),
});

export interface StateResource extends z.output<typeof stateResource> {
  /** The addresses of the modules that contain it, from the outermost to the innermost. */
  modules: string[];
}

export interface OldRoot {
  resources: StateResource[];
  outputs: Record<string, { value?: unknown }>;
  /** The folder of the state file, in which local charts are looked for. */
  folder: string;
}

export function readOldRoot(file: string): OldRoot {
  const json = readJsonObject(file);
  const state = shownState.safeParse(json).data;
  if (!state) {
    const kind = json.lineage ? "a raw state file" : json.planned_values ? "a plan" : "empty, or not a Terraform state";
    throw new Failure(
      `${displayPath(file)} is ${kind}.`,
      "run `terraform show -json > state.json` in the root that holds the cluster, and give that file.",
    );
  }
  const resourcesIn = (module: z.output<typeof stateModule>, parents: string[]): StateResource[] => {
    const modules = module.address ? [...parents, module.address] : parents;
    return [
      ...module.resources.map((resource) => ({ ...resource, modules })),
      ...(module.child_modules ?? []).flatMap((child) => resourcesIn(child, modules)),
    ];
  };
  const resources = resourcesIn(state.values.root_module, []);
  const deposed = resources.find(({ deposed_key }) => deposed_key);
  if (deposed) {
    throw new Failure(
      `The replacement of ${deposed.address} is not finished: the state still has its old object.`,
      "apply that root until its plan is empty, and write the state again.",
    );
  }
  return { resources, outputs: state.values.outputs, folder: dirname(file) };
}

export function managedResourcesOf({ resources }: OldRoot): StateResource[] {
  return resources.filter(({ mode }) => mode === "managed");
}

/** Returns the cluster's resource, and throws if the state does not hold this cluster. */
export function findClusterResource(oldRoot: OldRoot, clusterArn: string | undefined): StateResource {
  const clusters = managedResourcesOf(oldRoot).filter(({ type }) => type === "aws_eks_cluster");
  const cluster = clusters.find(({ values }) => values.arn === clusterArn);
  if (cluster) return cluster;
  const arns = clusters.map(({ values }) => String(values.arn)).join(", ") || "no cluster";
  throw new Failure(
    `The Terraform state does not hold ${clusterArn}. It holds ${arns}.`,
    "write the state of the root and workspace that created this cluster.",
  );
}

/** Returns an address without its instance keys, as it is written in a configuration. */
export function withoutInstanceKeys(address: string): string {
  return address.replace(/\[(\d+|"([^"\\]|\\.)*")\]/g, "");
}
