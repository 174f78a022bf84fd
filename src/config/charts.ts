import * as z from "zod";
import type { SecretSource } from "../eks/secrets";
import { patternSchema } from "./fields";
import { namespaceName } from "./kubernetes-names";
import { secretSource } from "./secrets";

const releaseName = patternSchema(
  /^[a-z\d]([a-z\d.-]{0,51}[a-z\d])?$/,
  "a release name of up to 53 lower-case letters, digits, - and .",
);

const credentials = z.strictObject({
  username: z
    .union([z.string().min(1), secretSource])
    .describe("The username, or a reference to it in Secrets Manager or Parameter Store."),
  password: secretSource.describe("A reference to the password in Secrets Manager or Parameter Store."),
});

const chart = z
  .strictObject({
    chart: patternSchema(/\S/, "a name in `repository`, an oci:// address, or the path of a folder or .tgz").describe(
      "The chart to install: its name in `repository`, an `oci://` address, or the path of a folder or `.tgz`, relative to this file.",
    ),
    repository: patternSchema(/^(https?|oci):\/\/[^\s@]+$/, "the URL of a chart repository, with no password in it")
      .optional()
      .describe("The URL of the chart's repository."),
    credentials: credentials
      .optional()
      .describe("The credentials of a repository or registry that requires a password."),
    version: patternSchema(
      /^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/,
      "one exact version, such as 1.19.1. With a range, the version could change between deploys",
    )
      .optional()
      .describe("The chart's exact version. Required, unless the chart is local."),
    namespace: namespaceName
      .default("default")
      .describe("The release's namespace. It is created if it does not exist."),
    valuesFiles: z
      .array(z.string().min(1))
      .default([])
      .describe("Helm values files, relative to this file. Later files override earlier ones."),
    values: z
      .record(z.string(), z.json())
      .default({})
      .describe(
        "Helm values, which override those of `valuesFiles`. Placeholders are filled in both. To read a secret value from AWS, write `{secretsManager: NAME}` or `{ssm: NAME}`, with an optional `jsonKey`.",
      ),
    after: z
      .array(releaseName)
      .default([])
      .describe("The names of other charts that must be installed before this one."),
    timeoutSeconds: z
      .int()
      .min(1)
      .max(840)
      .default(300)
      .describe("How long to wait for the release's pods and hooks before it is rolled back."),
  })
  .refine(
    (given) => given.version ?? isLocalChart(given),
    "a version too: a chart from a repository or a registry must be pinned",
  )
  .refine((given) => !given.credentials || !isLocalChart(given), "no credentials: a local chart is not downloaded");

export const charts = z.record(releaseName, chart);

export type ChartSettings = z.output<typeof chart>;

/** Returns the secrets that `ekstack` must read to download these charts. */
export function credentialSourcesOf(chartsByName: Record<string, ChartSettings>): SecretSource[] {
  return Object.values(chartsByName)
    .flatMap((each) => Object.values(each.credentials ?? {}))
    .filter((given) => typeof given !== "string");
}

export function isLocalChart({ chart, repository }: { chart: string; repository?: string }): boolean {
  return !repository && !chart.startsWith("oci://");
}
