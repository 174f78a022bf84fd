// Turns the errors of a failed Terraform plan into a message for the user.
import { join } from "node:path";
import { valueAt } from "../../data/values";
import { Failure } from "../../diagnostics/failure";
import { maskSecrets } from "../../diagnostics/mask";
import { PROTECTION_RECORDS, PROTECTED_RESOURCES_LOCAL } from "../../eks/terraform-addresses";
import { isCoveredByList } from "../../eks/kubernetes/loss-names";
import {
  parseRefusedLosses,
  describeRefusedLosses,
  RUN_RECOVER_HINT,
  type RefusedLoss,
} from "../../eks/refusal-messages";
import type { SynthSources } from "../../project/synth-sources";
import { displayPath } from "../../yaml/text-file";
import type { Diagnostic } from "./plan-json";

const MAX_SNIPPET_LENGTH = 200;
const LOSS_RECORD_ADDRESS = new RegExp(
  String.raw`^terraform_data\.(?:${Object.values(PROTECTION_RECORDS).join("|")})\["(.*)"\]$`,
);

/** Whether a precondition, postcondition or check failed. Its own message is complete without Terraform's summary. */
function isConditionFailure({ summary }: Diagnostic): boolean {
  return /^(Resource (pre|post)condition|Check block assertion) failed/.test(summary);
}

function isPreventDestroy({ summary }: Diagnostic): boolean {
  return /^(Instance|Resource instance) cannot be destroyed/.test(summary);
}

type StackLocation = { folder: string; sources?: SynthSources };

export function diagnosticText(diagnostic: Diagnostic, { folder, sources }: StackLocation): string {
  const { address, range, snippet } = diagnostic;
  const summary = maskSecrets(diagnostic.summary);
  const detail = maskSecrets(diagnostic.detail);
  const block = sources?.blocks[address ?? ""];
  if (block)
    return `${block.place}: ${isConditionFailure(diagnostic) ? detail : `${summary}\n${detail}`.trim()}\nFix: ${block.fix}`;
  if (isConditionFailure(diagnostic)) return detail;
  const resource = address ?? snippet?.context?.replace(/^resource\./, "");
  const location =
    range && !isPreventDestroy(diagnostic) && `${displayPath(join(folder, range.filename))}:${range.start.line}`;
  const code = maskSecrets(snippet?.code.trim() ?? "").slice(0, MAX_SNIPPET_LENGTH);
  return [resource ? `${resource}: ${summary}` : summary, location && `at ${location}  ${code}`.trimEnd(), detail]
    .filter(Boolean)
    .join("\n");
}

/** Thrown when Terraform fails to plan a stack. */
export class PlanRefused extends Failure {
  /** The deletions that the stack's guards refused. */
  readonly losses: RefusedLoss[];

  constructor(
    stack: StackLocation & { id: string; json?: object },
    readonly errors: Diagnostic[],
  ) {
    const losses = errors.flatMap((error) => refusedLossesIn(error, stack.json));
    const otherErrors = errors.filter((error) => refusedLossesIn(error, stack.json).length === 0);
    const reasons = [
      ...(losses.length ? [describeRefusedLosses(losses)] : []),
      ...new Set(otherErrors.map((each) => diagnosticText(each, stack))),
    ];
    super(
      [`The ${stack.id} stack cannot be planned. Nothing was changed.`, ...reasons].join("\n\n"),
      fixForPlanErrors(otherErrors),
      errors.every((error) => isConditionFailure(error) || isPreventDestroy(error)) ? 1 : 2,
    );
    this.losses = losses;
  }

  hasErrorContaining(text: string): boolean {
    return this.errors.some(({ detail }) => detail.includes(text));
  }

  /** Whether Terraform rejected the configuration itself, before it read any resource. */
  get isConfigurationError(): boolean {
    return this.errors.some(({ summary }) =>
      /^(Invalid (character|expression|reference)|Reference to undeclared|Unsupported argument|Extraneous JSON|Missing required|Call to unknown)/.test(
        summary,
      ),
    );
  }

  /** Whether one of the stack's guards refused the plan. Deploying the other stack would not change that. */
  get isRefusedByGuard(): boolean {
    return this.errors.some((error) => isPreventDestroy(error) || error.summary.startsWith("Resource precondition"));
  }
}

/** Returns the deletions that a guard refused, from either a precondition's message or a `prevent_destroy` error. */
function refusedLossesIn(error: Diagnostic, json: unknown): RefusedLoss[] {
  if (!isPreventDestroy(error)) return parseRefusedLosses(error.detail);
  const address = /^Resource (?:instance )?(.*?) has\s/s.exec(error.detail)?.[1] ?? "";
  const lossName = LOSS_RECORD_ADDRESS.exec(address)?.[1];
  if (lossName) return [{ name: lossName, canBeRetained: true }];
  const protectedAddresses = (valueAt(json, ["locals", PROTECTED_RESOURCES_LOCAL]) ?? []) as string[];
  const detail = `it would be replaced, or removed. If a deploy was interrupted while creating this, run \`npx ekstack recover\`.`;
  // The stack still declares the resource, so at most one instance of it could be retained.
  return isCoveredByList(address, protectedAddresses)
    ? [{ name: address, detail, canBeRetained: address.endsWith("]") }]
    : [];
}

function fixForPlanErrors(errors: Diagnostic[]): string | undefined {
  const hasSummaryMatching = (pattern: RegExp): boolean => errors.some(({ summary }) => pattern.test(summary));
  if (errors.some(isPreventDestroy)) {
    return `\`protect\` stops this plan from replacing it. Undo the edit. Or, if a deploy was interrupted while creating this: ${RUN_RECOVER_HINT}`;
  }
  if (hasSummaryMatching(/state lock/))
    return "wait for the run that holds the lock. If it was killed, run `npx ekstack recover`.";
  return hasSummaryMatching(/credential/i)
    ? "sign in to AWS. For the lab, put `npx ekstack lab exec --` before the command."
    : undefined;
}
