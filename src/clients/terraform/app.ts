import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import execa from "execa";
import { valueAt } from "../../data/values";
import { Failure } from "../../diagnostics/failure";
import { OBJECT_LOCAL_PREFIX, OBJECT_RESOURCE_TYPE, type StackMetadata } from "../../eks/terraform-addresses";
import type { StackName } from "../../eks/names";
import { ONE_RUN_ENV, type OneRunLists } from "../../project/one-run-lists";
import { VARIABLES_ENV } from "../../project/project";
import { readSynthSources, type SynthSources, SYNTH_SOURCES_ENV } from "../../project/synth-sources";
import { readJsonObject } from "../../yaml/json-file";

/** The parts of a synthesized `cdk.tf.json` that commands read. */
export interface StackJson {
  resource?: Record<string, Record<string, Record<string, unknown>>>;
  locals?: Record<string, unknown>;
  module?: Record<string, Record<string, unknown>>;
}

/** Returns a stack's Kubernetes objects by resource address. Their strings are still in Terraform's template syntax. */
export function kubeObjectsInStack({ resource, locals }: StackJson): Record<string, object> {
  const namesAndObjects = Object.keys(resource?.[OBJECT_RESOURCE_TYPE] ?? {}).map(
    (name) => [name, locals?.[OBJECT_LOCAL_PREFIX + name]] as const,
  );
  return Object.fromEntries(
    namesAndObjects.flatMap(([name, object]) => (object ? [[`${OBJECT_RESOURCE_TYPE}.${name}`, object]] : [])),
  );
}

export interface SynthesizedStack {
  /** Whether this is the `cluster` or the `kube` stack. */
  name: StackName;
  /** The stack's id in cdktf. */
  id: string;
  folder: string;
  json: StackJson;
  /** If set, Terraform runs on this JSON instead of the folder's `cdk.tf.json`. */
  variant?: StackJson;
  sources: SynthSources;
  /** The app's warnings, as cdktf would show them. */
  warnings: string[];
}

interface AppManifest {
  stacks: Record<
    string,
    { workingDirectory: string; dependencies: string[]; annotations: { level: string; message: string }[] }
  >;
}

/** The two stacks of one cluster. */
export interface Stacks extends Record<StackName, SynthesizedStack> {
  /** The options that the app was run with. */
  options: AppOptions;
}

export interface AppOptions extends OneRunLists {
  config?: string;
  /** Chooses among several clusters, by name or by the id of a stack. */
  cluster?: string;
  var?: Record<string, string>;
}

/** Runs the app of `cdktf.json`, as cdktf does but seconds sooner, so that the user's own resources are included. */
export async function runApp(options: AppOptions): Promise<Stacks[]> {
  const settings = cdktfSettings();
  const outdir = resolve(process.env.CDKTF_OUTPUT || settings.output || "cdktf.out");
  mkdirSync(outdir, { recursive: true });

  const env = {
    ...appEnv(options),
    [ONE_RUN_ENV]: JSON.stringify({ allowLoss: options.allowLoss, retain: options.retain } satisfies OneRunLists),
    [SYNTH_SOURCES_ENV]: "1",
    CDKTF_OUTDIR: outdir,
    CDKTF_CONTEXT_JSON: JSON.stringify(settings.context ?? {}),
  };
  const app = await execa(settings.app, { shell: true, env, preferLocal: true, reject: false, all: true });
  if (app.failed) throw new Failure(app.all || `${settings.app} failed.`, undefined, app.exitCode === 1 ? 1 : 2);

  const { stacks } = JSON.parse(readFileSync(join(outdir, "manifest.json"), "utf8")) as AppManifest;
  const allStacks = Object.entries(stacks).map(([id, stack]) => {
    const folder = join(outdir, stack.workingDirectory);
    const json = JSON.parse(readFileSync(join(folder, "cdk.tf.json"), "utf8")) as StackJson;
    const metadata = valueAt(json, ["//", "metadata", "ekstack"]) as StackMetadata | undefined;
    return { ...stack, id, folder, json, metadata };
  });
  const readStack = (name: StackName, clusterStack: string): Omit<SynthesizedStack, "sources"> => {
    const stack = allStacks.find(({ metadata }) => metadata?.stack === name && metadata.clusterStack === clusterStack);
    if (!stack)
      throw new Failure(
        `The app defines no stack "${name}"${clusterStack === "cluster" ? "" : ` for "${clusterStack}"`}.`,
        "create both stacks in main.ts.",
      );
    const { id, folder, json, annotations, dependencies } = stack;
    const userStackDependencies = allStacks.filter((other) => dependencies.includes(other.id) && !other.metadata);
    const warnings = [
      ...annotations.filter(({ level }) => level === "@cdktf/warn").map(({ message }) => message),
      ...userStackDependencies.map(
        (other) =>
          `Stack ${id} reads your stack ${other.id} as it was last deployed. \`cdktf deploy ${other.id}\` deploys that.`,
      ),
    ];
    return { name, id, folder, json, warnings };
  };
  const clusterStackIds = allStacks.filter(({ metadata }) => metadata?.stack === "cluster").map(({ id }) => id);
  return (clusterStackIds.length ? clusterStackIds : ["cluster"]).map((id) => {
    const cluster = readStack("cluster", id);
    const kube = readStack("kube", id);
    const sources = readSynthSources(outdir, id);
    return { cluster: { ...cluster, sources }, kube: { ...kube, sources }, options };
  });
}

function cdktfSettings(): { app: string; output?: string; context?: object } {
  if (!existsSync("cdktf.json")) throw new Failure("There is no cdktf.json here.", "run this in the project's folder.");
  const settings = readJsonObject("cdktf.json");
  if (typeof settings.app === "string") return { ...settings, app: settings.app };
  throw new Failure('cdktf.json has no "app".', "give it the command that runs main.ts.");
}

/** Passes a command's flags on to the app. */
export function appEnv(options: AppOptions): NodeJS.ProcessEnv {
  return {
    ...(options.config && { EKSTACK_CONFIG: resolve(options.config) }),
    ...(options.var && { [VARIABLES_ENV]: JSON.stringify(options.var) }),
  };
}
