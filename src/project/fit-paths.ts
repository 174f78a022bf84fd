// Prepares the input of `ekstack fit`, and works out where each workload would be scheduled.
import { runRules } from "../check/check";
import { Failure } from "../diagnostics/failure";
import { type Finding, formatFinding, hasErrors, formatLocation } from "../diagnostics/finding";
import { objectKeyOf, isKind } from "../eks/kubernetes/object";
import { configuredCapacity } from "../fit/configured-capacity";
import { createFitChecker, workloadOf } from "../fit/fit";
import type { WorkloadVerdict } from "../fit/report";
import { readStandaloneManifests } from "../manifests/standalone";
import type { Manifest } from "../manifests/manifest";
import { offlinePlaceholderValues, type ProjectFiles, type ProjectOptions, readProjectFiles, todayOf } from "./project";

export interface FitPathsResult {
  workloads: WorkloadVerdict[];
  /** The findings from reading the paths. */
  findings: Finding[];
  /** Objects that hold pods, of kinds whose controllers we do not know. */
  skipped: Manifest[];
  /** NodePools and NodeClasses that were taken into account although the project does not deploy them. */
  borrowed: Manifest[];
}

/** Reads the project's files. Throws if they have errors, because nothing can then be checked against them. */
export function readProjectFilesOrThrow(options: ProjectOptions): ProjectFiles {
  const { value: project, findings: readFindings } = readProjectFiles(options);
  if (!project || hasErrors(readFindings)) {
    throw new Failure(
      `${readFindings.map(formatFinding).join("\n\n")}\n\nThe project cannot be read, so nothing was checked.`,
    );
  }
  return project;
}

/**
 * Returns the project's objects (`deployed`), the objects at the paths (`given`), and both merged (`all`), where those
 * at the paths win. Without paths, `given` is the same as `deployed`.
 */
export function mergeManifestsAtPaths(
  paths: readonly string[],
  { source, variables, manifests }: ProjectFiles,
  chartManifests: readonly Manifest[],
): Record<"deployed" | "given" | "all", Manifest[]> & { findings: Finding[] } {
  const deployed = [...manifests, ...chartManifests];
  const { value: given, findings } = paths.length
    ? readStandaloneManifests(paths, offlinePlaceholderValues(source.config, variables))
    : { value: deployed, findings: [] };
  const all = [...new Map([...deployed, ...given].map((each) => [objectKeyOf(each), each])).values()];
  return { deployed, given, all, findings };
}

/**
 * Works out where the workloads at these paths would run. Without paths, it takes the workloads of the project and its
 * charts. Every other object at the paths is treated as applied, and overrides the project's own.
 */
export function fitPaths(
  paths: readonly string[],
  options: ProjectOptions,
  project = readProjectFilesOrThrow(options),
  chartManifests: readonly Manifest[] = [],
): FitPathsResult {
  const { source } = project;
  const {
    deployed: projectManifests,
    given: requestedManifests,
    all: mergedManifests,
    findings,
  } = mergeManifestsAtPaths(paths, project, chartManifests);

  const poolsAndClasses = mergedManifests.filter((each) => isKind(each, "NodePool") || isKind(each, "NodeClass"));
  const faults = firstErrorByObject(poolsAndClasses, runRules(source, poolsAndClasses, todayOf(options)));
  const objects = mergedManifests.map(({ object }) => object);
  const checkFit = createFitChecker({ ...configuredCapacity(source.config, objects), faults });

  const workloads = [] as WorkloadVerdict[];
  const skipped = [] as Manifest[];
  for (const manifest of requestedManifests) {
    const workload = workloadOf(manifest.object);
    if (workload) workloads.push({ workload, source: manifest.locationOf([]), ...checkFit(workload) });
    else if (JSON.stringify(manifest.object).includes('"containers":[')) skipped.push(manifest);
  }
  const projectFiles = new Set(projectManifests.map((each) => each.locationOf([]).file));
  return {
    workloads,
    findings,
    skipped,
    borrowed: poolsAndClasses.filter((each) => !projectFiles.has(each.locationOf([]).file)),
  };
}

/** Returns the first error within each object. An object with an error is never deployed, so no pod can rely on it. */
function firstErrorByObject(manifests: readonly Manifest[], findings: readonly Finding[]): Map<object, string> {
  const objectLocations = manifests
    .map((each) => ({ ...each.locationOf([]), object: each.object }))
    .sort((a, b) => b.line - a.line);
  const errorsByObject = new Map<object, string>();
  for (const finding of findings.filter(({ severity }) => severity === "error").reverse()) {
    const { object } = objectLocations.find(({ file, line }) => file === finding.file && line <= finding.line) ?? {};
    if (object) errorsByObject.set(object, `has the error ${finding.rule} at ${formatLocation(finding)}`);
  }
  return errorsByObject;
}
