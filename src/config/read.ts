import { dirname, resolve } from "node:path";
import { isRecord, mapScalars, type KeyPath, formatKeyPath } from "../data/values";
import { errorAt, type WithFindings } from "../diagnostics/finding";
import { parseWithSchema } from "../diagnostics/schema-problems";
import { NEWEST_VERSION } from "../eks/versions";
import type { ParsedDocument } from "../yaml/parse";
import { restorePlaceholderBraces, type PlaceholderValues } from "../yaml/placeholders";
import { explainUnsupportedKey } from "./unsupported-keys";
import { type ConfigLayer, layerThatSets, resolveConfigLayers, mergeLayers, readConfigLayer } from "./layers";
import { fillConfigPlaceholders } from "./placeholders";
import { type Config, resolveConfig } from "./resolve";
import { configSchema } from "./schema";

/** A config, and where each part of it was written. */
export interface ConfigSource {
  config: Config;
  locationOf: ParsedDocument["locationOf"];
  /** The top-level keys that were invalid. `config` holds a default or dummy value for each, so checks can continue. */
  invalid: ReadonlySet<string>;
  /** The config merged over its bases and with its placeholders filled, but without defaults. */
  withoutDefaults: ParsedDocument;
  /** The absolute paths of the base files, followed by that of the config file itself. */
  files: string[];
  /** The top-level keys that a base sets. */
  inherited: ReadonlySet<string>;
  /** Resolves a file path that was given at this key. It is relative to the config file that sets the key. */
  pathAt(key: KeyPath, relativePath: string): string;
}

const INVALID_KEY_FALLBACKS: Record<string, unknown> = {
  name: "invalid",
  region: "us-east-1",
  version: "1.99",
  manifests: false,
};

export function readConfigFile(
  path: string,
  variables: PlaceholderValues = {},
): WithFindings<ConfigSource | undefined> {
  const { value: layer, findings } = readConfigLayer(path);
  return layer ? readConfig(layer, variables) : { value: undefined, findings };
}

export function readConfig(
  topDocument: ParsedDocument & { file?: string },
  variables: PlaceholderValues = {},
): WithFindings<ConfigSource | undefined> {
  const { value: layers, findings: layerFindings } = resolveConfigLayers({
    ...topDocument,
    file: topDocument.file ?? resolve("main.ts"),
  } satisfies ConfigLayer);
  if (layerFindings.length) return { value: undefined, findings: layerFindings };
  const source = mergeLayers(layers);
  const uncoercedValue = undoYamlCoercions(source);
  const { value: data, findings: placeholderFindings } = isRecord(uncoercedValue)
    ? fillConfigPlaceholders(restorePlaceholderBraces(uncoercedValue), source, variables)
    : { value: uncoercedValue, findings: [] };
  const { value: parsed, problems: invalidValues } = parseWithSchema(configSchema, data);
  const schemaProblems = invalidValues.map((problem) => {
    const { kind, path } = problem;
    return { ...problem, ...(kind === "unknown" && explainUnsupportedKey(String(path.at(-1)), formatKeyPath(path))) };
  });
  const problems = [...schemaProblems, ...(isRecord(data) ? existingClusterProblems(data) : [])];
  const findings = [
    ...placeholderFindings,
    ...problems.map(({ path, message, fix }) => {
      // Do not print the invalid value of a secret reference: the user may have typed the secret itself.
      const isReference = path.length === 4 && /^(secrets data|charts credentials)$/.test([path[0], path[2]].join(" "));
      const safeMessage = isReference ? message.replace(/ is ["\d].*/s, " is a value.") : message;
      return errorAt(source.locationOf(path), "config-invalid", safeMessage, fix);
    }),
  ];
  if (!isRecord(data)) return { value: undefined, findings };

  const invalid = new Set(problems.map(({ path }) => String(path[0])));
  for (const requiredKey of ["name", "region"]) if (!(requiredKey in data)) invalid.add(requiredKey);
  const validEntries = Object.entries(data).filter(([key]) => !invalid.has(key));
  const fallbackEntries = Object.entries(INVALID_KEY_FALLBACKS).filter(([key]) => invalid.has(key));
  const config = resolveConfig(
    (problems.length === 0 && parsed) || configSchema.parse(Object.fromEntries([...validEntries, ...fallbackEntries])),
  );
  const value: ConfigSource = {
    config,
    invalid,
    locationOf: source.locationOf,
    withoutDefaults: { ...source, value: data },
    files: layers.map(({ file }) => file),
    inherited: new Set(layers.slice(0, -1).flatMap((base) => Object.keys(base.value as object))),
    pathAt: (key, relativePath) => resolve(dirname(layerThatSets(layers, key).file), relativePath),
  };
  return { value, findings };
}

/** The keys that cannot be set with `existingCluster`, because the cluster's owner controls them. */
const CLUSTER_OWNER_KEYS = [
  "version",
  "network",
  "autoMode",
  "ipFamily",
  "serviceCidr",
  "endpoint",
  "secretsEncryption",
  "logging",
  "upgradePolicy",
  "authenticationMode",
  "adopted",
  "zonalShift",
  "controlPlaneTier",
  "hybridNodes",
];

function existingClusterProblems(data: Record<string, unknown>): { path: string[]; message: string; fix: string }[] {
  if (data.existingCluster === true) {
    return CLUSTER_OWNER_KEYS.filter((key) => key in data).map((key) => ({
      path: [key],
      message: `${key} is looked up on an existing cluster, and cannot be set.`,
      fix: "remove it. To manage the control plane too, adopt it with `ekstack import cluster`.",
    }));
  }
  const fix = `add it: a Kubernetes minor version such as "${NEWEST_VERSION}".`;
  return "version" in data ? [] : [{ path: ["version"], message: "version is missing.", fix }];
}

/**
 * Undoes two surprises of YAML: an unquoted 1.30 parses as 1.3, and a key with only comments under it parses as null.
 */
function undoYamlCoercions(source: ParsedDocument): unknown {
  if (!isRecord(source.value)) return source.value;
  const data = Object.fromEntries(Object.entries(source.value).filter(([, value]) => value !== null));
  const { problems } = parseWithSchema(configSchema, data);
  const unquotedPaths = new Set(
    problems.filter(({ kind }) => kind === "unquoted").map(({ path }) => formatKeyPath(path)),
  );
  return mapScalars(data, (value, path) =>
    unquotedPaths.has(formatKeyPath(path)) ? (source.sourceTextAt(path) ?? value) : value,
  );
}
