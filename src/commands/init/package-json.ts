import { existsSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { isRecord } from "../../data/values";
import { Failure } from "../../diagnostics/failure";
import { readJsonObject } from "../../yaml/json-file";
import { readTextFile, displayPath } from "../../yaml/text-file";
import { PACKAGE_DIR, TEST_FILE } from "./starter-files";

type StringMap = Record<string, string>;

export interface PackageJson {
  type?: string;
  scripts?: StringMap;
  dependencies?: StringMap;
  devDependencies?: StringMap;
  optionalDependencies?: StringMap;
}

/** The packages that the project's own files import or run. */
const REQUIRED_PACKAGES = ["@cdktf/provider-aws", "@cdktf/provider-kubernetes", "@types/node", "cdktf", "constructs"];

const dependenciesOf = (json: PackageJson): StringMap => ({
  ...json.optionalDependencies,
  ...json.devDependencies,
  ...json.dependencies,
});
const readDependencies = (dir: string): StringMap =>
  existsSync(join(dir, "package.json")) ? dependenciesOf(readJsonObject(join(dir, "package.json"))) : {};

/** Returns the package.json of `dir`, or a new one, and a function that formats it with the same layout. */
export function readPackageJson(dir: string): { json: PackageJson; format(json: PackageJson): string } {
  const file = join(dir, "package.json");
  const name = basename(dir).toLowerCase().match(/[a-z0-9]+/g)?.join("-") ?? "cluster"; // prettier-ignore
  const json: Record<string, unknown> = existsSync(file) ? readJsonObject(file) : { name, private: true };
  const invalidKey = ["scripts", "dependencies", "devDependencies"].find((key) => key in json && !isRecord(json[key]));
  if (invalidKey) throw new Failure(`${displayPath(file)} has "${invalidKey}" that is not an object.`, "fix it.");

  const text = existsSync(file) ? readTextFile(file) : "";
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  return { json, format: (data) => `${JSON.stringify(data, null, indent)}\n`.replaceAll("\n", newline) };
}

/**
 * Returns the command that runs a TypeScript file. In an ES module package, Node would load the entry file without the
 * TypeScript loader, so the command loads it with `require`.
 */
export function typeScriptRunCommand({ type }: PackageJson, file: string): string {
  return `node -r ekstack/register ${type === "module" ? `-e "require('./${file}')"` : file}`;
}

/**
 * Returns the dependency specifier for the running copy of ekstack. A bare version would resolve against the npm
 * registry, where this project does not own the name.
 */
function ekstackDependencySpecifier(dir: string): string {
  const hostProjectDir = basename(dirname(PACKAGE_DIR)) === "node_modules" ? resolve(PACKAGE_DIR, "../..") : undefined;
  const specifier = hostProjectDir && readDependencies(hostProjectDir).ekstack;
  if (!hostProjectDir || !specifier) return `file:${relative(dir, PACKAGE_DIR)}`;
  return specifier.startsWith("file:")
    ? `file:${relative(dir, resolve(hostProjectDir, specifier.slice(5)))}`
    : specifier;
}

/** Adds the missing scripts and dependencies. `notes` lists the scripts that the user has defined differently. */
export function addScriptsAndDependencies(json: PackageJson, dir: string): { json: PackageJson; notes: string[] } {
  const starterScripts: StringMap = {
    start: "ekstack demo",
    plan: "ekstack plan",
    deploy: "ekstack deploy",
    test: typeScriptRunCommand(json, TEST_FILE),
  };
  // `npm init` writes a test script that only fails.
  const userScripts = Object.entries(json.scripts ?? {}).filter(
    ([, command]) => !command.includes("no test specified"),
  );
  const scripts = { ...Object.fromEntries(userScripts), ...starterScripts, ...Object.fromEntries(userScripts) };
  const notes = Object.entries(starterScripts)
    .filter(([name, command]) => scripts[name] !== command)
    .map(([name, command]) => `Your "${name}" script is kept. Ours would run: ${command}`);

  const ekstackDependencies = readDependencies(PACKAGE_DIR);
  const existingDependencies = dependenciesOf(json);
  const requiredDependencies = [
    ["ekstack", ekstackDependencySpecifier(dir)],
    ...REQUIRED_PACKAGES.map((name) => [name, ekstackDependencies[name]]),
  ] as [string, string][];
  const dependencyEntries = [
    ...Object.entries(json.dependencies ?? {}),
    ...requiredDependencies.filter(([name]) => !(name in existingDependencies)),
  ];
  const dependencies = Object.fromEntries(dependencyEntries.toSorted(([a], [b]) => a.localeCompare(b, "en")));
  return { json: { ...json, scripts, dependencies }, notes };
}
