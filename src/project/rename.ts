import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { clusterKey, shortHash } from "../config/names";
import type { Finding } from "../source/finding";
import { shownPath } from "../source/text-file";
import type { Project } from "./project";
import { localStatePath, stateFolder } from "./state";
import { localResources } from "./state-file";

interface Named {
  name: string;
  region: string;
  isLocal: boolean;
}

/**
 * Notes which cluster the config names, and warns of those it named before. No lock can catch a rename: it selects
 * empty state, so Terraform builds a second cluster and never hears of the first.
 */
export function trackName(project: Project): Finding[] {
  const { name, region, state } = project.config;
  const folder = stateFolder(project);
  const record = join(folder, "names", `${basename(project.file)}-${shortHash(relative(folder, project.file))}.json`);
  const current: Named = { name, region, isLocal: state.backend === "local" };
  const recorded = existsSync(record) ? (JSON.parse(readFileSync(record, "utf8")) as Named[]) : [];
  const earlier = recorded.filter((named) => clusterKey(named) !== clusterKey(current));

  // Local state shows whether the earlier cluster is still there. Of remote state we cannot tell offline.
  const mayRun = (named: Named): boolean =>
    !named.isLocal || localResources(localStatePath(project, "cluster", clusterKey(named))).length > 0;
  const next = [...earlier.filter(mayRun), current];
  if (JSON.stringify(next) !== JSON.stringify(recorded)) {
    mkdirSync(dirname(record), { recursive: true });
    writeFileSync(record, JSON.stringify(next));
  }

  return earlier.map((named) => ({
    severity: "warning",
    rule: "cluster-renamed",
    ...project.placeOf([named.name === name ? "region" : "name"]),
    message: `This file named cluster ${named.name} in ${named.region} before.\nA cluster cannot be renamed or moved: deploying builds a second cluster, and leaves the first running if it was deployed.`,
    fix: `restore the name and region, or destroy the first under them. If you want both, give each a config file and delete ${shownPath(record)}.`,
  }));
}
