import { groupsOf } from "../config/node-groups";
import type { Config } from "../config/resolve";
import type { Path } from "../data/values";
import type { Place, Severity } from "../diagnostics/finding";
import type { NodeGroup } from "../eks/resolve-group";
import type { Manifest } from "../manifests/manifest";

/** One values file of a chart, or its `values` in the config, before placeholders are filled. */
export interface ChartValues {
  chart: string;
  value: unknown;
  placeOf(path: Path): Place;
}

/** What the rules judge. */
export interface Subject {
  manifests: readonly Manifest[];
  /** Absent when loose manifests are checked on their own. */
  config?: Config;
  chartValues?: readonly ChartValues[];
  /** Where a key of the config was written. */
  placeOf(path: Path): Place;
  /** An ISO date. A rule that reads it may only warn: the calendar must never block a deploy. */
  today: string;
}

/** Whether the config tells all that the cluster has. Otherwise what is not seen may still be there. */
export const isKnown = (config: Config | undefined): config is Config =>
  config !== undefined && !config.existingCluster;

/** What a rule found. */
export interface Problem {
  /** The object at fault. Without it, `path` is a key of the config. */
  manifest?: Manifest;
  path: Path;
  /** Where it is, if that is in neither a manifest nor the config. */
  place?: Place;
  message: string;
  fix: string;
  /** Lower than the rule's own, where the evidence is incomplete. */
  severity?: Severity;
}

export interface Rule {
  /** Stable: waivers name it. */
  id: string;
  severity: Severity;
  /** One sentence for the rules page. */
  about: string;
  /** The top-level config keys that it reads. It is held back while one of them is invalid. */
  reads?: readonly (keyof Config)[];
  check(subject: Subject): Iterable<Problem>;
}

/** A rule that has nothing to say without a config. */
export function configRule(
  rule: Omit<Rule, "check"> & { check(config: Config, subject: Subject): Iterable<Problem> },
): Rule {
  return { ...rule, check: (subject) => (subject.config ? rule.check(subject.config, subject) : []) };
}

/** A rule about one group at a time. Its paths start within the group. */
export function groupRule(
  rule: Omit<Rule, "check"> & { check(group: NodeGroup, config: Config): Iterable<Problem> },
): Rule {
  return configRule({
    ...rule,
    *check(config) {
      for (const group of groupsOf(config)) {
        for (const problem of rule.check(group, config)) {
          yield { ...problem, path: ["nodeGroups", group.key, ...problem.path] };
        }
      }
    },
  });
}

/** What a rule found in one object. */
export type Fault = Omit<Problem, "manifest">;

/** A rule that judges, one at a time, the objects that `select` picks. */
export function objectRule(
  select: (manifests: readonly Manifest[]) => Manifest[],
  rule: Omit<Rule, "check"> & { check(manifest: Manifest, subject: Subject): Iterable<Fault> },
): Rule {
  return {
    ...rule,
    *check(subject) {
      for (const manifest of select(subject.manifests)) {
        for (const fault of rule.check(manifest, subject)) yield { manifest, ...fault };
      }
    },
  };
}
