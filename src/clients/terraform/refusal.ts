import { join } from "node:path";
import { Failure } from "../../diagnostics/failure";
import { PROTECTED_CHARTS, PROTECTED_OBJECTS, PROTECTED_POOLS } from "../../eks/addresses";
import { RECOVER } from "../../eks/refusals";
import type { Sources } from "../../project/sources";
import { shownPath } from "../../yaml/text-file";
import type { Diagnostic } from "./plan-json";

const MOST_CODE = 200;
const PROTECTED = new RegExp(
  `terraform_data\\.(?:${PROTECTED_OBJECTS}|${PROTECTED_POOLS}|${PROTECTED_CHARTS})\\["(.*)"\\]`,
);

/** Our own conditions say all there is to say; Terraform's headline adds nothing to them. */
function isCondition({ summary }: Diagnostic): boolean {
  return /^(Resource (pre|post)condition|Check block assertion) failed/.test(summary);
}

function isPreventDestroy({ summary }: Diagnostic): boolean {
  return /^(Instance|Resource instance) cannot be destroyed/.test(summary);
}

type Origin = { folder: string; sources?: Sources };

export function diagnosticText(diagnostic: Diagnostic, { folder, sources }: Origin): string {
  const { summary, detail, address, range, snippet } = diagnostic;
  const block = sources?.blocks[address ?? ""];
  if (block)
    return `${block.place}: ${isCondition(diagnostic) ? detail : `${summary}\n${detail}`.trim()}\nFix: ${block.fix}`;
  if (isCondition(diagnostic)) return detail;
  const resource = address ?? snippet?.context?.replace(/^resource\./, "");
  const place =
    range && !isPreventDestroy(diagnostic) && `${shownPath(join(folder, range.filename))}:${range.start.line}`;
  const code = snippet?.code.trim().slice(0, MOST_CODE) ?? "";
  return [resource ? `${resource}: ${summary}` : summary, place && `at ${place}  ${code}`.trimEnd(), detail]
    .filter(Boolean)
    .join("\n");
}

/** Terraform made no plan of a stack. */
export class PlanRefused extends Failure {
  constructor(
    stack: Origin & { id: string },
    readonly errors: Diagnostic[],
  ) {
    const lost = errors.flatMap((error) => (isPreventDestroy(error) && PROTECTED.exec(error.detail)?.[1]) || []).sort();
    const others = errors.filter((error) => !isPreventDestroy(error) || !PROTECTED.test(error.detail));
    const reasons = [
      ...(lost.length ? [lossText(lost)] : []),
      ...new Set(others.map((each) => diagnosticText(each, stack))),
    ];
    super(
      [`The ${stack.id} stack cannot be planned. Nothing was changed.`, ...reasons].join("\n\n"),
      fixFor(others),
      errors.every((error) => isCondition(error) || isPreventDestroy(error)) ? 1 : 2,
    );
  }

  says(text: string): boolean {
    return this.errors.some(({ detail }) => detail.includes(text));
  }

  /** Whether Terraform refused the stack's text, before it looked at any resource. */
  get isInConfiguration(): boolean {
    return this.errors.some(({ summary }) =>
      /^(Invalid (character|expression|reference)|Reference to undeclared|Unsupported argument|Extraneous JSON|Missing required|Call to unknown)/.test(
        summary,
      ),
    );
  }

  /** Whether a guard of the stack refused, which no deploy of the other stack would change. */
  get isByGuard(): boolean {
    return this.errors.some((error) => isPreventDestroy(error) || error.summary.startsWith("Resource precondition"));
  }
}

function lossText(names: string[]): string {
  return [
    `This deploy would delete what holds data or carries workloads${names.every((name) => name.startsWith("chart/")) ? "" : ", and protect is on"}:`,
    ...names.map((name) => `  ${name}`),
    "Restore them in the files. To let them go, add to the config:",
    `  allowLoss: [${names.join(", ")}]`,
  ].join("\n");
}

function fixFor(errors: Diagnostic[]): string | undefined {
  const any = (pattern: RegExp): boolean => errors.some(({ summary }) => pattern.test(summary));
  if (errors.some(isPreventDestroy)) {
    return `\`protect\` stops this plan from replacing it. Undo the edit. Or, if a deploy was interrupted while it made this: ${RECOVER}`;
  }
  if (any(/state lock/)) return "wait for the run that holds the lock. If it was killed, run `npx ekstack recover`.";
  return any(/credential/i)
    ? "sign in to AWS. For the lab, put `npx ekstack lab exec --` before the command."
    : undefined;
}
