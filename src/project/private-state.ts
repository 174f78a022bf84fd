// A state holds every value of the stacks, and Terraform makes its files readable by everyone.
import { chmodSync, existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Config } from "../config/resolve";
import { clusterKey } from "../eks/names";
import { localStatePath, type Placed, stateFolder } from "./state";

const FOLDER_MODE = 0o700;
const FILE_MODE = 0o600;

/** Leaves local state to its owner alone: that of this cluster, and of those that the config named before. */
export function restrictLocalState(project: Placed, former: readonly Pick<Config, "name" | "region">[]): void {
  if (project.config.state.backend === "local") createEmptyState(project);
  const root = stateFolder(project);
  // A folder that the user has chosen may hold other things, and serve other people.
  if (!process.env.EKSTACK_STATE_DIR) restrict(root, FOLDER_MODE);
  const folders = [project.config, ...former].map((cluster) => join(root, clusterKey(cluster)));
  for (const folder of folders.filter((each) => existsSync(each))) {
    restrict(folder, FOLDER_MODE);
    for (const name of readdirSync(folder).filter((each) => each.includes(".tfstate")))
      restrict(join(folder, name), FILE_MODE);
  }
}

/** Terraform takes an empty file for no state, and keeps the mode of a file that it writes to. */
function createEmptyState(project: Placed): void {
  for (const stack of ["cluster", "kube"] as const) {
    const path = localStatePath(project, stack);
    mkdirSync(dirname(path), { recursive: true, mode: FOLDER_MODE });
    for (const file of [path, `${path}.backup`].filter((each) => !existsSync(each)))
      writeFileSync(file, "", { flag: "a", mode: FILE_MODE });
  }
}

function restrict(path: string, mode: number): void {
  try {
    chmodSync(path, mode);
  } catch (error) {
    // A lock file may have gone, a file may be another user's, and some file systems have no modes.
    if (!["ENOENT", "EPERM", "ENOTSUP", "EROFS"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}
