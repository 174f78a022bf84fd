// Reads which objects a checkout's files ask for. It uses helm and kustomize, and none of the product's code.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { toMerged } from "es-toolkit/object/toMerged";
import { parse, parseAllDocuments } from "yaml";
import { type Checkout, ok } from "./checkout";
import { folderWith } from "./files";

export interface WantedObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; annotations?: Record<string, string> };
}

export interface ChartSettings {
  chart: string;
  namespace?: string;
  repository?: string;
  version?: string;
  values?: object;
  valuesFiles?: string[];
}

interface Settings {
  name: string;
  region: string;
  variables?: Variables;
  manifests?: string | (string | { path: string; namespace?: string })[];
  charts?: Record<string, ChartSettings | null>;
}

type Variables = Record<string, unknown>;

export function readSettings(file: string): Settings {
  const own = parse(readFileSync(file, "utf8"));
  const parents: string[] = [own.extends ?? []].flat();
  const layers = [...parents.map((parent) => readSettings(resolve(dirname(file), parent))), own];
  return layers.reduce((merged, layer) => toMerged(merged, layer));
}

/** The built-in placeholders are the outputs in the local state of the cluster stack. */
function variablesOf({ lab }: Checkout, { name, region, variables }: Settings): Variables {
  const state = join(String(lab.env.EKSTACK_STATE_DIR), `${name}-${region}`, "cluster.tfstate");
  const outputs: Record<string, { value: unknown }> = JSON.parse(readFileSync(state, "utf8")).outputs;
  const values = Object.fromEntries(Object.entries(outputs).map(([key, { value }]) => [key, value]));
  const subnets = (values.private_subnet_ids as string[]).map((id) => ({ id }));
  return {
    partition: "aws",
    account_id: "123456789012",
    region,
    ...values,
    private_subnet_terms: subnets,
    ...variables,
  };
}

function fill<T>(data: T, variables: Variables): T {
  return JSON.parse(JSON.stringify(data), (_key, value) => {
    if (typeof value !== "string") return value;
    const whole = /^\$\{(\w+)\}$/.exec(value)?.[1];
    if (whole && whole in variables) return variables[whole];
    return value.replace(/(?<!\$)\$\{(\w+)\}/g, (text, name) => String(variables[name] ?? text));
  });
}

/** kubectl drops the namespace again from an object whose kind has none. */
function objectsIn(text: string, namespace = "default"): WantedObject[] {
  return parseAllDocuments(text, { version: "1.1", uniqueKeys: false })
    .flatMap((document) => document.toJS() ?? [])
    .flatMap((object) => (object.kind?.endsWith("List") && object.items ? object.items : [object]))
    .map((object) => ({
      ...object,
      metadata: { ...object.metadata, namespace: object.metadata?.namespace || namespace },
    }));
}

async function textsUnder(checkout: Checkout, folder: string): Promise<string[]> {
  if (!existsSync(folder)) return [];
  if (existsSync(join(folder, "kustomization.yaml")))
    return [ok(await checkout.run("kustomize", ["build", folder])).stdout];
  const texts: string[] = [];
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) texts.push(...(await textsUnder(checkout, path)));
    else if (/\.(ya?ml|json)$/.test(path)) texts.push(readFileSync(path, "utf8"));
  }
  return texts;
}

async function manifestObjects(checkout: Checkout, settings: Settings, variables: Variables) {
  const objects: WantedObject[] = [];
  for (const entry of [settings.manifests ?? "manifests"].flat()) {
    const { path, namespace } = typeof entry === "string" ? { path: entry, namespace: undefined } : entry;
    const texts = await textsUnder(checkout, resolve(checkout.lab.dir, path));
    objects.push(...texts.flatMap((text) => objectsIn(text, namespace)));
  }
  return objects.map((each) =>
    each.metadata.annotations?.["ekstack/fill"] === "false" ? each : fill(each, variables),
  );
}

/** Helm's flags for what the cluster serves, which a chart can ask about. */
async function capabilityFlags(checkout: Checkout) {
  const { gitVersion } = JSON.parse(ok(await checkout.kubectl(["get", "--raw=/version"])).stdout);
  const groups = ok(await checkout.kubectl(["api-versions"])).stdout.split("\n");
  const resources = ok(await checkout.kubectl(["api-resources", "--no-headers"])).stdout.split("\n");
  const kinds = resources.map((line) => line.trim().split(/\s+/)).map((words) => `${words.at(-3)}/${words.at(-1)}`);
  return [`--kube-version=${gitVersion}`, `--api-versions=${[...groups, ...kinds].join()}`];
}

async function chartObjects(checkout: Checkout, name: string, chart: ChartSettings, flags: string[], known: Variables) {
  const readValues = (path: string) => parse(readFileSync(resolve(checkout.lab.dir, path), "utf8"), { version: "1.1" });
  const layers = [...(chart.valuesFiles ?? []).map(readValues), chart.values];
  const files = Object.fromEntries(
    layers.map((each, index) => [`${index}.json`, JSON.stringify(fill(each ?? {}, known))]),
  );
  const folder = folderWith(files);
  const namespace = chart.namespace ?? "default";
  const args = ["template", name, chart.chart, `--namespace=${namespace}`, "--include-crds", "--no-hooks", ...flags];
  if (chart.repository) args.push(`--repo=${chart.repository}`);
  if (chart.version) args.push(`--version=${chart.version}`);
  args.push(...Object.keys(files).map((file) => `--values=${join(folder, file)}`));
  const env = { HELM_REPOSITORY_CONFIG: join(folder, "repositories.yaml"), HELM_REPOSITORY_CACHE: folder };
  return objectsIn(ok(await checkout.run("helm", args, { env })).stdout, namespace);
}

/** What the manifests and the charts of `eks.yaml` hold, with placeholders filled. Hooks are left out. */
export async function wantedObjects(checkout: Checkout) {
  const settings = readSettings(join(checkout.lab.dir, "eks.yaml"));
  const variables = variablesOf(checkout, settings);
  const charts = Object.entries(settings.charts ?? {});
  const flags = charts.length > 0 ? await capabilityFlags(checkout) : [];
  const ofCharts: WantedObject[] = [];
  for (const [name, chart] of charts)
    if (chart) ofCharts.push(...(await chartObjects(checkout, name, chart, flags, variables)));
  return { ofManifests: await manifestObjects(checkout, settings, variables), ofCharts };
}
