import { Aws, type Target } from "../../../clients/aws/aws";
import { AwsError } from "../../../clients/errors";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { valueAt } from "../../../data/values";
import { Failure } from "../../../diagnostics/failure";
import { readAccount } from "./account";
import { find, isFoundBySearch } from "./finders";

export interface Unrecorded {
  /** What the plan would create a second of, as `ADDRESS  ID`. */
  found: string[];
  /** What could not be looked for, and why. */
  warnings: string[];
}

/** Searches the account for what the plan would create. A call that fails is an error, unless IAM denied it. */
export async function unrecordedAmong(
  target: Target,
  changes: readonly ResourceChange[],
  isHosted: boolean,
): Promise<Unrecorded> {
  const inState = new Set(changes.map(({ change }) => valueAt(change.before, ["id"])));
  const created = changes.filter(
    ({ type, change }) =>
      change.actions.join() === "create" && isFoundBySearch(type) && type !== "aws_default_security_group",
  );
  const found: string[] = [];
  const warnings = new Set<string>();
  const skip = ({ message }: Failure): undefined => {
    warnings.add(`The search for resources that an interrupted deploy left out of the state is incomplete. ${message}`);
  };
  // A deploy does not need all the rights that this search does.
  const skipIfDenied = (error: unknown): undefined => {
    if (!(error instanceof AwsError)) throw error;
    if (error.kind === "denied") return skip(error);
    const message = `The account could not be searched for resources that the state lacks. Nothing was changed.\n${error.message}`;
    throw new Failure(message, error.fix ?? "deploy again.");
  };
  // Whoever starts a hosted run need not have access to AWS. The stack's own guards still refuse a lost state.
  const skipIfHosted = (error: unknown): undefined => {
    const isRefused = error instanceof AwsError && error.kind === "refused";
    return isHosted && error instanceof Failure && !isRefused ? skip(error) : skipIfDenied(error);
  };

  const aws = created.length ? await Aws.connect(target).catch(skipIfHosted) : undefined;
  const account = aws && (await readAccount(aws).catch(skipIfDenied));
  if (!account) return { found, warnings: [...warnings] };
  for (const resource of created) {
    const candidates = await find(resource, account).catch(skipIfDenied);
    const first = candidates?.find(({ id }) => !inState.has(id));
    if (first) found.push(`${resource.address}  ${first.id}`);
  }
  return { found, warnings: [...warnings] };
}
