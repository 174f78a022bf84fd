import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import execa from "execa";
import { globSync } from "tinyglobby";
import { Failure } from "../../diagnostics/failure";

export interface CloudCredential {
  token: string;
  /** Where it was found, for messages. */
  source: string;
}

/** Labelled blocks of a CLI config. The HCL parser returns each block as a list, and JSON has it as a plain object. */
type Blocks<T> = Record<string, T | T[]>;

interface CliConfig {
  credentials?: Blocks<{ token?: unknown }>;
  credentials_helper?: Blocks<{ args?: string[] }>;
}

const normalizeHostname = (hostname: string): string => hostname.toLowerCase().replace(/:443$/, "");
const configFolder = (): string => join(homedir(), ".terraform.d");
const configOverride = (): string | undefined => process.env.TF_CLI_CONFIG_FILE || process.env.TERRAFORM_CONFIG;

function credentialFromEnvironment(hostname: string): CloudCredential | undefined {
  const hostOf = (name: string): string => name.slice("TF_TOKEN_".length).replaceAll("__", "-").replaceAll("_", ".");
  const [source, token] =
    Object.entries(process.env).find(
      ([name, value]) => value && name.startsWith("TF_TOKEN_") && normalizeHostname(hostOf(name)) === hostname,
    ) ?? [];
  return source && token ? { token, source } : undefined;
}

/** Lists Terraform's CLI config files, highest precedence first. If the environment names one, only that is read. */
function configFiles(): string[] {
  const overrideFile = configOverride();
  const files = overrideFile
    ? [overrideFile]
    : [
        ...globSync(["*.tfrc", "*.tfrc.json"], { cwd: configFolder(), absolute: true }).sort().reverse(),
        join(homedir(), ".terraformrc"),
      ];
  return files.filter((file) => existsSync(file));
}

async function readCliConfig(file: string): Promise<CliConfig> {
  try {
    const text = readFileSync(file, "utf8");
    if (text.trimStart().startsWith("{")) return JSON.parse(text) as CliConfig;
    if (!text.includes("credentials")) return {};
    const { parse } = await import("@cdktf/hcl2json");
    return await parse(file, text);
  } catch {
    // The parser's message is not shown: it quotes the file, which may contain a token.
    throw new Failure(`${file} cannot be read as a Terraform CLI config.`, "`terraform version` shows what is wrong.");
  }
}

async function credentialFromHelper(
  name: string,
  args: string[],
  hostname: string,
): Promise<CloudCredential | undefined> {
  const program = `terraform-credentials-${name}`;
  const plugins = join(configFolder(), "plugins");
  const path = globSync([`{,*/}${program}`, `{,*/}${program}_v*`], { cwd: plugins, absolute: true })
    .sort()
    .at(-1);
  if (!path) return undefined;
  try {
    const { stdout } = await execa(path, [...args, "get", hostname], { stdin: "ignore" });
    const { token } = JSON.parse(stdout) as { token?: unknown };
    return typeof token === "string" && token ? { token, source: program } : undefined;
  } catch {
    throw new Failure(`${program} gave no answer for ${hostname}.`, `run \`terraform login ${hostname}\`.`);
  }
}

/** The token that Terraform would use for this host: from `TF_TOKEN_*`, its config files, or a credentials helper. */
export async function findCloudCredential(host: string): Promise<CloudCredential> {
  const hostname = normalizeHostname(host);
  const envCredential = credentialFromEnvironment(hostname);
  if (envCredential) return envCredential;

  let helper;
  for (const file of configFiles()) {
    const config = await readCliConfig(file);
    const block = Object.entries(config.credentials ?? {}).find(([name]) => normalizeHostname(name) === hostname)?.[1];
    const token = [block].flat()[0]?.token;
    if (typeof token === "string" && token) return { token, source: file };
    helper ??= Object.entries(config.credentials_helper ?? {})[0];
  }
  const helperCredential =
    helper && (await credentialFromHelper(helper[0], [helper[1]].flat()[0]?.args ?? [], hostname));
  if (helperCredential) return helperCredential;

  const name = `TF_TOKEN_${hostname.replaceAll("-", "__").replaceAll(".", "_")}`;
  const overrideFile = configOverride();
  throw new Failure(
    `There is no Terraform token for ${hostname}.`,
    overrideFile
      ? `set ${name}, or add a credentials block to ${overrideFile}, the only config that Terraform reads here.`
      : `run \`terraform login ${hostname}\`, or set ${name}.`,
  );
}
