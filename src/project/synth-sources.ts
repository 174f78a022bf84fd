// The CDKTF app runs in a separate process, and may build its config in code. So during synth it writes a file that
// tells the command which config, manifests and charts the stacks were built from.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Config } from "../config/resolve";
import { formatLocation } from "../diagnostics/finding";
import { registerPasswordsForMasking } from "../diagnostics/mask";
import { objectKeyOf } from "../eks/kubernetes/object";
import type { Chart } from "./charts";
import type { Project } from "./project";

/** Set by a command that runs the app. */
export const SYNTH_SOURCES_ENV = "EKSTACK_SOURCES";

export interface SynthSources {
  config: Config;
  /** The entries of `allowLoss` in the config file, without those added for this run only. */
  writtenAllowLoss: readonly string[];
  /** The file and line of each manifest, by its `objectKeyOf`: API group, kind, namespace and name. */
  manifestLocations: Record<string, string | undefined>;
  /**
   * For each Terraform block that a config key produces, by address: the key's file and line, and the fix if it fails.
   */
  blocks: Record<string, { place: string; fix: string } | undefined>;
  charts: readonly Chart[];
  /** The objects of the manifests, if there are charts to check together with them. */
  manifests: object[];
}

const sourcesFilePath = (outdir: string, clusterStack: string): string =>
  join(outdir, "sources", `${clusterStack}.json`);

export function writeSynthSources(
  { config, source, manifests, charts }: Project,
  outdir: string,
  clusterStack: string,
  blocks: () => SynthSources["blocks"],
): void {
  if (!process.env[SYNTH_SOURCES_ENV]) return;
  const manifestLocations = Object.fromEntries(
    manifests.map((each) => [objectKeyOf(each), formatLocation(each.locationOf([]))]),
  );
  const file = sourcesFilePath(outdir, clusterStack);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(
    file,
    JSON.stringify({
      config: { ...config, variables: {} },
      writtenAllowLoss: source.config.allowLoss,
      manifestLocations,
      charts,
      blocks: blocks(),
      manifests: charts.length ? manifests.map(({ object }) => object) : [],
    } satisfies SynthSources),
  );
}

export function readSynthSources(outdir: string, clusterStack: string): SynthSources {
  const sources = JSON.parse(readFileSync(sourcesFilePath(outdir, clusterStack), "utf8")) as SynthSources;
  for (const { values } of sources.charts) registerPasswordsForMasking(values);
  return sources;
}
