// Parses and formats the entries of the config's `allowLoss` and `retain` lists.
import { BUILT_IN_KINDS } from "./kinds";
import type { ObjectId } from "./object";

type NamedObject = Pick<ObjectId, "kind" | "namespace" | "name">;

const OBJECT_NAME_PATTERN = String.raw`[A-Z]\w*(/[^/\s]+){1,2}`;
const ADDRESS_PATTERN = String.raw`[a-z][\w-]*\.[\w-]+(\[(\d+|"[^"]*")\])?`;

export const ALLOW_LOSS_PATTERN = new RegExp(
  String.raw`^(autoMode|nodeRole|(chart|zone)/[^/\s]+|${OBJECT_NAME_PATTERN}|${ADDRESS_PATTERN}(\.${ADDRESS_PATTERN})*)$`,
);
/** A Fargate profile cannot be retained, because it needs the stack's role and subnets. */
export const RETAIN_PATTERN = new RegExp(
  String.raw`^(?!FargateProfile/)(chart/[^/\s]+|${OBJECT_NAME_PATTERN}|${ADDRESS_PATTERN})$`,
);

/**
 * Returns an object's name for `allowLoss`, such as `Namespace/shop` or `PersistentVolumeClaim/shop/data`. A custom
 * object in `default` gets the same name whether or not its manifest sets that namespace.
 */
export function lossNameOf({ kind, namespace, name }: NamedObject): string {
  const isImplied = namespace === "default" && !BUILT_IN_KINDS.includes(kind);
  return [kind, !isImplied && namespace, name].filter(Boolean).join("/");
}

/** Parses an entry as the name of a Kubernetes object. Returns undefined if it names something else. */
export function parseObjectLossName(text: string): NamedObject | undefined {
  const [kind = "", ...rest] = text.split("/");
  if (!/^[A-Z]\w*$/.test(kind) || kind === "FargateProfile") return undefined;
  return { kind, name: String(rest.at(-1)), namespace: rest.at(-2) };
}

export function isResourceAddress(text: string): boolean {
  return /^[a-z][\w-]*\./.test(text);
}

/** Returns the entries sorted, without duplicates, and in the form that the message of a refused deploy uses. */
export function normalizeLossNames(names: readonly string[]): string[] {
  const normalized = names.map((text) => {
    const object = parseObjectLossName(text);
    return object ? lossNameOf(object) : text;
  });
  return [...new Set(normalized)].sort();
}

/** Whether the list covers a name. A resource's address covers its instances, and a module's covers its contents. */
export function isCoveredByList(name: string, list: readonly string[]): boolean {
  return normalizeLossNames(list).some(
    (entry) => entry === name || (isResourceAddress(entry) && [".", "["].some((next) => name.startsWith(entry + next))),
  );
}
