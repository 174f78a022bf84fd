import { isDeepStrictEqual } from "node:util";
import { addonsOf } from "../../config/addons";
import { readConfig } from "../../config/read";
import type { Config } from "../../config/resolve";
import { Failure } from "../../diagnostics/failure";
import { BUILT_IN_POOLS, type BuiltInPool } from "../../manifests/kinds/built-in-pools";
import type { ConfigTextEdit } from "../../yaml/config-edit";
import { parseYaml } from "../../yaml/parse";
import { withEmptyEntry, withItems, withoutKey, withValue } from "../../yaml/splice";

function parseValidConfig(text: string): Config | undefined {
  const [document] = parseYaml(text.replace(/^\uFEFF/, ""), "", "config").value;
  const result = document && readConfig(document);
  return result?.findings.length === 0 ? result.value?.config : undefined;
}

/** Builds an edit that fails unless the edited text parses to exactly the expected config. */
function verifiedEdit(
  description: string,
  change: (text: string, config: Config) => [string, Partial<Config>],
): ConfigTextEdit {
  return (text) => {
    const config = parseValidConfig(text);
    if (config) {
      const [editedText, expectedChanges] = change(text, config);
      if (isDeepStrictEqual(parseValidConfig(editedText), { ...config, ...expectedChanges })) return editedText;
    }
    throw new Failure(
      `The config cannot be edited to ${description} without changing something else in it.`,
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
    const poolsValue = isJson ? JSON.stringify({ builtInPools }) : `{ builtInPools: [${builtInPools.join(", ")}] }`;
    const value = isDeepStrictEqual(builtInPools, ALL_BUILT_IN_POOLS) ? "true" : poolsValue;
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
    const remainingCompute = {
      nodeGroups: omitKeys(config.nodeGroups, keys),
      fargateProfiles: omitKeys(config.fargateProfiles, profiles),
    };
    const remainingAddonNames = addonsOf({ ...config, ...remainingCompute }).map(({ name }) => name);
    const impliedAddons = addonsOf(config).filter(({ name }) => !remainingAddonNames.includes(name));
    // The stack cannot see that the profiles' pods have moved, so `allowLoss` has to permit deleting the profiles.
    const allowLossEntries = profiles
      .map((name) => `FargateProfile/${name}`)
      .filter((name) => !config.allowLoss.includes(name));
    const textWithAdditions = impliedAddons.reduce(
      (editedText, { name }) => withEmptyEntry(editedText, "addons", name),
      withItems(text, "allowLoss", allowLossEntries),
    );
    const paths = [...keys.map((key) => ["nodeGroups", key]), ...profiles.map((name) => ["fargateProfiles", name])];
    const addons = { ...config.addons, ...Object.fromEntries(impliedAddons.map(({ name }) => [name, {}])) };
    return [
      paths.reduce(withoutKey, textWithAdditions),
      { ...remainingCompute, addons, allowLoss: [...allowLossEntries, ...config.allowLoss] },
    ];
  });
}

export function removeAddons(names: readonly string[]): ConfigTextEdit {
  return verifiedEdit("remove the old add-ons", (text, { addons }) => [
    names.reduce((editedText, name) => withoutKey(editedText, ["addons", name]), text),
    { addons: omitKeys(addons, names) },
  ]);
}
