import { stringify } from "smol-toml";
import * as z from "zod";
import { isRecord, valueAt } from "../../../data/values";
import { DEFAULT_WINDOWS_AMI_TYPE } from "../../../eks/node-groups";
import { parseYaml } from "../../../yaml/parse";
import { OutputDraft } from "../output-draft";
import type { InputValue } from "../input-value";
import type { EksctlImportContext } from "./context";

/** Imports a node group's AMI and its bootstrap configuration. */
export function importNodeImage(input: InputValue, group: OutputDraft, { name }: EksctlImportContext): void {
  const family = input.at("amiFamily");
  const ami = input.at("ami");
  const override = input.at("overrideBootstrapCommand");
  const os = family.text()?.toLowerCase() ?? "amazonlinux2023";
  const [, year, edition] = /^windowsserver(\d{4})(core|full)container$/.exec(os) ?? [];
  const isSupportedFamily = os === "amazonlinux2023" || os === "bottlerocket" || Boolean(year);
  const isCustomAmi = Boolean(ami.text()) && !["auto", "auto-ssm", "static"].includes(ami.text() ?? "");
  // A custom AMI that joins the cluster through the user's own script may be any Linux distribution.
  const hasCustomBootstrap =
    isCustomAmi && !year && os !== "bottlerocket" && /^(?!.*NodeConfig)./s.test(override.text() ?? "");
  if (os.startsWith("bottlerocket")) group.set("os", "bottlerocket");
  if (year) group.set("os", "windows").set("amiType", isCustomAmi ? undefined : windowsAmiType(year, edition));
  if (isSupportedFamily || hasCustomBootstrap) family.markMappedByDefault();
  else if (os === "amazonlinux2")
    family.markChanged("Amazon Linux 2 has ended, so the group runs AL2023. Check your scripts.");
  else
    family.markUnsupported(
      `ekstack looks up AL2023, Bottlerocket and Windows. The group runs plain ${String(group.data.os ?? "al2023")}. For another image, set ami and bootstrapCommand.`,
    );

  if (!isCustomAmi) ami.markMapped("AWS's image");
  else if (isSupportedFamily || hasCustomBootstrap) group.setIfValid("ami", ami.text(), ami);
  else ami.markUnsupportedIfUsed("This image would not join without a bootstrapCommand. AWS's image is used.");
  input
    .at("releaseVersion")
    .markUnsupportedIfUsed("A group starts on AWS's newest image, and keeps it until amiRefresh changes.");

  const runtime = input.at("containerRuntime");
  if (runtime.value === "containerd") runtime.markMapped();
  else runtime.markUnsupportedIfUsed("Nodes run containerd.");
  const maxPods = input.at("maxPodsPerNode");
  if (maxPods.value === 0) maxPods.markMapped();
  else group.setIfValid("maxPods", maxPods.number(), maxPods);

  if (group.data.os === "bottlerocket") return importBottlerocket(input, group);
  if (year || (hasCustomBootstrap && group.data.ami)) return importBootstrapScripts(input, group);
  for (const setting of input.at("kubeletExtraConfig").entries()) group.copy(["kubelet", setting.key], setting);
  const dns = input.at("clusterDNS");
  if (dns.text()) group.setIfValid("kubelet.clusterDNS", [dns.text()], dns);
  importPreBootstrapCommands(input.at("preBootstrapCommands"), group);
  importBootstrapOverride(override, group, name);
}

/** Returns undefined for the AMI type that `os: windows` selects by default. */
function windowsAmiType(year: string, edition = ""): string | undefined {
  const amiType = `WINDOWS_${edition.toUpperCase()}_${year}_x86_64`;
  return amiType === DEFAULT_WINDOWS_AMI_TYPE ? undefined : amiType;
}

/** Imports the bootstrap scripts of a Windows group, or of a Linux group without nodeadm. */
function importBootstrapScripts(input: InputValue, group: OutputDraft): void {
  const commands = input.at("preBootstrapCommands");
  const override = input.at("overrideBootstrapCommand");
  for (const key of ["kubeletExtraConfig", "clusterDNS"])
    input.at(key).markUnsupportedIfUsed("Only nodeadm takes kubelet settings.");
  if (group.data.os === "windows") {
    override.markUnsupportedIfUsed("ekstack writes the bootstrap script of a Windows node.");
    group.setIfValid("userData", commands.texts().join("\n") || undefined, commands);
    return;
  }
  importPreBootstrapCommands(commands, group);
  // ekstack sets the same variables as eksctl's helper script, so the line that sources the helper is removed.
  const script = override.text()?.replace(/^\s*(source|\.) \S*\/bootstrap\.helper\.sh\s*\n/m, "");
  group.setIfValid("bootstrapCommand", script, override);
}

function importPreBootstrapCommands(commandsInput: InputValue, group: OutputDraft): void {
  const commands = commandsInput.texts();
  if (commands.length === 0) return;
  // eksctl runs each command as its own script, so one that exits or changes shell state is wrapped in a subshell.
  const isolateCommand = (command: string): string =>
    /\b(exit|exec|set|cd|source|trap|umask)\b/.test(command) ? `(\n${command.trimEnd()}\n)` : command.trimEnd();
  const script = commands.length === 1 ? commands[0] : `#!/bin/bash\n${commands.map(isolateCommand).join("\n")}\n`;
  group.set("userData", script);
  commandsInput.markMapped("userData");
}

/**
 * Imports `overrideBootstrapCommand`. On AL2023 it is a NodeConfig. On older AMIs it is a script that must call
 * bootstrap.sh.
 */
function importBootstrapOverride(override: InputValue, group: OutputDraft, clusterName: string): void {
  const text = override.text();
  if (!text) return;
  const [document, ...extraDocuments] = text.includes("NodeConfig") ? parseYaml(text, "", "kubernetes").value : [];
  const kubeletConfig = valueAt(document?.value, ["spec", "kubelet", "config"]);
  const countKeysAt = (...path: string[]): number => Object.keys(valueAt(document?.value, path) ?? {}).length;
  const lines = text.split("\n").filter((line) => !/^\s*(#|$)/.test(line));
  const isRaid = valueAt(document?.value, ["spec", "instance", "localStorage", "strategy"]) === "RAID0";
  if (isRecord(kubeletConfig) || isRaid) {
    if (isRaid) group.setIfValid("localNvme", true, override);
    if (isRecord(kubeletConfig))
      group.setIfValid(
        "kubelet",
        { ...(group.data.kubelet as object), ...kubeletConfig },
        override.markMapped("kubelet"),
      );
    const convertedKeyCount = Number(isRaid) + Number(isRecord(kubeletConfig));
    if (extraDocuments.length || countKeysAt("spec") > convertedKeyCount || countKeysAt("spec", "kubelet") > 1)
      override.markUnsupported(
        "Of the first NodeConfig, only spec.kubelet.config and local storage as RAID0 are carried over.",
      );
  } else if (lines.join().trim() === `/etc/eks/bootstrap.sh ${clusterName}`) {
    override.markChanged("It only joins the cluster, which ekstack's own user data does.");
  } else {
    override.markUnsupported(
      "ekstack writes a node's bootstrap configuration. Move the rest to userData, kubelet, labels and taints.",
    );
  }
}

function importBottlerocket(input: InputValue, group: OutputDraft): void {
  for (const key of ["preBootstrapCommands", "overrideBootstrapCommand", "kubeletExtraConfig"]) {
    input.at(key).markUnsupportedIfUsed("Bottlerocket takes only TOML settings.");
  }
  const settingsInput = input.at("bottlerocket", "settings");
  const settings = new OutputDraft(z.record(z.string(), z.json()));
  for (const setting of settingsInput.entries())
    settings.setIfValid([setting.key], structuredClone(setting.value ?? undefined), setting);
  const enableAdminContainer = input.at("bottlerocket", "enableAdminContainer").flag();
  const dns = input.at("clusterDNS").markMapped().text();
  try {
    settings
      .set(["host-containers", "admin", "enabled"], enableAdminContainer)
      .set(["kubernetes", "cluster-dns-ip"], dns);
    if (Object.keys(settings.data).length) group.set("userData", stringify({ settings: settings.data }));
  } catch (error) {
    input.at("bottlerocket").markUnsupported(`These settings cannot be written as TOML: ${(error as Error).message}`);
  }
}
