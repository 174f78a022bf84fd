// Restricts the permissions of local state. It holds every value of the stacks, and Terraform creates its files
// world-readable.
import { chmodSync, existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Config } from "../config/resolve";
import { clusterKey } from "../eks/names";
import { localStatePath, type ProjectLocation, stateFolder } from "./state";

const FOLDER_MODE = 0o700;
const FILE_MODE = 0o600;

/** Makes local state accessible only to its owner, for this cluster and for those that the config named before. */
export function restrictLocalState(
  project: ProjectLocation,
  formerClusters: readonly Pick<Config, "name" | "region">[],
): void {
  if (project.config.state.backend === "local") createEmptyState(project);
  const root = stateFolder(project);
  // Leave the mode of a folder that the user chose alone: it may hold other files, and other people may use it.
  if (!process.env.EKSTACK_STATE_DIR) chmodIfPossible(root, FOLDER_MODE);
  const folders = [project.config, ...formerClusters].map((cluster) => join(root, clusterKey(cluster)));
  for (const folder of folders.filter((each) => existsSync(each))) {
    chmodIfPossible(folder, FOLDER_MODE);
    for (const name of readdirSync(folder).filter((each) => each.includes(".tfstate")))
      chmodIfPossible(join(folder, name), FILE_MODE);
  }
}

/** Creates the state files with a private mode. Terraform treats an empty file as no state, and keeps its mode. */
function createEmptyState(project: ProjectLocation): void {
  for (const stack of ["cluster", "kube"] as const) {
    const path = localStatePath(project, stack);
    mkdirSync(dirname(path), { recursive: true, mode: FOLDER_MODE });
    for (const file of [path, `${path}.backup`].filter((each) => !existsSync(each)))
      writeFileSync(file, "", { flag: "a", mode: FILE_MODE });
  }
}

function chmodIfPossible(path: string, mode: number): void {
  try {
    chmodSync(path, mode);
  } catch (error) {
    // A lock file may have been deleted, a file may be another user's, and some file systems have no modes.
    if (!["ENOENT", "EPERM", "ENOTSUP", "EROFS"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}
