// Converts the `helm_release` resources of the old Terraform root to `charts`.
import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import * as z from "zod";
import { charts } from "../../../../config/charts";
import { formatKeyPath, mapScalars } from "../../../../data/values";
import { passwordsIn } from "../../../../diagnostics/passwords";
import { parseWithSchema } from "../../../../diagnostics/schema-problems";
import { omitUndefined } from "../../omit-empty";
import type { StateResource } from "./state";

/** Version 2 of the Helm provider has a list of one here. `values` are the merged values, as JSON. */
const releaseMetadata = z.preprocess(
  (value) => [value].flat()[0],
  z.object({ version: z.string(), values: z.string().nullish() }),
);

const helmRelease = z.object({
  name: z.string(),
  namespace: z.string(),
  chart: z.string(),
  repository: z.string().nullish(),
  repository_username: z.string().nullish(),
  repository_password: z.string().nullish(),
  timeout: z.number().nullish(),
  set_sensitive: z.array(z.object({ value: z.string() })).nullish(),
  set_wo_revision: z.number().nullish(),
  postrender: z.unknown().optional(),
  metadata: releaseMetadata,
});

/** What the Helm provider writes into `metadata.values` in the place of a `set_sensitive` value. */
const PROVIDER_MASK = "(sensitive value)";
const DEFAULT_TIMEOUT_SECONDS = 300;
const MAX_TIMEOUT_SECONDS = 840;

export interface ConvertedRelease {
  name: string;
  settings: object;
  /** The secret in Secrets Manager that the settings refer to, and the keys that it needs. */
  secret: { name: string; keys: string[] };
}

export interface ChartFolders {
  oldRoot: string;
  config: string;
}

/** Returns the release as an entry of `charts`, or a sentence that says why it cannot be one. */
export function convertRelease(
  resource: StateResource,
  clusterName: string,
  folders: ChartFolders,
): ConvertedRelease | string {
  const release = helmRelease.safeParse(resource.values).data;
  if (!release) return "Its state is incomplete.";
  const { name, namespace, chart, repository, metadata, timeout } = release;
  const { values, set, set_list } = resource.sensitive_values;
  if (release.set_wo_revision || JSON.stringify([values, set, set_list]).includes("true"))
    return "Terraform marks its values as sensitive, and does not say which of them are the secrets.";
  if (JSON.stringify(release.postrender ?? null).includes("binary_path")) return "It has a post-renderer.";
  const isLocal = !repository && !chart.startsWith("oci://");
  const localPath = resolve(folders.oldRoot, chart);
  if (isLocal && !existsSync(localPath)) return `It has no repository, and ${chart} is not beside the state file.`;

  const secret = { name: `${clusterName}/charts/${name}`, keys: [] as string[] };
  const referTo = (jsonKey: string): object => {
    secret.keys.push(jsonKey);
    return { secretsManager: secret.name, jsonKey };
  };
  const sensitiveValues = (release.set_sensitive ?? []).map(({ value }) => value.replaceAll("\\", "")).filter(Boolean);
  const chartValues = withSecretReferences(JSON.parse(metadata.values || "{}") ?? {}, sensitiveValues, referTo);
  if (secret.keys.length < sensitiveValues.length) return "Not all of its set_sensitive values could be found.";
  const settings = omitUndefined({
    chart: isLocal ? `./${relative(folders.config, localPath)}`.replace("./../", "../") : chart,
    repository: repository || undefined,
    credentials: release.repository_password
      ? { username: release.repository_username, password: referTo("repository_password") }
      : undefined,
    version: isLocal ? undefined : metadata.version,
    namespace: namespace === "default" ? undefined : namespace,
    timeoutSeconds: timeout && timeout !== DEFAULT_TIMEOUT_SECONDS ? Math.min(timeout, MAX_TIMEOUT_SECONDS) : undefined,
    values: omitUndefined(chartValues),
  });
  const [problem] = parseWithSchema(charts, { [name]: settings }).problems;
  return problem
    ? `The config cannot express its ${String(problem.path.at(-1))}.`
    : { name, settings: { ...settings }, secret };
}

/** Replaces each secret value with a reference, and escapes what the config would take for a placeholder. */
function withSecretReferences(values: unknown, sensitiveValues: string[], referTo: (key: string) => object): object {
  const passwordPaths = passwordsIn(values).map(({ path }) => formatKeyPath(path));
  const escapePlaceholders = (text: string): string => text.replace(/\$\{[A-Za-z]\w*\}/g, "$$$&");
  return mapScalars(
    values,
    (value, path) => {
      // The provider does not mask a value whose key has an index or an escaped dot.
      const isSensitive = [PROVIDER_MASK, ...sensitiveValues].some((each) => String(value).includes(each));
      if (isSensitive || passwordPaths.includes(formatKeyPath(path))) return referTo(formatKeyPath(path));
      return typeof value === "string" ? escapePlaceholders(value) : value;
    },
    escapePlaceholders,
  ) as object;
}
