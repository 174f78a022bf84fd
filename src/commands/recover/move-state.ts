// Moves a cluster's Terraform state from an earlier backend to the one in the config.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { ClusterTarget } from "../../clients/aws/aws";
import { Interrupted } from "../../clients/terraform/interrupt";
import type { Terraform } from "../../clients/terraform/terraform";
import type { Config } from "../../config/resolve";
import { escapeTerraformTemplate } from "../../data/terraform-escaping";
import { mapScalars } from "../../data/values";
import { Failure } from "../../diagnostics/failure";
import type { UserInteraction } from "../../diagnostics/progress";
import { clusterKey, type StackName, STACK_NAMES } from "../../eks/names";
import { backendBlock } from "../../eks/state-location";
import { formerBackends } from "../../project/former-clusters";
import { configPath, readProjectConfig, Refusal } from "../../project/project";
import { backendSettings, localStatePath, type ProjectLocation, stateLocation } from "../../project/state";
import { parseState } from "../../project/state-file";
import { displayPath } from "../../yaml/text-file";
import { StateDraft } from "../../clients/terraform/state-draft";
import { pushState } from "../../clients/terraform/state";
import { terraformForBackend } from "./unguarded-stack";

const hasManagedResources = (state: string): boolean => parseState(state).managedResources.length > 0;

function readConfigOrRefuse(config: string | undefined): ProjectLocation {
  const { value, findings, file } = readProjectConfig({ config });
  if (!value || findings.length) throw new Refusal(findings);
  return { config: value.config, file };
}

/** Returns the backends that may have held this cluster's state before. */
export function findEarlierBackends(
  options: { config?: string; from?: string },
  target: ClusterTarget,
): ProjectLocation[] {
  if (options.from) {
    const earlierProject = readConfigOrRefuse(options.from);
    if (clusterKey(earlierProject.config) === clusterKey(target)) return [earlierProject];
    throw new Failure(
      `${options.from} names another cluster, ${earlierProject.config.name} in ${earlierProject.config.region}.`,
      "name a config that differs only in `state`.",
    );
  }
  // There may be no config file, because main.ts can contain the config itself.
  if (!existsSync(configPath(options.config))) return [];
  const { config, file } = readConfigOrRefuse(options.config);
  if (clusterKey(config) !== clusterKey(target)) return [];
  return formerBackends({ config, file }).map((state) => ({ config: { ...config, state }, file }));
}

function describeStateLocation(location: ProjectLocation, stack: StackName): string {
  const settings = backendSettings(location, stack);
  const formatters: Record<Config["state"]["backend"], () => string> = {
    local: () => displayPath(String(settings.path)),
    s3: () => `s3://${String(settings.bucket)}/${String(settings.key)}`,
    cloud: () => `workspace ${(settings.workspaces as { name: string }).name} of ${String(settings.organization)}`,
  };
  return formatters[location.config.state.backend]();
}

/**
 * For each stack whose backend is empty, moves the state from the first earlier backend that has it. Resolves to the
 * stacks whose state was moved.
 */
export async function moveStates(
  terraform: Record<StackName, Terraform>,
  earlierLocations: ProjectLocation[],
  interaction: UserInteraction,
): Promise<StackName[]> {
  const moves = [];
  for (const stack of STACK_NAMES) {
    if (earlierLocations.length === 0 || hasManagedResources(await terraform[stack].run("state", "pull"))) continue;
    for (const location of earlierLocations) {
      if (location.config.state.backend === "local" && !existsSync(localStatePath(location, stack))) continue;
      const block = mapScalars(backendBlock(stateLocation(location, stack)), (value) =>
        typeof value === "string" ? escapeTerraformTemplate(value) : value,
      );
      const source = terraformForBackend(stack, block as object);
      const state = await source.run("state", "pull").catch((error: unknown) => {
        if (!(error instanceof Failure) || error instanceof Interrupted) throw error;
        interaction.show(
          `Warning: ${describeStateLocation(location, stack)}, where this config kept its state before, cannot be read.`,
        );
        return "";
      });
      if (!hasManagedResources(state)) continue;
      moves.push({ stack, location, source, state });
      break;
    }
  }
  if (moves.length === 0) return [];

  interaction.show(
    [
      "The config's backend is empty, and its state is still in:",
      ...moves.map(({ location, stack }) => describeStateLocation(location, stack)),
    ].join("\n  "),
  );
  await interaction.confirm("Move it?");
  for (const { stack, location, source, state } of moves) {
    await interaction.step(`Moving the state of ${stack}`, async ({ outcome }) => {
      const backupPath = `${localStatePath(location, stack)}.moved`;
      mkdirSync(dirname(backupPath), { recursive: true });
      writeFileSync(backupPath, state, { mode: 0o600 });
      // `-force` is safe, because the backend is known to be empty. Its empty state may have a different lineage.
      await pushState(terraform[stack], state, "-force");
      // Anyone who still has the old config must find an empty state, which refuses a deploy, and not a stale one.
      const emptyState = new StateDraft(state);
      emptyState.clear();
      await pushState(source, emptyState.text);
      outcome(`Moved the state of ${stack}, and kept a copy in ${displayPath(backupPath)}.`);
    });
  }
  return moves.map(({ stack }) => stack);
}
