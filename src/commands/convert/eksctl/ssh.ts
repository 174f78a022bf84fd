import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import type { OutputDraft } from "../output-draft";
import type { InputValue } from "../input-value";
import { omitUndefined, undefinedIfEmpty } from "../omit-empty";
import type { EksctlImportContext } from "./context";

const DEFAULT_PUBLIC_KEY_PATH = "~/.ssh/id_rsa.pub";
const PUBLIC_KEY_PATTERN = /^(ssh|ecdsa|sk)-\S+ \S+[^\n]*$/;

export function importSsh(input: InputValue, group: OutputDraft, { folder, warnings }: EksctlImportContext): void {
  const ssh = input.at("ssh");
  const allow = ssh.at("allow");
  const name = ssh.at("publicKeyName");
  const text = ssh.at("publicKey");
  const path = ssh.at("publicKeyPath");
  const sources = ssh.at("sourceSecurityGroupIds");
  const [key, ...spare] = [name, text, path].filter((each) => each.text());
  // eksctl turns SSH on if a key is given, even without `allow`.
  if (!(allow.flag() ?? key)) {
    for (const unused of [name, text, path, sources]) unused.mapped("SSH is off");
    return;
  }
  for (const other of spare) other.unsupported(`A group has one key, and ${key?.key} gives it.`);

  const file = key === name || key === text ? undefined : (path.text() ?? DEFAULT_PUBLIC_KEY_PATH);
  const publicKey = file ? readPublicKey(file, folder) : key === text ? text.text()?.trim() : undefined;
  if (file && !publicKey) {
    const note = `No public key is at ${file} on this machine, so SSH is off. Add ssh.publicKey or ssh.keyName to the group.`;
    for (const part of [allow, path, sources]) part.changed(note);
    warnings.add(note);
    return;
  }
  if (file) (key ?? allow).changed(`The key in ${file} is written into the config.`);

  const securityGroups = undefinedIfEmpty(sources.texts());
  const isOpen = !securityGroups && input.at("privateNetworking").value !== true;
  const keyName = key === name ? name.text() : undefined;
  const settings = omitUndefined({ keyName, publicKey, securityGroups, cidrs: isOpen ? ["0.0.0.0/0"] : undefined });
  if (!group.setIfValid("ssh", keyName && !securityGroups && !isOpen ? keyName : settings, key ?? allow)) {
    for (const part of [allow, sources])
      if (part !== (key ?? allow)) part.unsupportedIfUsed("SSH is off, as its settings are not valid.");
    return;
  }
  sources.mappedByDefault();
  if (!isOpen) return;
  group.comments.push({ path: ["ssh", "cidrs"], text: "eksctl's default on public subnets" });
  warnings.add(
    `SSH to group ${input.at("name").text()} is open to the internet, as with eksctl. Narrow its ssh.cidrs.`,
  );
}

/** Returns undefined unless the file is one public key, so that a private key can never end up in the config. */
function readPublicKey(path: string, folder: string): string | undefined {
  const expanded = path.replace(/^~(?=\/)/, () => homedir());
  // eksctl resolves the path against the working directory, which is usually the folder of the eksctl file.
  for (const file of [resolve(expanded), resolve(folder, expanded)]) {
    try {
      const text = statSync(file).isFile() ? readFileSync(file, "utf8").trim() : "";
      if (PUBLIC_KEY_PATTERN.test(text)) return text;
    } catch {
      // A missing file and an unreadable file get the same warning from the caller.
    }
  }
  return undefined;
}
