import { memoize } from "es-toolkit/function/memoize";
import { isRecord } from "../../data/values";
import { MOST_FINDINGS } from "../../diagnostics/finding";
import { parseWith, type SchemaProblem } from "../../diagnostics/schema-problems";
import { nearMiss } from "../../diagnostics/suggest";
import { canonicalObject } from "../../eks/kubernetes/canonical";
import { scopeOf } from "../../eks/kubernetes/kinds";
import { isKind, titleOf } from "../../eks/kubernetes/object";
import { builtInProblems } from "../../manifests/kinds/built-in";
import { OBJECTS } from "../../manifests/kinds/objects";
import type { Manifest } from "../../manifests/manifest";
import { isSelfManaged } from "../pools";
import type { Problem, Rule, Subject } from "../rule";
import { parameterProblems } from "./storage";

const KINDS = Object.keys(OBJECTS) as (keyof typeof OBJECTS)[];

/** The API server treats a key with a null value as absent. */
function withoutEmptyKeys(data: unknown): unknown {
  if (Array.isArray(data)) return data.map(withoutEmptyKeys);
  if (!isRecord(data)) return data;
  const given = Object.entries(data).filter(([, value]) => value !== null);
  return Object.fromEntries(given.map(([key, value]) => [key, withoutEmptyKeys(value)]));
}

const schemaProblems = memoize((manifest: Manifest): SchemaProblem[] => {
  const kind = KINDS.find((each) => isKind(manifest, each));
  if (!kind) return manifest.isLoose ? [] : builtInProblems(manifest);
  if (isSelfManaged(manifest)) return [];
  const { schema } = OBJECTS[kind];
  if (schema.safeParse(manifest.object).success) return parameterProblems(manifest);
  // The stack converts the project's objects to canonical form before it sends them: 0.5 CPUs is sent as 500m.
  const sent = manifest.isLoose ? manifest.object : canonicalObject(manifest);
  return [...parseWith(schema, withoutEmptyKeys(sent)).problems, ...parameterProblems(manifest)];
});

function* problemsOf({ manifests }: Subject, ...kinds: SchemaProblem["kind"][]): Iterable<Problem> {
  let count = 0;
  for (const manifest of manifests) {
    if (count > MOST_FINDINGS) {
      const message = `More than ${MOST_FINDINGS} fields are at fault, so those of the objects from here on were not checked.`;
      if (kinds.includes("invalid")) yield { manifest, path: [], message, fix: "correct the others, and check again." };
      return;
    }
    for (const { kind, path, message, fix } of schemaProblems(manifest)) {
      count++;
      if (kinds.includes(kind)) yield { manifest, path, message: `${titleOf(manifest)}: ${message}`, fix };
    }
  }
}

const EC2_NODE_CLASS_ONLY: readonly unknown[] = [
  ...["amiFamily", "amiSelectorTerms", "userData", "blockDeviceMappings"],
  ...["metadataOptions", "instanceStorePolicy", "detailedMonitoring"],
];

/** API groups in which no other project would define a kind named like one of the kinds checked here. */
const OUR_GROUPS = [
  "",
  "eks.amazonaws.com",
  "karpenter.sh",
  "karpenter.k8s.aws",
  "storage.k8s.io",
  "networking.k8s.io",
];

export const fieldRules: Rule[] = [
  {
    id: "kind-mismatch",
    severity: "error",
    about: "The kind is misspelt, or belongs to another API group.",
    *check({ manifests }) {
      for (const manifest of manifests) {
        if (scopeOf(manifest.group, manifest.kind) || !OUR_GROUPS.includes(manifest.group)) continue;
        const kind = nearMiss(manifest.kind, KINDS) as keyof typeof OBJECTS | undefined;
        if (!kind) continue;
        yield {
          manifest,
          path: [kind === manifest.kind ? "apiVersion" : "kind"],
          message: `${manifest.apiVersion} has no kind ${manifest.kind}.`,
          fix: `write \`apiVersion: ${OBJECTS[kind].apiVersion}\` and \`kind: ${kind}\`.`,
        };
      }
    },
  },
  {
    id: "field-invalid",
    severity: "error",
    about: "A field has the wrong type or, in an Auto Mode kind, is missing or has an invalid value.",
    check: (subject) => problemsOf(subject, "missing", "unquoted", "invalid"),
  },
  {
    id: "field-misspelt",
    severity: "error",
    about: "A field is a near miss of a known one.",
    check: (subject) => problemsOf(subject, "misspelt"),
  },
  {
    id: "field-unknown",
    severity: "warning",
    about: "A field is not known. It may be misplaced, or newer than ekstack.",
    *check(subject) {
      for (const problem of problemsOf(subject, "unknown")) {
        const { manifest, path } = problem;
        const isKarpenters = manifest?.kind === "NodeClass" && EC2_NODE_CLASS_ONLY.includes(path[1]);
        yield isKarpenters
          ? { ...problem, fix: "remove it. It is a field of EC2NodeClass that Auto Mode does not have." }
          : problem;
      }
    },
  },
];
