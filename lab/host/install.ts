import { hash } from "node:crypto";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import execa from "execa";
import { Failure } from "../../src/diagnostics/failure";
import type { PlainStep } from "../../src/diagnostics/progress";
import { withLock } from "./lock";
import { cacheFolder } from "../../src/data/folders";
import { AWS_PROVIDER_VERSION } from "../../src/eks/provider-version";

// Separate environments, because moto and the AWS CLI ask for different versions of the same Python packages.
const TOOLSETS = {
  tools: {
    title: "Terraform, its providers, Kubernetes, Helm and kustomize",
    packages: [
      "terraform=1.15.5",
      `terraform-provider-aws=${AWS_PROVIDER_VERSION}`,
      "terraform-provider-kubernetes=2.38.0",
      "terraform-provider-kubectl=2.1.3",
      "terraform-provider-helm=3.1.1",
      "kubernetes-helm=3.19.0",
      "kustomize=5.8.1",
      "kubernetes-server=1.34.3",
      "kubernetes-client=1.34.3",
      "etcd",
    ],
  },
  // A stack of the user's own requires the version that `@cdktf/provider-aws` was generated from.
  bindings: { title: "the AWS provider of CDKTF's bindings", packages: ["terraform-provider-aws=6.25.0"] },
  moto: { title: "moto", packages: ["python=3.12", "moto=5.1.22", "flask", "flask-cors"] },
  cli: { title: "the AWS CLI", packages: ["awscli=2.36.47"] },
  tofu: { title: "OpenTofu", packages: ["opentofu=1.11.5"] },
};

export type Toolset = keyof typeof TOOLSETS;

/** Whether the user has told cdktf to run OpenTofu. Only then is it installed. */
export function wantsOpenTofu(env: NodeJS.ProcessEnv): boolean {
  return basename(env.TERRAFORM_BINARY_NAME ?? "") === "tofu";
}

/**
 * Returns a toolset's conda environment. Its name has a hash of the pinned versions, so checkouts with different pins
 * can share one cache.
 */
export function condaPrefixOf(toolset: Toolset): string {
  return join(cacheFolder(), `${toolset}-${hash("sha256", TOOLSETS[toolset].packages.join(" ")).slice(0, 12)}`);
}

export function programPathOf(toolset: Toolset, name: string): string {
  return join(condaPrefixOf(toolset), "bin", name);
}

// A conda environment cannot be moved into place once built, so a file written last marks it as complete.
const installedMarkerPath = (toolset: Toolset): string => join(condaPrefixOf(toolset), ".ekstack-installed");

const missingToolsets = (): Toolset[] =>
  (Object.keys(TOOLSETS) as Toolset[])
    .filter((toolset) => toolset !== "tofu" || wantsOpenTofu(process.env))
    .filter((toolset) => !existsSync(installedMarkerPath(toolset)));

export function findInstaller(): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return ["micromamba", "mamba", "conda"]
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((file) => existsSync(file));
}

const noInstallerFailure = (): Failure =>
  new Failure(
    "The lab needs micromamba, mamba or conda on PATH. It uses one of them, once, to install Terraform, Kubernetes, " +
      "moto and the AWS CLI from conda-forge (about 4 GB).",
    "install micromamba (https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html), " +
      "then run this again.",
  );

/** Why the lab cannot start on this machine, if it cannot. */
export function whyLabCannotStart(): Failure | undefined {
  return missingToolsets().length > 0 && !findInstaller() ? noInstallerFailure() : undefined;
}

async function installToolset(toolset: Toolset, installer: string): Promise<void> {
  if (existsSync(installedMarkerPath(toolset))) return;
  const { title, packages } = TOOLSETS[toolset];
  const prefix = condaPrefixOf(toolset);
  rmSync(prefix, { recursive: true, force: true });
  const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge"];
  const result = await execa(installer, [...args, ...packages], { reject: false, all: true, stdin: "ignore" });
  if (result.failed) {
    throw new Failure(
      `${installer} could not install ${title}:\n${result.all?.trim().split("\n").slice(-15).join("\n")}`,
      "check the network and the free disk space, then run this again. The pinned builds are for Linux on x86-64.",
    );
  }
  writeFileSync(installedMarkerPath(toolset), `${packages.join("\n")}\n`);
}

/** Installs the missing toolsets. Labs that start at the same time wait for one another's install. */
export async function installToolsets(step: PlainStep): Promise<void> {
  for (const toolset of missingToolsets()) {
    const installer = findInstaller();
    if (!installer) throw noInstallerFailure();
    const prefix = condaPrefixOf(toolset);
    mkdirSync(join(prefix, ".."), { recursive: true });
    await step(`Installing ${TOOLSETS[toolset].title} in ${prefix}`, () =>
      withLock(prefix, () => installToolset(toolset, installer)),
    );
  }
}
