import { unionBranchesOf, type JsonSchema, configInputJsonSchema } from "../../scripts/docs/config-schema";
import { isRecord } from "../../src/data/values";

/** The keys below a schema, each with those of its forms that hold further keys. A name that the user chooses is `*`. */
function below(schema: JsonSchema): [string, JsonSchema][] {
  return unionBranchesOf(schema).flatMap(({ properties, items, additionalProperties }): [string, JsonSchema][] => {
    if (typeof items === "object" && !Array.isArray(items)) return below(items);
    if (properties)
      return Object.entries(properties as Record<string, JsonSchema>).filter(
        ([, each]) => each.description ?? each.properties,
      );
    return typeof additionalProperties === "object" && below(additionalProperties).length
      ? [["*", additionalProperties]]
      : [];
  });
}

function keysBelow(schema: JsonSchema, data: unknown, isAll: boolean): string[] {
  return below(schema).flatMap(([key, inner]) => {
    const holders = [data].flat().filter(isRecord);
    const values = isAll
      ? [undefined]
      : holders.flatMap((each) => (key === "*" ? Object.values(each) : key in each ? [each[key]] : []));
    return values.flatMap((value) => [key, ...keysBelow(inner, value, isAll).map((rest) => `${key}.${rest}`)]);
  });
}

const named = (keys: string[]) => [...new Set(keys)].filter((key) => !key.endsWith("*")).sort();
const SCHEMA = configInputJsonSchema();

/** Every key of the config, as `nodeGroups.*.disk.iops`. */
export const CONFIG_KEYS = named(keysBelow(SCHEMA, undefined, true));

/** Those that any of these configs sets. */
export const keysIn = (...configs: object[]) => named(configs.flatMap((config) => keysBelow(SCHEMA, config, false)));

/** The keys of the config that are neither among `keys`, nor at or below one of `sections`. */
export const keysBeyond = (keys: string[], sections: string[]) =>
  CONFIG_KEYS.filter((key) => !keys.includes(key) && !sections.some((each) => `${key}.`.startsWith(`${each}.`)));
