// Downloads the charts whose repository needs a password, and looks up the versions that a repository has.
import { randomUUID } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type execa from "execa";
import { createPrivateTempFolder } from "../data/folders";
import { Failure } from "../diagnostics/failure";
import { cachedArchivePath } from "../project/chart-archives";
import type { Chart } from "../project/charts";
import type { ClusterTarget } from "./aws/aws";
import { chartSourceArgs, chartVersionIn, runHelm, HelmError, helmErrorOf, registryAddressOf } from "./helm";

const REPOSITORY_NAME = "private";
const AUTH_ERROR = /\b40[13]\b|unauthorized|denied/i;
const NO_MATCH_ERROR = /version "[^"]*" not found|no chart version found|could not locate a version/i;

/** Puts the chart's archive into the cache, unless it is there or the chart has no `credentials`. */
export async function downloadChart(chart: Chart, target: ClusterTarget): Promise<void> {
  const archive = cachedArchivePath(chart);
  if (!chart.credentials || existsSync(archive)) return;
  await withRepository(chart, target, async ({ run, sourceArgs, folder }) => {
    const result = await run(["pull", ...sourceArgs, "--version", chart.version]);
    if (result.failed) throw await repositoryErrorOf(chart, result);
    const downloadedFile = readdirSync(folder).find((file) => file.endsWith(".tgz")) ?? "";
    const tempFile = `${archive}.${randomUUID()}`;
    mkdirSync(dirname(archive), { recursive: true, mode: 0o700 });
    copyFileSync(join(folder, downloadedFile), tempFile);
    renameSync(tempFile, archive);
  });
}

/** Returns the chart's newest version within a semver range, or undefined if it has none. */
export function findNewestChartVersion(
  chart: Chart,
  target: ClusterTarget,
  range: string,
): Promise<string | undefined> {
  return withRepository(chart, target, async ({ run, sourceArgs }) => {
    const result = await run(["show", "chart", ...sourceArgs, "--version", range]);
    if (result.failed && !NO_MATCH_ERROR.test(result.stderr)) throw await repositoryErrorOf(chart, result);
    return chartVersionIn(result.stdout);
  });
}

interface Repository {
  run(args: string[], input?: string): Promise<execa.ExecaReturnValue>;
  /** The arguments that name the chart. */
  sourceArgs: string[];
  /** Helm's working directory. */
  folder: string;
}

/** Logs in to the chart's repository if it has `credentials`, for as long as `work` runs. */
async function withRepository<T>(
  chart: Chart,
  target: ClusterTarget,
  work: (repository: Repository) => Promise<T>,
): Promise<T> {
  // Helm writes the password into this folder when it logs in.
  const folder = createPrivateTempFolder();
  const env = chart.credentials && { HELM_REGISTRY_CONFIG: join(folder, "registry.json") };
  const run: Repository["run"] = (args, input) => runHelm(args, input, { cwd: folder, env });
  try {
    if (!chart.credentials) return await work({ run, sourceArgs: chartSourceArgs(chart), folder });
    const { username, password } = await readCredentials(chart.credentials, target);
    const address = registryAddressOf(chart);
    const loginArgs = address
      ? ["registry", "login", new URL(address).host]
      : ["repo", "add", REPOSITORY_NAME, chart.repository ?? ""];
    const login = await run([...loginArgs, `--username=${username}`, "--password-stdin"], password);
    if (login.failed) throw await repositoryErrorOf(chart, login);
    return await work({ run, sourceArgs: [address ?? `${REPOSITORY_NAME}/${chart.chart}`], folder });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function repositoryErrorOf(chart: Chart, result: execa.ExecaReturnValue): Promise<HelmError> {
  if (!chart.credentials || !AUTH_ERROR.test(result.stderr))
    return helmErrorOf(chart, result, { canListVersions: false });
  const fix = "check its credentials, and the values that they refer to.";
  return new HelmError(`${chart.repository ?? chart.chart} refused the username and password.`, fix, "repository");
}

async function readCredentials(
  { username, password }: NonNullable<Chart["credentials"]>,
  target: ClusterTarget,
): Promise<Record<"username" | "password", string>> {
  const { readSecretValue } = await import("./aws/secret-value");
  try {
    return {
      username: typeof username === "string" ? username : await readSecretValue(target, username),
      password: await readSecretValue(target, password),
    };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const fix = "check that they exist in the cluster's account and region, and that you may read them.";
    throw new HelmError(`Its credentials could not be read. ${error.message}`, fix);
  }
}
