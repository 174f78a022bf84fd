import { z } from "zod";
import type { SecretSource } from "../eks/secrets";
import { pattern } from "./fields";
import { namespaceName } from "./kubernetes-names";
import { secretSource } from "./secrets";

const releaseName = pattern(
  /^[a-z\d]([a-z\d.-]{0,51}[a-z\d])?$/,
  "a release name of up to 53 small letters, digits, - and .",
);

const credentials = z.strictObject({
  username: z.union([z.string().min(1), secretSource]).describe("The username, or where it is kept."),
  password: secretSource.describe("Where the password is kept."),
});

const chart = z
  .strictObject({
    chart: pattern(/\S/, "a name in `repository`, an oci:// address, or the path of a folder or .tgz").describe(
      "A name in `repository`, an `oci://` address, or a folder or `.tgz`, relative to this file.",
    ),
    repository: pattern(/^(https?|oci):\/\/[^\s@]+$/, "the URL of a chart repository, with no password in it")
      .optional()
      .describe("The URL of the chart's repository."),
    credentials: credentials.optional().describe("For a repository or a registry that needs a password."),
    version: pattern(/^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/, "one exact version, such as 1.19.1. A range would float")
      .optional()
      .describe("The chart's exact version. Required, unless the chart is local."),
    namespace: namespaceName.default("default").describe("The release's namespace. It is made if it is absent."),
    valuesFiles: z
      .array(z.string().min(1))
      .default([])
      .describe("Files of values, relative to this file. Later ones win."),
    values: z
      .record(z.string(), z.json())
      .default({})
      .describe(
        "Values, over those of the files. Placeholders are filled in both. `{secretsManager: NAME}` or `{ssm: NAME}`, with an optional `jsonKey`, stands for a secret value.",
      ),
    after: z.array(releaseName).default([]).describe("Charts to wait for."),
    timeoutSeconds: z
      .int()
      .min(1)
      .max(840)
      .default(300)
      .describe("How long its pods and hooks may take, before it is rolled back."),
  })
  .refine(
    (given) => given.version ?? isLocal(given),
    "a version too: a chart from a repository or a registry is pinned",
  )
  .refine((given) => !given.credentials || !isLocal(given), "no credentials: a local chart is not downloaded");

export const charts = z.record(releaseName, chart);

export type ChartSettings = z.output<typeof chart>;

/** What `ekstack` reads to download these charts. */
export function credentialSourcesOf(all: Record<string, ChartSettings>): SecretSource[] {
  return Object.values(all)
    .flatMap((each) => Object.values(each.credentials ?? {}))
    .filter((given) => typeof given !== "string");
}

export function isLocal({ chart, repository }: { chart: string; repository?: string }): boolean {
  return !repository && !chart.startsWith("oci://");
}
