import { type Command, InvalidArgumentError, Option } from "commander";
import { type Risk, RISKS } from "../commands/plan/label";
import { UPGRADE_CHECK_ENV, type UpgradeCheckInput } from "../eks/upgrade-check";
import { type ProjectOptions, withAllowLossOption, withAppOptions } from "./project";

type PlanOptions = ProjectOptions & { markdown?: boolean; drift?: boolean; failOn?: Risk[] };

export function addPlan(program: Command): void {
  withAllowLossOption(withAppOptions(program.command("plan")))
    .description("plan both stacks, and say what each change does to a running cluster")
    .option("--json", "print one JSON object")
    .addOption(new Option("--markdown", "print Markdown for a pull request").conflicts("json"))
    .option("--fail-on <risks>", `exit with 1 for these too: ${RISKS.join(", ")}, or all`, collectRisks)
    .addOption(new Option("--drift", "show only what was changed outside the config and manifests").conflicts("failOn"))
    .addHelpText(
      "after",
      "\nExits with 1 if the plan replaces or destroys anything, or a deploy would refuse it. With --drift, exits with 1 if there is drift.",
    )
    .addHelpText(
      "after",
      "\nExample:\n  ekstack plan --config envs/prod.yaml --markdown --fail-on access,exposure > plan.md",
    )
    .action(async (options: PlanOptions) => {
      const { synthesizeAll } = await import("../clients/terraform/synthesize");
      const { planStacks } = await import("../commands/plan/plan");
      const { shouldPlanFail, mergePlans, planAsJson } = await import("../commands/plan/combined-plan");
      const { step } = await import("./progress");

      const isDrift = Boolean(options.drift);
      const clusters = await step("Synthesizing", () => synthesizeAll(options));
      const plans = [];
      for (const stacks of clusters) {
        const title = clusters.length > 1 ? `Planning ${stacks.cluster.id} and ${stacks.kube.id}` : "Planning";
        plans.push(
          await step(title, async () =>
            isDrift
              ? (await import("../commands/plan/live/drift")).planDrift(stacks)
              : (await planStacks(stacks, { isSpeculative: true })).plan,
          ),
        );
      }
      const plan = mergePlans(plans);
      if (options.json) console.log(JSON.stringify(planAsJson(plan), null, 2));
      else if (options.markdown)
        console.log((await import("../commands/plan/markdown")).planMarkdown(plan, { isDrift }));
      else console.log((await import("../commands/plan/report")).planText(plan, { isDrift }));
      if (isDrift ? plan.changes.length > 0 : plans.some((each) => shouldPlanFail(each, options.failOn ?? [])))
        process.exitCode = 1;
    });

  // Stack `cluster` runs this before it upgrades the control plane.
  program.command("check-upgrade", { hidden: true }).action(async () => {
    const input = process.env[UPGRADE_CHECK_ENV];
    if (!input)
      return program.error("Only a deploy runs this. `ekstack plan` says what stands in the way of an upgrade.");
    await (await import("../commands/plan/live/upgrade-checks")).checkUpgrade(JSON.parse(input) as UpgradeCheckInput);
  });
}

function collectRisks(list: string, previousRisks: Risk[] = []): Risk[] {
  const names = list.split(",").flatMap((name): readonly string[] => (name.trim() === "all" ? RISKS : [name.trim()]));
  if (names.some((name) => !RISKS.includes(name as Risk)))
    throw new InvalidArgumentError(`Write all, or any of ${RISKS.join(", ")}, with commas between them.`);
  return [...previousRisks, ...(names as Risk[])];
}
