import type { Cluster } from "@aws-sdk/client-eks";
import { minorVersionOf, NEWEST_VERSION, EKS_VERSIONS } from "../../../src/eks/versions";
import { invalidParameter } from "../errors";

const ROLLBACK_WINDOW_MS = 7 * 24 * 3600 * 1000;

/** The minor version after the newest in ekstack's catalog is offered too, since EKS may have released it by now. */
const NEXT_VERSION = `1.${minorVersionOf(NEWEST_VERSION) + 1}`;
export const KNOWN_VERSIONS = [NEXT_VERSION, ...Object.keys(EKS_VERSIONS)];

export function checkVersionOffered(version: string, date: string): void {
  if (version === NEXT_VERSION) return;
  const support = EKS_VERSIONS[version];
  if (!support?.extendedEnds || support.extendedEnds < date) {
    throw invalidParameter(`unsupported Kubernetes version ${version}`);
  }
}

export interface VersionHistory {
  date: string;
  /**
   * The time since the upgrade to the current version. It is undefined if the cluster was created with that version, or
   * rolled back to it.
   */
  msSinceUpgrade?: number;
}

/** Validates a change to version `target`, and returns whether it is an upgrade or a rollback. */
export function validateClusterVersionUpdate(
  cluster: Cluster,
  target: string,
  { date, msSinceUpgrade = Infinity }: VersionHistory,
): "VersionUpdate" | "VersionRollback" {
  const minorDifference = minorVersionOf(target) - minorVersionOf(cluster.version ?? "");
  if (minorDifference !== 1 && !(minorDifference === -1 && msSinceUpgrade <= ROLLBACK_WINDOW_MS)) {
    throw invalidParameter(`Unsupported Kubernetes minor version update from ${cluster.version} to ${target}`);
  }
  checkVersionOffered(target, date);
  if (minorDifference === 1) return "VersionUpdate";
  if ((EKS_VERSIONS[target]?.standardEnds ?? date) < date && cluster.upgradePolicy?.supportType !== "EXTENDED") {
    throw invalidParameter(`Version ${target} is in extended support, so the upgrade policy must be EXTENDED.`);
  }
  return "VersionRollback";
}
