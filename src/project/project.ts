import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { partition } from "es-toolkit/array/partition";
import { runRules } from "../check/check";
import { roleNamesOf } from "../config/names";
import { type ConfigSource, readConfig, readConfigFile } from "../config/read";
import type { Config } from "../config/resolve";
import type { ConfigInput } from "../config/schema";
import { escapeTokenMarkers } from "../data/tokens";
import { Failure } from "../diagnostics/failure";
import {
  type Finding,
  formatFindingCounts,
  formatFinding,
  hasErrors,
  type WithFindings,
  MAX_FINDINGS,
} from "../diagnostics/finding";
import { registerPasswordsForMasking } from "../diagnostics/mask";
import type { Manifest } from "../manifests/manifest";
import { DUMMY_VALUES } from "../manifests/placeholders";
import { readManifestFolders, unknownPlaceholderIn } from "../manifests/read";
import { documentFromValue } from "../yaml/parse";
import type { PlaceholderValues } from "../yaml/placeholders";
import { displayPath } from "../yaml/text-file";
import { writtenChartValues } from "./written-chart-values";
import { type Chart, readCharts } from "./charts";
import { manifestFolders } from "./manifest-folders";
import { withOneRunLists } from "./one-run-lists";
import { withPodSubnets } from "./pod-subnets";

export interface ProjectOptions {
  /** The path of a config file, or the same data as an object. Defaults to `EKSTACK_CONFIG`, then `eks.yaml`. */
  config?: string | ConfigInput;
  /** Values for placeholders. They override the config's variables and the built-in ones. */
  variables?: PlaceholderValues;
  /** An ISO date, for rules about support periods. */
  today?: string;
}

declare const checked: unique symbol;

/** A config and its manifests that passed every check. Only `loadProject` creates one. */
export interface Project {
  readonly [checked]: true;
  readonly config: Config;
  /** The absolute path of the config file. Paths in the config are relative to its folder. */
  readonly file: string;
  readonly locationOf: ConfigSource["locationOf"];
  readonly source: ConfigSource;
  readonly manifests: readonly Manifest[];
  readonly charts: readonly Chart[];
  /** The user's values for placeholders. */
  readonly variables: PlaceholderValues;
  /** The variables that the app supplied in code. Only these can contain CDKTF tokens. */
  readonly variablesFromCode: PlaceholderValues;
  /** Whether the app supplied the config as an object, and not as a file. */
  readonly isFromCode: boolean;
  /** Warnings and notes. */
  readonly findings: readonly Finding[];
  /** The errors for unknown placeholders, which are deferred because `KubeStack` may still be given their values. */
  readonly unfilled: readonly Finding[];
}

/** Thrown when the config or a manifest has errors. It holds every finding. */
export class Refusal extends Failure {
  constructor(readonly findings: readonly Finding[]) {
    super(`${findings.map(formatFinding).join("\n\n")}\n\nRefused: ${formatFindingCounts(findings)}.`, undefined, 1);
  }
}

/** Reads and checks the config and its manifests. Throws a `Refusal` if they have errors. */
export function loadProject(options: ProjectOptions = {}): Project {
  return loadAndCheck(options, () => false);
}

function loadAndCheck(options: ProjectOptions, isDeferrable: (finding: Finding) => boolean): Project {
  const { value, findings: allFindings } = readProject(options);
  const findings = allFindings.filter((finding) => !isDeferrable(finding));
  if (!value || hasErrors(findings)) throw new Refusal(allFindings);
  const isFromCode = typeof options.config === "object";
  const variablesFromCode = {
    ...(isFromCode && value.config.variables),
    ...escapeTokenMarkers(variablesFromCli()),
    ...options.variables,
  };
  const project: Omit<Project, typeof checked> = {
    ...value,
    config: withOneRunLists(value.config),
    isFromCode,
    variablesFromCode,
    findings,
    unfilled: allFindings.filter(isDeferrable),
  };
  return project as Project;
}

/** `loadProject` for a CDKTF app: prints the findings and exits, where cdktf would show an exception twice. */
export function loadProjectOrExit(options: ProjectOptions = {}): Project {
  try {
    return loadAndCheck(options, (finding) => unknownPlaceholderIn(finding) !== undefined);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    exitWith(error);
  }
}

/** Finishes the check that `loadProjectOrExit` deferred: exits if the stack has no value for a placeholder either. */
export function exitIfUnfilled({ unfilled, findings }: Project, variables: PlaceholderValues): void {
  const remainingErrors = unfilled.filter((finding) => !Object.hasOwn(variables, unknownPlaceholderIn(finding) ?? ""));
  if (remainingErrors.length) exitWith(new Refusal(sortAndLimitFindings([...findings, ...remainingErrors])));
}

/** Prints a failure and exits. In a CDKTF app, an exception would bury the message under a stack trace. */
export function exitWith({ text, exitCode }: Failure): never {
  console.error(text);
  process.exit(exitCode);
}

/** Reads and checks as far as the files allow, and returns every finding. */
export function readProject(
  options: ProjectOptions,
): WithFindings<
  Pick<Project, "config" | "file" | "locationOf" | "source" | "manifests" | "charts" | "variables"> | undefined
> {
  const { value, findings } = readProjectFiles(options);
  if (!value) return { value, findings };
  const { source, file, manifests, charts, variables } = value;
  const allFindings = [...findings, ...runRules(source, manifests, todayOf(options), writtenChartValues(source))];
  return {
    value: { config: source.config, file, locationOf: source.locationOf, source, manifests, charts, variables },
    findings: sortAndLimitFindings(allFindings),
  };
}

export interface ProjectFiles extends Pick<Project, "file" | "source" | "manifests" | "charts" | "variables"> {
  /** The absolute paths of the files that the manifests came from. */
  manifestFiles: readonly string[];
}

/** Reads the config, its manifests and its charts, without running the rules. */
export function readProjectFiles(options: ProjectOptions): WithFindings<ProjectFiles | undefined> {
  const { value: source, findings, file } = readProjectConfig(options);
  if (!source) return { value: undefined, findings };
  const variables = { ...source.config.variables, ...variablesFromCli(), ...options.variables };
  const folders = manifestFolders(source);
  const values = offlinePlaceholderValues(source.config, variables);
  const manifests = readManifestFolders(folders.value, values);
  const charts = readCharts(source, values);
  for (const chart of charts.value) registerPasswordsForMasking(chart.values);
  return {
    value: {
      source,
      file,
      variables,
      manifests: manifests.value.map((manifest) => withPodSubnets(manifest, source.config)),
      charts: charts.value,
      manifestFiles: manifests.files,
    },
    findings: [...findings, ...folders.findings, ...charts.findings, ...manifests.findings],
  };
}

export function todayOf({ today }: ProjectOptions): string {
  return today ?? new Date().toISOString().slice(0, 10);
}

export function configPath(explicitPath?: string): string {
  return resolve(explicitPath ?? (process.env.EKSTACK_CONFIG || "eks.yaml"));
}

/** Reads only the config, without running the rules. */
export function readProjectConfig({
  config,
  variables,
}: ProjectOptions): WithFindings<ConfigSource | undefined> & { file: string } {
  const variableOverrides = { ...variablesFromCli(), ...variables };
  if (typeof config === "object")
    return { ...readConfig(documentFromValue(config, "main.ts"), variableOverrides), file: resolve("main.ts") };
  const file = configPath(config);
  if (!existsSync(file)) {
    const fix = "run this in the project's folder, or name the config with --config or EKSTACK_CONFIG.";
    throw new Failure(`${displayPath(file)} does not exist.`, fix);
  }
  return { ...readConfigFile(file, variableOverrides), file };
}

/** Returns the values for placeholders in offline checks, with dummy values for what only a live cluster can supply. */
export function offlinePlaceholderValues(config: Config | undefined, variables: PlaceholderValues): PlaceholderValues {
  const valuesFromConfig = config && {
    cluster_name: config.name,
    region: config.region,
    partition: config.partition,
    account_id: config.accountId ?? DUMMY_VALUES.account_id,
    node_role_name: roleNamesOf(config).nodes,
  };
  return { ...DUMMY_VALUES, ...valuesFromConfig, ...variables };
}

export function sortAndLimitFindings(findings: readonly Finding[]): Finding[] {
  const fileOrder = new Map([...new Set(findings.map(({ file }) => file))].map((file, index) => [file, index]));
  const [errors, others] = partition(findings, ({ severity }) => severity === "error");
  const limitedFindings = findings.length > MAX_FINDINGS ? [...errors, ...others].slice(0, MAX_FINDINGS) : findings;
  const sortedFindings = limitedFindings.toSorted(
    (a, b) => (fileOrder.get(a.file) ?? 0) - (fileOrder.get(b.file) ?? 0) || a.line - b.line,
  );
  const last = sortedFindings.at(-1);
  if (!last || limitedFindings === findings) return sortedFindings;
  const message = `There are more than ${MAX_FINDINGS} findings, so the list is cut short here.`;
  return [
    ...sortedFindings,
    { ...last, severity: "note", rule: "too-many-findings", message, fix: "fix these, and check again." },
  ];
}

/** The environment variable that passes `--var` to the CDKTF app, which runs in a separate process. */
export const VARIABLES_ENV = "EKSTACK_VARIABLES";

function variablesFromCli(): PlaceholderValues {
  return JSON.parse(process.env[VARIABLES_ENV] || "{}") as PlaceholderValues;
}
