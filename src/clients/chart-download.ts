// Downloads the charts whose repository needs a password.
import { randomUUID } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { createPrivateTempFolder } from "../data/folders";
import { Failure } from "../diagnostics/failure";
import { cachedArchivePath } from "../project/chart-archives";
import type { Chart } from "../project/charts";
import type { ClusterTarget } from "./aws/aws";
import { runHelm, HelmError, helmErrorOf, registryAddressOf } from "./helm";

const REPOSITORY_NAME = "private";
const AUTH_ERROR = /\b40[13]\b|unauthorized|denied/i;

/** Puts the chart's archive into the cache, unless it is there or the chart has no `credentials`. */
export async function downloadChart(chart: Chart, target: ClusterTarget): Promise<void> {
  const archive = cachedArchivePath(chart);
  if (!chart.credentials || existsSync(archive)) return;
  const { username, password } = await readCredentials(chart.credentials, target);
  // Helm writes the password into this folder when it logs in.
  const folder = createPrivateTempFolder();
  const env = { HELM_REGISTRY_CONFIG: join(folder, "registry.json") };
  const run = async (args: string[], input?: string): Promise<void> => {
    const result = await runHelm(args, input, { cwd: folder, env });
    if (!result.failed) return;
    if (!AUTH_ERROR.test(result.stderr)) throw await helmErrorOf(chart, result, { canListVersions: false });
    const fix = "check its credentials, and the values that they refer to.";
    throw new HelmError(`${chart.repository ?? chart.chart} refused the username and password.`, fix, "repository");
  };
  try {
    const address = registryAddressOf(chart);
    const loginArgs = address
      ? ["registry", "login", new URL(address).host]
      : ["repo", "add", REPOSITORY_NAME, chart.repository ?? ""];
    await run([...loginArgs, `--username=${username}`, "--password-stdin"], password);
    await run(["pull", address ?? `${REPOSITORY_NAME}/${chart.chart}`, "--version", chart.version]);
    const downloadedFile = readdirSync(folder).find((file) => file.endsWith(".tgz")) ?? "";
    const tempFile = `${archive}.${randomUUID()}`;
    mkdirSync(dirname(archive), { recursive: true, mode: 0o700 });
    copyFileSync(join(folder, downloadedFile), tempFile);
    renameSync(tempFile, archive);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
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
