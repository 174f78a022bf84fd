// Looks for unrecorded resources: those that an interrupted deploy created in AWS but did not save to the state.
import { Aws, type ClusterTarget } from "../../../clients/aws/aws";
import { AwsError } from "../../../clients/errors";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { valueAt } from "../../../data/values";
import { Failure } from "../../../diagnostics/failure";
import { readClusterAndNodeGroups } from "./account";
import { findExistingResources, isFoundBySearch } from "./finders";

export interface ResourcesNotInState {
  /** The existing resources that the plan would duplicate, each as `ADDRESS  ID`. */
  existingResources: string[];
  /** Which searches could not be done, and why. */
  warnings: string[];
}

/**
 * Searches the account for the resources that the plan would create. A failed call is an error, unless IAM denied it.
 */
export async function findResourcesNotInState(
  target: ClusterTarget,
  changes: readonly ResourceChange[],
  isTerraformCloud: boolean,
): Promise<ResourcesNotInState> {
  const idsInState = new Set(changes.map(({ change }) => valueAt(change.before, ["id"])));
  const creations = changes.filter(
    ({ type, change }) =>
      change.actions.join() === "create" && isFoundBySearch(type) && type !== "aws_default_security_group",
  );
  const existingResources: string[] = [];
  const warnings = new Set<string>();
  const warnIncompleteSearch = ({ message }: Failure): undefined => {
    warnings.add(`The search for resources that an interrupted deploy left out of the state is incomplete. ${message}`);
  };
  // This search needs permissions that a deploy does not, so a denied call is only a warning.
  const skipIfDenied = (error: unknown): undefined => {
    if (!(error instanceof AwsError)) throw error;
    if (error.kind === "denied") return warnIncompleteSearch(error);
    const message = `The account could not be searched for resources that are missing from the state. Nothing was changed.\n${error.message}`;
    throw new Failure(message, error.fix ?? "deploy again.");
  };
  // The user who starts a Terraform Cloud run may have no access to AWS. The stack's own guards still refuse to deploy
  // when the state is lost.
  const skipIfTerraformCloud = (error: unknown): undefined => {
    const isRefused = error instanceof AwsError && error.kind === "refused";
    return isTerraformCloud && error instanceof Failure && !isRefused
      ? warnIncompleteSearch(error)
      : skipIfDenied(error);
  };

  const aws = creations.length ? await Aws.connect(target).catch(skipIfTerraformCloud) : undefined;
  const account = aws && (await readClusterAndNodeGroups(aws).catch(skipIfDenied));
  if (!account) return { existingResources, warnings: [...warnings] };
  for (const resource of creations) {
    const candidates = await findExistingResources(resource, account).catch(skipIfDenied);
    const unrecordedResource = candidates?.find(({ id }) => !idsInState.has(id));
    if (unrecordedResource) existingResources.push(`${resource.address}  ${unrecordedResource.id}`);
  }
  return { existingResources, warnings: [...warnings] };
}
