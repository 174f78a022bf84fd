// Asks `kubectl diff --server-side` whether the cluster is as the files say. It uses none of the product's code.
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import type { Checkout } from "./checkout";
import { folderWith } from "./files";
import { type WantedObject, wantedObjects } from "./wanted-objects";

/** A dry run as the manager that applied an object also shows the fields that its file no longer sets. */
const STACK_MANAGER = "Terraform";
/** A dry run as any other manager leaves those fields alone, such as cost tags and Helm's own labels. */
const OTHER_MANAGER = "kubectl-diff";

/** The generation rises with any difference, also with one in the stack's own annotations. */
const IGNORED_FIELD = /^metadata\.generation$|(^|\.)metadata\.annotations\.ekstack/;

/** kubectl hands its diff program two folders, with a file for each object. This one keeps them. */
const KEEP_FOLDERS = '#!/bin/sh\ncp -r "$1" "$(dirname "$0")/live" && cp -r "$2" "$(dirname "$0")/merged"\n';

/** Every scalar as text, by its path. */
function fieldsOf(value: unknown, path: string[] = []): [string, string][] {
  if (value === null || value === undefined) return [];
  if (typeof value === "object") return Object.entries(value).flatMap(([key, each]) => fieldsOf(each, [...path, key]));
  // The stack spells a quantity as controllers do, and a custom object keeps whichever spelling it is sent.
  return [[path.join("."), String(value).replace(/^(\d+)k$/, (_, thousands) => `${thousands}000`)]];
}

function differencesBetween(live: WantedObject | null, merged: WantedObject) {
  const name = [merged.kind, merged.metadata.namespace, merged.metadata.name].filter(Boolean).join("/");
  if (!live) return [`${name} is missing`];
  const actual = new Map(fieldsOf(live));
  const wanted = new Map(fieldsOf(merged));
  return [...new Set([...actual.keys(), ...wanted.keys()])]
    .filter((path) => !IGNORED_FIELD.test(path) && actual.get(path) !== wanted.get(path))
    .map((path) => `${name} ${path} is ${actual.get(path) ?? "unset"}, and should be ${wanted.get(path) ?? "unset"}`);
}

async function diffAs(checkout: Checkout, manager: string, items: WantedObject[]) {
  if (items.length === 0) return [];
  const folder = folderWith({ keep: KEEP_FOLDERS });
  chmodSync(join(folder, "keep"), 0o755);
  const args = ["diff", "--server-side", "--force-conflicts", `--field-manager=${manager}`, "--filename=-"];
  const result = await checkout.kubectl(args, {
    input: JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    env: { KUBECTL_EXTERNAL_DIFF: join(folder, "keep") },
  });
  // This is what a missing namespace or CRD gives, or an immutable field that differs.
  if (result.failed || !existsSync(join(folder, "merged"))) return [`kubectl diff failed: ${result.stderr}`];
  const read = (side: string, file: string) => parse(readFileSync(join(folder, side, file), "utf8"));
  const files = readdirSync(join(folder, "merged"));
  return files.flatMap((file) => differencesBetween(read("live", file), read("merged", file)));
}

/**
 * A line for each field of the manifests and the charts that the cluster has otherwise, and for each missing object.
 * A chart's random values are differences. A field that only the cluster has is none, unless a manifest without
 * cost tags once set it.
 */
export async function kubectlDiff(checkout: Checkout): Promise<string[]> {
  const { ofManifests, ofCharts } = await wantedObjects(checkout);
  const tagged = ofManifests.filter(({ metadata }) => metadata.annotations?.["ekstack/cost-tags"] !== undefined);
  const untagged = ofManifests.filter((object) => !tagged.includes(object));
  const asStack = await diffAs(checkout, STACK_MANAGER, untagged);
  const asOther = await diffAs(checkout, OTHER_MANAGER, [...tagged, ...ofCharts]);
  return [...asStack, ...asOther];
}
