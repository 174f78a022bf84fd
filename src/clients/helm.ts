import { existsSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { createPrivateTempFolder } from "../data/folders";
import { SUCCESSOR_APIS } from "../eks/kubernetes/removed-apis";
import { cachedArchivePath } from "../project/chart-archives";
import type { Chart } from "../project/charts";
import { cached } from "./cache";

const TIMEOUT_MS = 60_000;

/** Helm could not download or render a chart. If the user's config is the cause, `key` names the chart's setting. */
export class HelmError extends Error {
  constructor(
    message: string,
    readonly fix: string,
    readonly key?: keyof Chart["keyLocations"],
  ) {
    super(message);
  }
}

interface TemplateOptions {
  version?: string;
  /** The APIs that the cluster serves besides the built-in ones, as `GROUP/VERSION` or `GROUP/VERSION/KIND`. */
  apiVersions?: string[];
  isUpgrade?: boolean;
}

let helmFolder: string | undefined;

export async function runHelm(
  args: string[],
  input = "",
  options: Pick<execa.Options, "cwd" | "env"> = {},
): Promise<execa.ExecaReturnValue> {
  // Helm runs in a private folder with its own repository list. With the user's list, it fails if the index of any
  // repository is not cached. In a project folder, it would mistake a subfolder for the chart of the same name.
  const cwd = options.cwd ?? (helmFolder ??= createPrivateTempFolder());
  const env = { HELM_REPOSITORY_CONFIG: join(cwd, "repositories.yaml"), HELM_REPOSITORY_CACHE: cwd, ...options.env };
  return execa("helm", args, { cwd, env, input, reject: false, timeout: TIMEOUT_MS });
}

/** The `oci://` address of a chart that is in a registry. */
export function registryAddressOf({ chart, repository }: Chart): string | undefined {
  const address = repository ? `${repository.replace(/\/$/, "")}/${chart}` : chart;
  return address.startsWith("oci://") ? address : undefined;
}

export function chartSourceArgs(chart: Chart): string[] {
  if (chart.local) return [chart.local.path];
  if (chart.credentials) return [cachedArchivePath(chart)];
  const address = registryAddressOf(chart);
  return address ? [address] : [chart.chart, "--repo", chart.repository ?? ""];
}

/** Returns the output of `helm template`, with hooks and without tests. It is cached, since a pinned chart is fixed. */
export function helmTemplate(chart: Chart, { version, apiVersions = [], isUpgrade }: TemplateOptions): Promise<string> {
  const args = [
    "template",
    chart.name,
    ...chartSourceArgs(chart),
    "--version",
    chart.version,
    "--namespace",
    chart.namespace,
    "--values",
    "-",
    "--skip-tests",
    "--api-versions",
    [...SUCCESSOR_APIS, ...apiVersions].join(),
    ...(version ? ["--kube-version", `v${version}.0`] : []),
    ...(isUpgrade ? ["--is-upgrade"] : []),
  ];
  return cached("charts", [args, chart.values, chart.local], async () => {
    if (chart.credentials && !existsSync(cachedArchivePath(chart)))
      throw new HelmError("It needs a password, and has not been downloaded.", "run `ekstack check`.");
    const result = await runHelm(args, JSON.stringify(chart.values));
    if (result.failed) throw await helmErrorOf(chart, result);
    return result.stdout;
  });
}

const UNREACHABLE_ERROR =
  /dial tcp|no such host|timeout|proxyconnect|x509|tls:|EOF$|\b(40[137]|429|50\d)\b|Forbidden|unauthorized|denied/i;

export async function helmErrorOf(
  chart: Chart,
  result: execa.ExecaReturnValue,
  { canListVersions = true } = {},
): Promise<HelmError> {
  if ("code" in result && result.code === "ENOENT")
    return new HelmError("helm is not on PATH.", "install Helm. The lab has it.");
  const helmMessage = result.stderr.replace(/^(WARNING|Use --debug|Pulled|Digest).*$|^Error: /gm, "").trim();
  const isTemplateError =
    /^(template|execution error|YAML parse error|parse error|values don't meet|chart requires)/.test(helmMessage);
  if (result.timedOut || (!chart.local && !isTemplateError && UNREACHABLE_ERROR.test(helmMessage)))
    return new HelmError(
      helmMessage || "helm did not answer within a minute.",
      "check the network, the address and `helm registry login`.",
    );
  if (/not a valid chart repository/.test(helmMessage))
    return new HelmError(
      `${chart.repository} is not a chart repository: it has no index.yaml.`,
      "correct the URL.",
      "repository",
    );
  if (chart.local || isTemplateError || !/not found|manifest.unknown|name.unknown/i.test(helmMessage))
    return new HelmError(`Helm cannot render it: ${helmMessage}`, "correct its values, or the chart.", "name");

  if (!canListVersions)
    return new HelmError(
      `There is no version ${chart.version} of "${chart.chart}".`,
      "correct one of them.",
      "version",
    );
  const newestVersion = chartVersionIn((await runHelm(["show", "chart", ...chartSourceArgs(chart)])).stdout);
  const repositoryName = chart.repository ?? "The registry";
  return newestVersion
    ? new HelmError(
        `${chart.chart} has no version ${chart.version}.`,
        `write one that it has. The newest is ${newestVersion}.`,
        "version",
      )
    : new HelmError(
        `${repositoryName} has no chart "${chart.chart}".`,
        "correct the name, or the repository.",
        "chart",
      );
}

/** Returns the version in the output of `helm show chart`. */
export function chartVersionIn(chartYaml: string): string | undefined {
  return /^version: "?([^"\s]+)/m.exec(chartYaml)?.[1];
}
