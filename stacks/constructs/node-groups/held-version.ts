import { type Expr, tf } from "../../hcl/expression";
import type { PlannedNodeGroup } from "./group-resource";

interface DesiredVersions {
  clusterVersion: Expr;
  hasImage: Expr;
  isReplaced: Expr;
  release: Expr;
  templateVersion?: Expr | number;
}

/** What Terraform is given for a managed group, and what it leaves to the drain step. */
interface HeldVersionPlan {
  release: Expr;
  templateVersion: unknown;
  /** `{version, templateVersion, release, force}`, or null. */
  roll: Expr;
  trigger: Expr;
  errorMessage: Expr;
}

/**
 * Handles a managed group whose `version` holds it behind the cluster. EKS creates a group only at the cluster's
 * version, and upgrades it to that version in any rolling update that names none. The provider names a version only
 * when it changes, so the drain step rolls such a group instead.
 */
export function planHeldVersion(
  { group, live: liveGroups, shrinking }: PlannedNodeGroup,
  desiredVersions: DesiredVersions,
): HeldVersionPlan {
  const { key, version } = group;
  const { clusterVersion, isReplaced, release, templateVersion } = desiredVersions;
  if (!version) return { release, templateVersion, roll: tf`null`, trigger: tf`""`, errorMessage: tf`""` };

  const isHeld = liveGroups.groupLocal(
    "holds",
    key,
    tf`!(${desiredVersions.hasImage}) && ${clusterVersion} != ${version}`,
  );
  const liveGroup = tf`${liveGroups.groupFor(key)}.managed`;
  const nodesVersion = tf`try(${liveGroup}.version, ${version})`;
  const liveTemplateVersion = tf`try(${liveGroup}.launch_template[0].version, "")`;
  const desiredTemplateVersion = tf`tostring(${templateVersion ?? ""})`;
  const formatError = (reason: string, ...values: unknown[]): Expr =>
    tf`format(${`nodeGroups.${key} is held at version ${version}, but ${reason}`}, ${values}...)`;
  const needsDrainStep =
    shrinking === "drained"
      ? tf`false`
      : tf`(${liveTemplateVersion} != ${desiredTemplateVersion} || ${release} != null)`;
  return {
    release: tf`${isHeld} ? null : ${release}`,
    templateVersion: tf`${isHeld} ? ${liveTemplateVersion} : ${desiredTemplateVersion}`,
    roll: tf`${isHeld} ? ${{ version, templateVersion: desiredTemplateVersion, release, force: group.update?.force ?? false }} : null`,
    trigger: tf`${isHeld} ? join(" ", ${[version, desiredTemplateVersion, group.amiRefresh ?? ""]}) : ""`,
    errorMessage: tf`!${isHeld} ? "" : ${isReplaced} ? ${formatError(NEEDS_NEW_GROUP_MESSAGE, clusterVersion)}
      : ${nodesVersion} != ${version} ? ${formatError(OTHER_VERSION_MESSAGE, nodesVersion, nodesVersion, clusterVersion)}
      : ${needsDrainStep} ? ${formatError(DRAIN_OFF_MESSAGE, clusterVersion)} : ""`,
  };
}

const NEEDS_NEW_GROUP_MESSAGE =
  "this deploy needs a new group, which EKS creates only at the cluster's version, %s. Undo the edit, or remove the group's version.";
const OTHER_VERSION_MESSAGE = "its nodes run %s. Write %s or %s, the only versions that EKS takes for it.";
const DRAIN_OFF_MESSAGE =
  "this edit rolls its nodes, and with drain off the roll would take them to %s. Undo the edit, or remove the group's version.";
