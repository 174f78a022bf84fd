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
    const earlier = readConfigOrRefuse(options.from);
    if (clusterKey(earlier.config) === clusterKey(target)) return [earlier];
    throw new Failure(
      `${options.from} names another cluster, ${earlier.config.name} in ${earlier.config.region}.`,
      "name a config that differs only in `state`.",
    );
  }
  // There may be no config file, because main.ts can contain the config itself.
  if (!existsSync(configPath(options.config))) return [];
  const { config, file } = readConfigOrRefuse(options.config);
  if (clusterKey(config) !== clusterKey(target)) return [];
  return formerBackends({ config, file }).map((state) => ({ config: { ...config, state }, file }));
}

function describeStateLocation(place: ProjectLocation, stack: StackName): string {
  const settings = backendSettings(place, stack);
  const texts: Record<Config["state"]["backend"], () => string> = {
    local: () => displayPath(String(settings.path)),
    s3: () => `s3://${String(settings.bucket)}/${String(settings.key)}`,
    cloud: () => `workspace ${(settings.workspaces as { name: string }).name} of ${String(settings.organization)}`,
  };
  return texts[place.config.state.backend]();
}

/**
 * For each stack whose backend is empty, moves the state from the first earlier backend that has it. Resolves to the
 * stacks whose state was moved.
 */
export async function moveStates(
  terraform: Record<StackName, Terraform>,
  places: ProjectLocation[],
  dialogue: UserInteraction,
): Promise<StackName[]> {
  const moves = [];
  for (const stack of STACK_NAMES) {
    if (places.length === 0 || hasManagedResources(await terraform[stack].run("state", "pull"))) continue;
    for (const place of places) {
      if (place.config.state.backend === "local" && !existsSync(localStatePath(place, stack))) continue;
      const block = mapScalars(backendBlock(stateLocation(place, stack)), (value) =>
        typeof value === "string" ? escapeTerraformTemplate(value) : value,
      );
      const source = terraformForBackend(stack, block as object);
      const state = await source.run("state", "pull").catch((error: unknown) => {
        if (!(error instanceof Failure) || error instanceof Interrupted) throw error;
        dialogue.show(
          `Warning: ${describeStateLocation(place, stack)}, where this config kept its state before, cannot be read.`,
        );
        return "";
      });
      if (!hasManagedResources(state)) continue;
      moves.push({ stack, place, source, state });
      break;
    }
  }
  if (moves.length === 0) return [];

  dialogue.show(
    [
      "The config's backend is empty, and its state is still in:",
      ...moves.map(({ place, stack }) => describeStateLocation(place, stack)),
    ].join("\n  "),
  );
  await dialogue.confirm("Move it?");
  for (const { stack, place, source, state } of moves) {
    await dialogue.step(`Moving the state of ${stack}`, async ({ outcome }) => {
      const copy = `${localStatePath(place, stack)}.moved`;
      mkdirSync(dirname(copy), { recursive: true });
      writeFileSync(copy, state, { mode: 0o600 });
      // `-force` is safe, because the backend is known to be empty. Its empty state may have a different lineage.
      await pushState(terraform[stack], state, "-force");
      // Anyone who still has the old config must find an empty state, which refuses a deploy, and not a stale one.
      const emptied = new StateDraft(state);
      emptied.clear();
      await pushState(source, emptied.text);
      outcome(`Moved the state of ${stack}, and kept a copy in ${displayPath(copy)}.`);
    });
  }
  return moves.map(({ stack }) => stack);
}
