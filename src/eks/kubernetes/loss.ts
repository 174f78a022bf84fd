// The names under which `allowLoss` and `retain` list things.
import { BUILT_IN_KINDS } from "./kinds";
import type { ObjectId } from "./object";

type Named = Pick<ObjectId, "kind" | "namespace" | "name">;

const OBJECT = String.raw`[A-Z]\w*(/[^/\s]+){1,2}`;
const ADDRESS = String.raw`[a-z][\w-]*\.[\w-]+(\[(\d+|"[^"]*")\])?`;

export const ALLOW_LOSS_PATTERN = new RegExp(
  String.raw`^(autoMode|nodeRole|(chart|zone)/[^/\s]+|${OBJECT}|${ADDRESS}(\.${ADDRESS})*)$`,
);
/** A Fargate profile needs the stack's role and subnets, so it cannot run on outside the stack. */
export const RETAIN_PATTERN = new RegExp(String.raw`^(?!FargateProfile/)(chart/[^/\s]+|${OBJECT}|${ADDRESS})$`);

/** `Namespace/shop`, or `PersistentVolumeClaim/shop/data`. A custom object in `default` has one name, said or not. */
export function lossNameOf({ kind, namespace, name }: Named): string {
  const isImplied = namespace === "default" && !BUILT_IN_KINDS.includes(kind);
  return [kind, !isImplied && namespace, name].filter(Boolean).join("/");
}

/** The object that a name stands for. Undefined if it names something else. */
export function objectNamed(text: string): Named | undefined {
  const [kind = "", ...rest] = text.split("/");
  if (!/^[A-Z]\w*$/.test(kind) || kind === "FargateProfile") return undefined;
  return { kind, name: String(rest.at(-1)), namespace: rest.at(-2) };
}

export function isResourceAddress(text: string): boolean {
  return /^[a-z][\w-]*\./.test(text);
}

/** The names of a list, each once and spelt as the refusals spell it. */
export function normalizedNames(names: readonly string[]): string[] {
  const normalized = names.map((text) => {
    const object = objectNamed(text);
    return object ? lossNameOf(object) : text;
  });
  return [...new Set(normalized)].sort();
}

/** A Terraform address also stands for its instances, and that of a module for all that is in it. */
export function isListed(name: string, list: readonly string[]): boolean {
  return normalizedNames(list).some(
    (entry) => entry === name || (isResourceAddress(entry) && [".", "["].some((next) => name.startsWith(entry + next))),
  );
}
