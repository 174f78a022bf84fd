// Reads and hashes the files of a local chart, which is a folder or a .tgz.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import ignore from "ignore";
import { parseTar } from "nanotar";
import { globSync } from "tinyglobby";
import { parseYaml } from "../yaml/parse";
import { readTextFile } from "../yaml/text-file";

const IGNORE_FILE = ".helmignore";

export interface LocalChart {
  /** Absolute. */
  path: string;
  /** A hash of what the chart holds. */
  hash: string;
  /**
   * The hash as state of format 2 has it, which also covers the files that `.helmignore` excludes. Absent if no file is
   * excluded.
   */
  format2Hash?: string;
}

/** Lists the files of a chart's folder, without those that `.helmignore` excludes. */
export function listChartFiles(folder: string): string[] {
  const files = listAllFiles(folder);
  if (!files.includes(IGNORE_FILE)) return files;
  // Unlike Git, Helm trims each line.
  const lines = readTextFile(join(folder, IGNORE_FILE)).split("\n");
  const rules = ignore({ ignorecase: false }).add(lines.map((line) => line.trim()));
  return files.filter((file) => !rules.ignores(file));
}

/** The content of each file of a folder or an archive, by its path within the chart. */
export function readChartContents({ path }: LocalChart): Map<string, Buffer> {
  if (!path.endsWith(".tgz"))
    return new Map(listChartFiles(path).map((file) => [file, readFileSync(join(path, file))]));
  const entries = parseTar(gunzipSync(readFileSync(path))).filter(({ type }) => type === "file");
  return new Map(entries.map(({ name, data }) => [name.replace(/^[^/]+\//, ""), Buffer.from(data ?? [])]));
}

/** Reads the hash and version of a local chart. Returns undefined if there is no chart at this path. */
export function readLocalChart(path: string): { local: LocalChart; version: string } | undefined {
  const chart = existsSync(join(path, "Chart.yaml")) ? readChartFolder(path) : readChartArchive(path);
  const version = chart?.metadata && parseYaml(chart.metadata, path, "config").value[0]?.sourceTextAt(["version"]);
  return version ? { local: chart.local, version } : undefined;
}

interface FoundChart {
  local: LocalChart;
  /** The text of its Chart.yaml. */
  metadata?: string;
}

function readChartFolder(path: string): FoundChart {
  const files = listChartFiles(path);
  const allFiles = listAllFiles(path);
  const format2Hash = files.length < allFiles.length ? hashOfFiles(path, allFiles) : undefined;
  const local = { path, hash: hashOfFiles(path, files), format2Hash };
  return { local, metadata: readTextFile(join(path, "Chart.yaml")) };
}

function readChartArchive(path: string): FoundChart | undefined {
  if (!path.endsWith(".tgz") || !statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
  const bytes = readFileSync(path);
  const hash = createHash("sha256").update(bytes).digest("hex").slice(0, 8);
  try {
    const metadata = parseTar(gunzipSync(bytes)).find(({ name }) => /^[^/]+\/Chart\.yaml$/.test(name))?.text;
    return { local: { path, hash }, metadata };
  } catch {
    return undefined;
  }
}

function listAllFiles(folder: string): string[] {
  return globSync("**", {
    cwd: folder,
    dot: true,
    ignore: ["**/.git", "**/node_modules", "**/cdktf.out*", "**/.ekstack", "**/.DS_Store"],
  }).sort();
}

function hashOfFiles(folder: string, files: readonly string[]): string {
  const hash = createHash("sha256");
  for (const file of files) hash.update(`${file}\0`).update(readFileSync(join(folder, file)));
  return hash.digest("hex").slice(0, 8);
}
