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
  const keyNameInput = ssh.at("publicKeyName");
  const publicKeyInput = ssh.at("publicKey");
  const keyPathInput = ssh.at("publicKeyPath");
  const sourceGroupsInput = ssh.at("sourceSecurityGroupIds");
  const [keyInput, ...extraKeyInputs] = [keyNameInput, publicKeyInput, keyPathInput].filter((each) => each.text());
  // eksctl turns SSH on if a key is given, even without `allow`.
  if (!(allow.flag() ?? keyInput)) {
    for (const field of [keyNameInput, publicKeyInput, keyPathInput, sourceGroupsInput]) field.markMapped("SSH is off");
    return;
  }
  for (const extraKeyInput of extraKeyInputs)
    extraKeyInput.markUnsupported(`A group has one key, and ${keyInput?.key} gives it.`);

  const file =
    keyInput === keyNameInput || keyInput === publicKeyInput
      ? undefined
      : (keyPathInput.text() ?? DEFAULT_PUBLIC_KEY_PATH);
  const publicKey = file
    ? readPublicKey(file, folder)
    : keyInput === publicKeyInput
      ? publicKeyInput.text()?.trim()
      : undefined;
  if (file && !publicKey) {
    const note = `No public key is at ${file} on this machine, so SSH is off. Add ssh.publicKey or ssh.keyName to the group.`;
    for (const field of [allow, keyPathInput, sourceGroupsInput]) field.markChanged(note);
    warnings.add(note);
    return;
  }
  if (file) (keyInput ?? allow).markChanged(`The key in ${file} is written into the config.`);

  const securityGroups = undefinedIfEmpty(sourceGroupsInput.texts());
  const isOpenToInternet = !securityGroups && input.at("privateNetworking").value !== true;
  const keyName = keyInput === keyNameInput ? keyNameInput.text() : undefined;
  const settings = omitUndefined({
    keyName,
    publicKey,
    securityGroups,
    cidrs: isOpenToInternet ? ["0.0.0.0/0"] : undefined,
  });
  if (
    !group.setIfValid("ssh", keyName && !securityGroups && !isOpenToInternet ? keyName : settings, keyInput ?? allow)
  ) {
    for (const field of [allow, sourceGroupsInput])
      if (field !== (keyInput ?? allow)) field.markUnsupportedIfUsed("SSH is off, as its settings are not valid.");
    return;
  }
  sourceGroupsInput.markMappedByDefault();
  if (!isOpenToInternet) return;
  group.comments.push({ path: ["ssh", "cidrs"], text: "eksctl's default on public subnets" });
  warnings.add(
    `SSH to group ${input.at("name").text()} is open to the internet, as with eksctl. Narrow its ssh.cidrs.`,
  );
}

/** Returns undefined unless the file is one public key, so that a private key can never end up in the config. */
function readPublicKey(path: string, folder: string): string | undefined {
  const expandedPath = path.replace(/^~(?=\/)/, () => homedir());
  // eksctl resolves the path against the working directory, which is usually the folder of the eksctl file.
  for (const file of [resolve(expandedPath), resolve(folder, expandedPath)]) {
    try {
      const text = statSync(file).isFile() ? readFileSync(file, "utf8").trim() : "";
      if (PUBLIC_KEY_PATTERN.test(text)) return text;
    } catch {
      // A missing file and an unreadable file get the same warning from the caller.
    }
  }
  return undefined;
}
