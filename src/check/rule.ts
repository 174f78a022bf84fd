import { nodeGroupsOf } from "../config/node-groups";
import type { Config } from "../config/resolve";
import type { KeyPath } from "../data/values";
import type { SourceLocation, Severity } from "../diagnostics/finding";
import type { NodeGroup } from "../eks/resolve-node-group";
import type { Manifest } from "../manifests/manifest";

/** One values file of a chart, or its `values` in the config, before placeholders are filled. */
export interface ChartValues {
  chart: string;
  value: unknown;
  locationOf(path: KeyPath): SourceLocation;
}

/** The config, manifests and chart values that the rules check. */
export interface RuleInput {
  manifests: readonly Manifest[];
  /** Absent when standalone manifests are checked without a project. */
  config?: Config;
  chartValues?: readonly ChartValues[];
  /** Where a key of the config was written. */
  locationOf(path: KeyPath): SourceLocation;
  /** An ISO date. A rule that reads it may only warn: the calendar must never block a deploy. */
  today: string;
}

/** Whether the config describes everything in the cluster. If not, an object that it omits may still exist. */
export const describesWholeCluster = (config: Config | undefined): config is Config =>
  config !== undefined && !config.existingCluster;

/**
 * What a rule reports. `runRules` turns it into a Finding by adding the rule id, the severity, the file and the line.
 */
export interface Violation {
  /** The object that breaks the rule. If it is absent, `path` is a key of the config. */
  manifest?: Manifest;
  path: KeyPath;
  /** The source location, if it is in neither a manifest nor the config. */
  location?: SourceLocation;
  message: string;
  fix: string;
  /** Overrides the rule's severity with a lower one when the evidence is incomplete. */
  severity?: Severity;
}

export interface Rule {
  /** The id must not change, because waivers refer to it. */
  id: string;
  severity: Severity;
  /** One sentence for the rules page. */
  about: string;
  /** The top-level config keys that the rule reads. The rule is skipped while one of them is invalid. */
  reads?: readonly (keyof Config)[];
  check(input: RuleInput): Iterable<Violation>;
}

/** Builds a rule that runs only when there is a config. */
export function configRule(
  rule: Omit<Rule, "check"> & { check(config: Config, input: RuleInput): Iterable<Violation> },
): Rule {
  return { ...rule, check: (input) => (input.config ? rule.check(input.config, input) : []) };
}

/** Builds a rule that checks one node group at a time. The paths that it reports are relative to the group. */
export function groupRule(
  rule: Omit<Rule, "check"> & { check(group: NodeGroup, config: Config): Iterable<Violation> },
): Rule {
  return configRule({
    ...rule,
    *check(config) {
      for (const group of nodeGroupsOf(config)) {
        for (const violation of rule.check(group, config)) {
          yield { ...violation, path: ["nodeGroups", group.key, ...violation.path] };
        }
      }
    },
  });
}

/** A violation in one object. `objectRule` adds the manifest. */
export type ObjectViolation = Omit<Violation, "manifest">;

/** Builds a rule that checks, one at a time, the objects that `select` returns. */
export function objectRule(
  select: (manifests: readonly Manifest[]) => Manifest[],
  rule: Omit<Rule, "check"> & { check(manifest: Manifest, input: RuleInput): Iterable<ObjectViolation> },
): Rule {
  return {
    ...rule,
    *check(input) {
      for (const manifest of select(input.manifests)) {
        for (const violation of rule.check(manifest, input)) yield { manifest, ...violation };
      }
    },
  };
}
