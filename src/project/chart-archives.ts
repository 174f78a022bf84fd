// The Helm provider would keep a repository's password in the state. So a chart that needs one is downloaded by
// `ekstack`, and the stack gets its archive.
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { createTar } from "nanotar";
import { cacheFolder } from "../data/folders";
import { shortHash } from "../eks/names";

interface RemoteChart {
  chart: string;
  repository?: string;
  version: string;
}

/** Where the archive is kept once it has been downloaded. */
export function cachedArchivePath({ chart, repository = "", version }: RemoteChart): string {
  return join(cacheFolder(), "chart-archives", ...[repository, chart, `${version}.tgz`].map(safePathSegment));
}

function safePathSegment(text: string): string {
  return `${shortHash(text)}-${text.replace(/[^\w.-]/g, "_").slice(-100)}`;
}

/** Returns the path of the archive, relative to the stack's folder. */
export function archivePathInStack({ chart, repository, version }: RemoteChart): string {
  return `./charts/downloaded/${shortHash(JSON.stringify([repository, chart, version]))}/${basename(chart)}.tgz`;
}

/** Copies the archive into the stack. If it has not been downloaded, writes a stub chart that fails with `reason`. */
export function copyArchiveIntoStack(chart: RemoteChart, stackFolder: string, reason: string): void {
  const file = join(stackFolder, archivePathInStack(chart));
  if (!existsSync(cachedArchivePath(chart))) return writeStubChart(file, chart.version, reason);
  mkdirSync(dirname(file), { recursive: true });
  copyFileSync(cachedArchivePath(chart), file);
}

/**
 * The provider loads a release's chart in every plan, but only to read its version. A stub serves for that, and fails
 * any attempt to render it, so that it can never be installed.
 */
export function writeStubChart(file: string, version: string, reason: string): void {
  const archive = createTar([
    { name: "unavailable/Chart.yaml", data: JSON.stringify({ apiVersion: "v2", name: "unavailable", version }) },
    { name: "unavailable/values.yaml", data: "{}" },
    { name: "unavailable/reason.txt", data: reason.replace(/\s+/g, " ") },
    { name: "unavailable/templates/chart.yaml", data: '{{ fail (.Files.Get "reason.txt") }}' },
  ]);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, gzipSync(archive));
}

/**
 * Helm prefers a local file with a chart's name to the chart in the repository. Returns that file's path within the
 * stack's folder, or undefined if it is not safe to write there.
 */
export function chartOverridePath({ chart, repository }: Omit<RemoteChart, "version">): string | undefined {
  const name = repository?.startsWith("oci://") ? `${repository}/${chart}` : chart;
  const isRegistry = name.startsWith("oci://") && !name.includes("..") && process.platform !== "win32";
  const isPlainName = /^[\w-]+$/.test(name) && !["charts", "assets"].includes(name);
  return isRegistry || isPlainName ? name : undefined;
}
