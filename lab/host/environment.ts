import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { quote } from "shlex";
import { packagePath } from "../../src/data/package-path";
import { cloudEnvVars, writeCaBundles } from "./cloud-access";
import type { LabFolder, LabConnectionInfo } from "./folder";
import { condaPrefixOf, programPathOf, wantsOpenTofu } from "./install";

export const DEFAULT_REGION = "us-east-1";

/** The variables to set and unset so that an environment points at the lab. */
export interface EnvChanges {
  env: Record<string, string>;
  unset: string[];
}

/** The variables that could point a tool at a real account, cluster or registry. TF_LOG* cannot, so it is kept. */
const REAL_ACCOUNT_ENV_VARS = /^(AWS_|AMAZON_|TF_(?!LOG)|TFE_|TFC_|TERRAFORM_|KUBE|HELM_KUBE|BOTO_)/;

/**
 * Links each provider into the mirror, under the registry names that Terraform and OpenTofu look for. They follow
 * symlinks to files, but not to folders.
 */
export function linkProviders(mirror: string, condaPrefix: string): void {
  const source = join(condaPrefix, "plugins", "registry.terraform.io");
  for (const path of readdirSync(source, { recursive: true, encoding: "utf8" })) {
    if (!path.includes("/terraform-provider-")) continue;
    for (const registry of ["registry.terraform.io", "registry.opentofu.org"]) {
      // conda-forge installs every provider under the hashicorp namespace, whoever publishes it.
      const link = join(mirror, registry, path.replace("hashicorp/kubectl/", "alekc/kubectl/"));
      mkdirSync(dirname(link), { recursive: true });
      symlinkSync(join(source, path), link);
    }
  }
}

/** Returns the block of Terraform's CLI config that installs providers from the lab's mirror only. */
export function providerMirrorBlock(folder: LabFolder): string {
  return `provider_installation {\n  filesystem_mirror {\n    path = ${JSON.stringify(folder.path("plugins"))}\n  }\n}\n`;
}

/** Writes the files that `envChangesFor` points to. */
export function writeToolFiles(folder: LabFolder): void {
  mkdirSync(folder.path("bin"));
  const programs = {
    kubectl: programPathOf("tools", "kubectl"),
    helm: programPathOf("tools", "helm"),
    kustomize: programPathOf("tools", "kustomize"),
    aws: programPathOf("cli", "aws"),
    ekstack: packagePath("bin/ekstack.js"),
  };
  for (const [name, target] of Object.entries(programs)) symlinkSync(target, folder.path("bin", name));
  for (const [name, target] of Object.entries({
    terraform: programPathOf("tools", "terraform"),
    tofu: programPathOf("tofu", "tofu"),
  })) {
    // Terraform's calls to S3 Control reach the lab only through this proxy: see aws/gateway.ts.
    const script = `#!/bin/sh\nHTTP_PROXY=$AWS_ENDPOINT_URL exec ${quote(target)} "$@"\n`;
    writeFileSync(folder.path("bin", name), script, { mode: 0o755 });
  }
  for (const toolset of ["tools", "bindings"] as const) linkProviders(folder.path("plugins"), condaPrefixOf(toolset));
  writeFileSync(folder.path("terraformrc"), providerMirrorBlock(folder), { mode: 0o600 });
  writeCaBundles(folder, process.env);
  for (const name of ["aws-config", "aws-credentials", "kubeconfig"]) {
    writeFileSync(folder.path(name), "", { mode: 0o600 });
  }
}

function prependToList(items: string[], list: string | undefined, separator: string): string {
  return [...new Set([...items, ...(list ?? "").split(separator)])].filter(Boolean).join(separator);
}

export function envChangesFor(
  folder: LabFolder,
  connectionInfo: LabConnectionInfo,
  currentEnv: NodeJS.ProcessEnv,
): EnvChanges {
  const packagePrograms = join(require.resolve("cdktf/package.json"), "../../.bin");
  const noProxy = prependToList(["127.0.0.1", "localhost"], currentEnv.NO_PROXY ?? currentEnv.no_proxy, ",");
  const env = {
    PATH: prependToList([folder.path("bin"), packagePrograms], currentEnv.PATH, delimiter),
    NO_PROXY: noProxy,
    no_proxy: noProxy,

    AWS_ENDPOINT_URL: connectionInfo.awsEndpoint,
    AWS_ENDPOINT_URL_EKS: connectionInfo.eksEndpoint,
    AWS_ACCESS_KEY_ID: connectionInfo.accessKeyId,
    AWS_SECRET_ACCESS_KEY: connectionInfo.secretAccessKey,
    AWS_REGION: DEFAULT_REGION,
    AWS_DEFAULT_REGION: DEFAULT_REGION,
    AWS_CONFIG_FILE: folder.path("aws-config"),
    AWS_SHARED_CREDENTIALS_FILE: folder.path("aws-credentials"),
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_PAGER: "",

    KUBECONFIG: folder.kubeconfig,
    // kubectl caches API discovery by host and port, and a later lab may get the same port.
    KUBECACHEDIR: folder.path("kube-cache"),

    // With this set, Terraform reads none of the user's files, and so none of their tokens.
    TF_CLI_CONFIG_FILE: folder.path("terraformrc"),
    // cdktf runs `terraform providers lock`, which ignores the mirror in the file above.
    TF_CLI_ARGS_providers_lock: quote(`-fs-mirror=${folder.path("plugins")}`),
    ...(wantsOpenTofu(currentEnv) && { TERRAFORM_BINARY_NAME: "tofu" }),
    // Providers are linked from the mirror, and two `terraform init` on one cache can collide.
    CDKTF_DISABLE_PLUGIN_CACHE_ENV: "1",
    CHECKPOINT_DISABLE: "1",
    DISABLE_VERSION_CHECK: "true",
    ...cloudEnvVars(folder, connectionInfo.cloudHostname),

    // The lab has no Price List API.
    EKSTACK_OFFLINE_PRICES: "1",

    // State and synthesized stacks are deleted with the lab, and never mix with those of a real cluster.
    CDKTF_OUTPUT: folder.path("cdktf.out"),
    EKSTACK_STATE_DIR: folder.path("state"),
  };
  return { env, unset: Object.keys(currentEnv).filter((name) => REAL_ACCOUNT_ENV_VARS.test(name) && !(name in env)) };
}

export function applyEnvChanges({ env, unset }: EnvChanges, currentEnv: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { ...Object.fromEntries(Object.entries(currentEnv).filter(([name]) => !unset.includes(name))), ...env };
}

/** The settings as commands for a POSIX shell. */
export function formatAsShellCommands({ env, unset }: EnvChanges): string {
  return [
    ...unset.filter((name) => /^\w+$/.test(name)).map((name) => `unset ${name}`),
    ...Object.entries(env).map(([name, value]) => `export ${name}=${quote(value)}`),
  ].join("\n");
}
