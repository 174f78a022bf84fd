import { readFileSync } from "node:fs";
import { join } from "node:path";
import { App } from "cdktf";
import { kubeObjectsInStack } from "../../src/clients/terraform/app";
import { loadProject } from "../../src/project/project";
import { ClusterStack, KubeStack } from "../../stacks";
import { config } from "./builders";
import { type Files, folderWith } from "./files";
import { TODAY } from "./findings";

/** Synthesizes both stacks of the project in `dir`, and returns their Terraform. */
export function synthIn(dir: string, file = "eks.yaml", extend?: (cluster: ClusterStack, kube: KubeStack) => void) {
  const project = loadProject({ config: join(dir, file), today: TODAY });
  const outdir = join(dir, "cdktf.out");
  const app = new App({ outdir, stackTraces: false });
  const cluster = new ClusterStack(app, project);
  const kube = new KubeStack(app, project, cluster);
  extend?.(cluster, kube);
  app.synth();
  const read = (path: string) => JSON.parse(readFileSync(join(outdir, path), "utf8").replaceAll(dir, "<dir>"));
  const { stacks } = read("manifest.json");
  return {
    cluster: read("stacks/cluster/cdk.tf.json"),
    kube: read("stacks/kube/cdk.tf.json"),
    annotations: stacks.cluster.annotations as { level: string; message: string }[],
    kubeDependencies: stacks.kube.dependencies,
  };
}

export const synthFiles = (files: Files) => synthIn(folderWith(files));

export const synth = (settings: object = {}, manifests: object[] = []) =>
  synthFiles({ "eks.yaml": config(settings), "manifests/all.yaml": manifests });

/** The Kubernetes objects of a stack, by the names of their resources. */
export const objectsOf = (stack: object) =>
  Object.fromEntries(
    Object.entries(kubeObjectsInStack(stack)).map(([address, object]) => [
      address.split(".")[1],
      JSON.parse(JSON.stringify(object)),
    ]),
  );

export const addresses = (stack: { resource: Record<string, object> }) =>
  Object.entries(stack.resource)
    .flatMap(([type, named]) => Object.keys(named).map((name) => `${type}.${name}`))
    .sort();
