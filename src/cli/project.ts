// The flags that most commands share, and the functions that load the config that those flags select.
import { type Command, InvalidArgumentError } from "commander";
import type { ConfigSource } from "../config/read";
import type { Config } from "../config/resolve";
import { ALLOW_LOSS_PATTERN } from "../eks/kubernetes/loss-names";

/** The flags that choose a project, as commander returns them. */
export interface ProjectOptions {
  config?: string;
  cluster?: string;
  var?: Record<string, string>;
  allowLoss?: string[];
  json?: boolean;
  yes?: boolean;
}

export function withProjectOptions(command: Command): Command {
  return command
    .option("--config <file>", "the config (default: $EKSTACK_CONFIG, then eks.yaml)", rejectRepeatedConfig)
    .option("--var <name=value>", "set a placeholder; may be repeated", collectVariable);
}

/** Adds the flags of a command that works from the synthesized CDKTF app, which may define several clusters. */
export function withAppOptions(command: Command): Command {
  return withProjectOptions(command).option(
    "--cluster <name>",
    "where main.ts has several: this one, by its name or a stack's id",
  );
}

export function withAllowLossOption(command: Command): Command {
  return command.option(
    "--allow-loss <name>",
    "add an entry to allowLoss for this run only; may be repeated",
    collectAllowedLoss,
  );
}

function collectAllowedLoss(name: string, previousNames: string[] = []): string[] {
  if (ALLOW_LOSS_PATTERN.test(name)) return [...previousNames, name];
  throw new InvalidArgumentError("Write one name as the refusal gives it, such as PersistentVolumeClaim/shop/data.");
}

export function rejectRepeatedConfig(file: string, previousFile?: string): string {
  if (previousFile === undefined) return file;
  throw new InvalidArgumentError(
    `--config was given already, as ${previousFile}. To put one file over another, write \`extends\` in it.`,
  );
}

function collectVariable(pair: string, previousVariables: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^([A-Za-z]\w*)=(.*)$/s.exec(pair) ?? [];
  if (name === undefined || value === undefined) throw new InvalidArgumentError("Write NAME=VALUE.");
  return { ...previousVariables, [name]: value };
}

/** Loads the config without the manifests, for commands that must work on a live cluster while a manifest is broken. */
export async function loadConfigSource({ config, var: variables }: ProjectOptions): Promise<ConfigSource> {
  const { readProjectConfig, Refusal } = await import("../project/project");
  const { value, findings } = readProjectConfig({ config, variables });
  if (!value || findings.some(({ severity }) => severity === "error")) throw new Refusal(findings);
  return value;
}

export async function loadConfigFromFlags(options: ProjectOptions): Promise<Config> {
  return (await loadConfigSource(options)).config;
}
