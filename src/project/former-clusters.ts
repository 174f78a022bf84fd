// A new name, region or backend selects an empty state, so Terraform cannot know about the earlier cluster. A history
// file in the state folder therefore keeps the names, regions and backends that each config file has used.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { Config } from "../config/resolve";
import { clusterKey, shortHash } from "../eks/names";
import { type ProjectLocation, stateFolder } from "./state";

/** A cluster that a config file has named, and its state backend. History files of format 1 do not have `state`. */
type HistoryEntry = Pick<Config, "name" | "region"> & Partial<Pick<Config, "state">>;

/** The number of history entries to keep: enough for every rename, and for the typos between them. */
const MAX_HISTORY_ENTRIES = 20;

/** Identifies a history file. An app may build several configs in code, which differ only by their stack ids. */
type HistoryOwner = ProjectLocation & { isFromCode?: boolean; stackId?: string };

function historyFilePath(project: HistoryOwner): string {
  const { file, isFromCode, stackId = "cluster" } = project;
  const folder = stateFolder(project);
  const configId = relative(folder, file) + (isFromCode && stackId !== "cluster" ? ` ${stackId}` : "");
  return join(folder, "names", `${basename(file)}-${shortHash(configId)}.json`);
}

/** Reads the history of the config file, oldest entry first. */
function readHistory(project: HistoryOwner): HistoryEntry[] {
  const file = historyFilePath(project);
  return JSON.parse((existsSync(file) && readFileSync(file, "utf8")) || "[]") as HistoryEntry[];
}

export function recordClusterInHistory(project: HistoryOwner): void {
  const { name, region, state } = project.config;
  const currentEntry = JSON.stringify({ name, region, state });
  const previousEntries = readHistory(project).map((each) => JSON.stringify(each));
  if (previousEntries.at(-1) === currentEntry) return;
  const entries = [...previousEntries.filter((each) => each !== currentEntry), currentEntry].slice(
    -MAX_HISTORY_ENTRIES,
  );
  mkdirSync(dirname(historyFilePath(project)), { recursive: true });
  writeFileSync(historyFilePath(project), `[${entries.join(",\n")}]`);
}

/** The other clusters that the file has named, apart from those that it lists under `formerClusters`. */
export function formerClusters(project: HistoryOwner): HistoryEntry[] {
  const { config } = project;
  const otherClusters = readHistory(project).filter(
    (each) => clusterKey(each) !== clusterKey(config) && !config.formerClusters.includes(`${each.region}/${each.name}`),
  );
  return [...new Map(otherClusters.map((each) => [clusterKey(each), each])).values()];
}

/** The other backends in which the file has kept this cluster's state, latest first. */
export function formerBackends(project: HistoryOwner): Config["state"][] {
  const { config } = project;
  const backends = readHistory(project).flatMap(
    (each) => (clusterKey(each) === clusterKey(config) && each.state) || [],
  );
  const serializedBackends = [...backends.reverse(), { backend: "local" }].map((state) => JSON.stringify(state));
  return [...new Set(serializedBackends)]
    .filter((state) => state !== JSON.stringify(config.state))
    .map((state) => JSON.parse(state) as Config["state"]);
}
