import { z } from "zod";
import { pattern } from "./fields";
import { namespaceName } from "./kubernetes-names";

const releaseName = pattern(
  /^[a-z\d]([a-z\d.-]{0,51}[a-z\d])?$/,
  "a release name of up to 53 small letters, digits, - and .",
);

const chart = z
  .strictObject({
    chart: pattern(/\S/, "a name in `repository`, an oci:// address, or the path of a folder or .tgz").describe(
      "A name in `repository`, an `oci://` address, or a folder or `.tgz`, relative to this file.",
    ),
    repository: pattern(/^(https?|oci):\/\/[^\s@]+$/, "the URL of a chart repository, with no password in it")
      .optional()
      .describe("The URL of the chart's repository."),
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
      .describe("Values, over those of the files. Placeholders are filled in both."),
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
  );

export const charts = z.record(releaseName, chart);

export type ChartSettings = z.output<typeof chart>;

export function isLocal({ chart, repository }: { chart: string; repository?: string }): boolean {
  return !repository && !chart.startsWith("oci://");
}
