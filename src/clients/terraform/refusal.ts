// Turns the errors of a failed Terraform plan into a message for the user.
import { join } from "node:path";
import { valueAt } from "../../data/values";
import { Failure } from "../../diagnostics/failure";
import { masked } from "../../diagnostics/mask";
import { LOSS_RECORDS, PROTECTED_RESOURCES_LOCAL } from "../../eks/addresses";
import { isListed } from "../../eks/kubernetes/loss";
import { lossesNamedIn, lossRefusal, RECOVER, type RefusedLoss } from "../../eks/refusals";
import type { Sources } from "../../project/sources";
import { shownPath } from "../../yaml/text-file";
import type { Diagnostic } from "./plan-json";

const MOST_CODE = 200;
const RECORD = new RegExp(String.raw`^terraform_data\.(?:${Object.values(LOSS_RECORDS).join("|")})\["(.*)"\]$`);

/** Whether a precondition, postcondition or check failed. Its own message is complete without Terraform's summary. */
function isCondition({ summary }: Diagnostic): boolean {
  return /^(Resource (pre|post)condition|Check block assertion) failed/.test(summary);
}

function isPreventDestroy({ summary }: Diagnostic): boolean {
  return /^(Instance|Resource instance) cannot be destroyed/.test(summary);
}

type Origin = { folder: string; sources?: Sources };

export function diagnosticText(diagnostic: Diagnostic, { folder, sources }: Origin): string {
  const { address, range, snippet } = diagnostic;
  const summary = masked(diagnostic.summary);
  const detail = masked(diagnostic.detail);
  const block = sources?.blocks[address ?? ""];
  if (block)
    return `${block.place}: ${isCondition(diagnostic) ? detail : `${summary}\n${detail}`.trim()}\nFix: ${block.fix}`;
  if (isCondition(diagnostic)) return detail;
  const resource = address ?? snippet?.context?.replace(/^resource\./, "");
  const place =
    range && !isPreventDestroy(diagnostic) && `${shownPath(join(folder, range.filename))}:${range.start.line}`;
  const code = masked(snippet?.code.trim() ?? "").slice(0, MOST_CODE);
  return [resource ? `${resource}: ${summary}` : summary, place && `at ${place}  ${code}`.trimEnd(), detail]
    .filter(Boolean)
    .join("\n");
}

/** Thrown when Terraform fails to plan a stack. */
export class PlanRefused extends Failure {
  /** The deletions that the stack's guards refused. */
  readonly losses: RefusedLoss[];

  constructor(
    stack: Origin & { id: string; json?: object },
    readonly errors: Diagnostic[],
  ) {
    const losses = errors.flatMap((error) => lossesIn(error, stack.json));
    const others = errors.filter((error) => lossesIn(error, stack.json).length === 0);
    const reasons = [
      ...(losses.length ? [lossRefusal(losses)] : []),
      ...new Set(others.map((each) => diagnosticText(each, stack))),
    ];
    super(
      [`The ${stack.id} stack cannot be planned. Nothing was changed.`, ...reasons].join("\n\n"),
      fixFor(others),
      errors.every((error) => isCondition(error) || isPreventDestroy(error)) ? 1 : 2,
    );
    this.losses = losses;
  }

  says(text: string): boolean {
    return this.errors.some(({ detail }) => detail.includes(text));
  }

  /** Whether Terraform rejected the configuration itself, before it read any resource. */
  get isInConfiguration(): boolean {
    return this.errors.some(({ summary }) =>
      /^(Invalid (character|expression|reference)|Reference to undeclared|Unsupported argument|Extraneous JSON|Missing required|Call to unknown)/.test(
        summary,
      ),
    );
  }

  /** Whether one of the stack's guards refused the plan. Deploying the other stack would not change that. */
  get isByGuard(): boolean {
    return this.errors.some((error) => isPreventDestroy(error) || error.summary.startsWith("Resource precondition"));
  }
}

/** Returns the deletions that a guard refused, from either a precondition's message or a `prevent_destroy` error. */
function lossesIn(error: Diagnostic, json: unknown): RefusedLoss[] {
  if (!isPreventDestroy(error)) return lossesNamedIn(error.detail);
  const address = /^Resource (?:instance )?(.*?) has\s/s.exec(error.detail)?.[1] ?? "";
  const recorded = RECORD.exec(address)?.[1];
  if (recorded) return [{ name: recorded, canBeRetained: true }];
  const guarded = (valueAt(json, ["locals", PROTECTED_RESOURCES_LOCAL]) ?? []) as string[];
  const detail = `it would be replaced, or removed. If a deploy was interrupted while creating this, run \`npx ekstack recover\`.`;
  // The stack still declares the resource, so at most one instance of it could be retained.
  return isListed(address, guarded) ? [{ name: address, detail, canBeRetained: address.endsWith("]") }] : [];
}

function fixFor(errors: Diagnostic[]): string | undefined {
  const any = (pattern: RegExp): boolean => errors.some(({ summary }) => pattern.test(summary));
  if (errors.some(isPreventDestroy)) {
    return `\`protect\` stops this plan from replacing it. Undo the edit. Or, if a deploy was interrupted while creating this: ${RECOVER}`;
  }
  if (any(/state lock/)) return "wait for the run that holds the lock. If it was killed, run `npx ekstack recover`.";
  return any(/credential/i)
    ? "sign in to AWS. For the lab, put `npx ekstack lab exec --` before the command."
    : undefined;
}
