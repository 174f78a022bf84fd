import { isDeepStrictEqual } from "node:util";
import { addonsOf } from "../../config/addons";
import { readConfig } from "../../config/read";
import type { Config } from "../../config/resolve";
import { Failure } from "../../diagnostics/failure";
import { BUILT_IN_POOLS, type BuiltInPool } from "../../manifests/kinds/built-in-pools";
import { parseYaml } from "../../yaml/parse";
import { withEmptyEntry, withItems, withoutKey, withValue } from "./yaml-splice";

/** Maps the text of a config to the edited text. It changes nothing if the edit has already been made. */
export type ConfigTextEdit = (text: string) => string;

function parseValidConfig(text: string): Config | undefined {
  const [document] = parseYaml(text.replace(/^\uFEFF/, ""), "", "config").value;
  const read = document && readConfig(document);
  return read?.findings.length === 0 ? read.value?.config : undefined;
}

/** Builds an edit that fails unless the edited text parses to exactly the expected config. */
function verifiedEdit(
  what: string,
  change: (text: string, config: Config) => [string, Partial<Config>],
): ConfigTextEdit {
  return (text) => {
    const config = parseValidConfig(text);
    if (config) {
      const [next, expected] = change(text, config);
      if (isDeepStrictEqual(parseValidConfig(next), { ...config, ...expected })) return next;
    }
    throw new Failure(
      `The config cannot be edited to ${what} without changing something else in it.`,
      "write out the YAML aliases and merge keys (* and <<) that reach that part, and run this again.",
    );
  };
}

function omitKeys<T>(record: Record<string, T>, keys: readonly string[]): Record<string, T> {
  return Object.fromEntries(Object.entries(record).filter(([key]) => !keys.includes(key)));
}

export const ALL_BUILT_IN_POOLS = Object.keys(BUILT_IN_POOLS) as BuiltInPool[];

/** Returns the edit that turns Auto Mode on. A config that already has it on keeps its built-in pools. */
export function turnOnAutoMode(pools: readonly BuiltInPool[]): ConfigTextEdit {
  const builtInPools = [...new Set(pools)].sort();
  return verifiedEdit("turn Auto Mode on", (text, { autoMode }) => {
    if (autoMode) return [text, {}];
    const isJson = text.includes('"autoMode"');
    const some = isJson ? JSON.stringify({ builtInPools }) : `{ builtInPools: [${builtInPools.join(", ")}] }`;
    const value = isDeepStrictEqual(builtInPools, ALL_BUILT_IN_POOLS) ? "true" : some;
    return [withValue(text, ["autoMode"], value), { autoMode: { builtInPools } }];
  });
}

/**
 * Returns the edit that removes node groups and Fargate profiles. The add-ons that groups imply would be deleted with
 * the last group, before anything has checked that no node needs them. So the edit lists them explicitly, which changes
 * nothing in Terraform, and phase 5 removes them.
 */
export function removeGroups(keys: readonly string[], profiles: readonly string[] = []): ConfigTextEdit {
  return verifiedEdit(`remove ${[...keys, ...profiles].join(", ")}`, (text, config) => {
    const left = {
      nodeGroups: omitKeys(config.nodeGroups, keys),
      fargateProfiles: omitKeys(config.fargateProfiles, profiles),
    };
    const kept = addonsOf({ ...config, ...left }).map(({ name }) => name);
    const implied = addonsOf(config).filter(({ name }) => !kept.includes(name));
    // The stack cannot see that the profiles' pods have moved, so `allowLoss` has to permit deleting the profiles.
    const losses = profiles.map((name) => `FargateProfile/${name}`).filter((name) => !config.allowLoss.includes(name));
    const listed = implied.reduce(
      (next, { name }) => withEmptyEntry(next, "addons", name),
      withItems(text, "allowLoss", losses),
    );
    const paths = [...keys.map((key) => ["nodeGroups", key]), ...profiles.map((name) => ["fargateProfiles", name])];
    const addons = { ...config.addons, ...Object.fromEntries(implied.map(({ name }) => [name, {}])) };
    return [paths.reduce(withoutKey, listed), { ...left, addons, allowLoss: [...losses, ...config.allowLoss] }];
  });
}

export function removeAddons(names: readonly string[]): ConfigTextEdit {
  return verifiedEdit("remove the old add-ons", (text, { addons }) => [
    names.reduce((next, name) => withoutKey(next, ["addons", name]), text),
    { addons: omitKeys(addons, names) },
  ]);
}
