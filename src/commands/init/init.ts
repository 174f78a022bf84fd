import { lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Failure } from "../../diagnostics/failure";
import { displayPath } from "../../yaml/text-file";
import {
  starterAppFiles,
  starterConfigFiles,
  GITIGNORE_ENTRIES,
  INSTALLED_PACKAGE_PATH,
  PACKAGE_DIR,
} from "./starter-files";
import { readPackageJson, typeScriptRunCommand, addScriptsAndDependencies } from "./package-json";

export interface InitResult {
  files: { path: string; action: "created" | "updated" | "kept" }[];
  notes: string[];
  /** The command that runs `ekstack demo` in the new project. */
  start: string;
}

/** Creates a project in `folder`. It adds to package.json and .gitignore, and changes no other existing file. */
export function initProject(folder: string): InitResult {
  const dir = resolve(folder);
  if (dir === PACKAGE_DIR)
    throw new Failure("This is ekstack's own folder.", "name a new one: ekstack init ../my-cluster");
  try {
    return writeProjectFiles(dir);
  } catch (error) {
    const { syscall, message } = error as NodeJS.ErrnoException;
    if (!syscall) throw error;
    throw new Failure(
      `No project can be created in ${displayPath(dir)}: ${message}`,
      "name a folder that you may write to.",
    );
  }
}

function writeProjectFiles(dir: string): InitResult {
  const fileExists = (path: string): boolean => Boolean(lstatSync(join(dir, path), { throwIfNoEntry: false }));
  const existingPackage = readPackageJson(dir);
  const { json, notes } = addScriptsAndDependencies(existingPackage.json, dir);

  // The starter manifests belong to the starter config. Beside an existing config, they would be deployed unasked.
  const configFiles = fileExists("eks.yaml") ? { "eks.yaml": "" } : starterConfigFiles();
  const starterFiles = { ...starterAppFiles(typeScriptRunCommand(json, "main.ts")), ...configFiles };
  const gitignoreText = fileExists(".gitignore") ? readFileSync(join(dir, ".gitignore"), "utf8") : "";
  const mergedFiles = {
    "package.json": existingPackage.format(json),
    ".gitignore": addGitignoreEntries(gitignoreText),
  };
  if (fileExists("main.ts") && !readFileSync(join(dir, "main.ts"), "utf8").includes("ClusterStack")) {
    notes.push(
      `Your main.ts creates no ClusterStack. To add the stacks to it, see ${INSTALLED_PACKAGE_PATH}/docs/install.md.`,
    );
  }

  const files = Object.entries({ ...starterFiles, ...mergedFiles }).map(([path, text]): InitResult["files"][number] => {
    const file = join(dir, path);
    const alreadyExists = fileExists(path);
    if (alreadyExists && (path in starterFiles || readFileSync(file, "utf8") === text)) return { path, action: "kept" };
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
    return { path, action: alreadyExists ? "updated" : "created" };
  });
  return { files, notes, start: json.scripts?.start === "ekstack demo" ? "npm start" : "npx ekstack demo" };
}

function addGitignoreEntries(text: string): string {
  const normalizeEntry = (line: string): string => line.trim().replace(/^\/|\/$/g, "");
  const existingEntries = text.split("\n").map(normalizeEntry);
  const missingLines = GITIGNORE_ENTRIES.filter((line) => !existingEntries.includes(normalizeEntry(line))).map(
    (line) => `${line}\n`,
  );
  return missingLines.length ? `${text}${/[^\n]$/.test(text) ? "\n" : ""}${missingLines.join("")}` : text;
}
