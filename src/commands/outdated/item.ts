import type { Aws } from "../../clients/aws/aws";
import type { Project } from "../../project/project";

/** Something that has a newer version. */
export interface OutdatedItem {
  name: string;
  current: string;
  /** The version of the next safe step. It equals `current` if there is none. */
  wanted: string;
  latest: string;
  note?: string;
  /** The config key that is set to `wanted` for that step. Absent if the step needs no edit of its own. */
  key?: string[];
}

/** A step that would take the cluster to this Kubernetes version, or leave it there. */
export interface Step {
  aws: Aws;
  project: Project;
  version: string;
  isUpgrade: boolean;
}

export interface StepResult {
  items: OutdatedItem[];
  /** Sentences that say why the cluster cannot take the step. */
  blockers: string[];
}
