// Detects values that look like passwords. Both output masking and the rule `password-in-values` use it.
import { mapScalars, type KeyPath, valueAt } from "../data/values";

/** These match the end of a key, in lower case and without its separators. */
const PASSWORD_KEY = /(password|passwd|passphrase|pwd)$/;
const CREDENTIAL_KEY =
  /(token|(api|app|secretaccess|private|license|encryption|signing|master|account)key|(client|jwt|cookie|shared|session|signing|hmac)secret)$/;
/** Charts use these both for a password and for the name of a Secret or of its key, so the value decides. */
const AMBIGUOUS_KEY = /(secret|secretkey|accesskey|credentials?|pass)$/;

/** A value at or under such a key is the name of a Secret or of one of its keys, and not a password. */
const SECRET_NAME_KEY = /existing|secretkeys$|ref$|keymapping$/;

/** A placeholder, a variable, a template, a file, or an address in a store of secrets. */
const REFERENCE =
  /^(\$[{(]|\$__|\$[A-Z_][A-Z\d_]*$|\$[a-z][\w-]*[.:][\w.:-]+$|<.*>$|\(.*\)$|\.{0,2}\/[\w.-]+\/[\w./-]+$|arn:|vault:|ref\+|https?:\/\/)|\{\{/;
const TOGGLE_VALUE = /^(true|false|yes|no|on|off|null|none|enabled|disabled|required|optional|auto)$/i;
const KUBERNETES_NAME = /^([a-z\d]{1,19}([./_-][a-z\d]{1,19})*|[A-Z_]+|[a-z]+([A-Z][a-z]+)+)$/;

/** The password of `scheme://user:password@host`. */
const URL_PASSWORD = /(?<=:\/\/[^\s:/@"]{0,200}:)[^\s/"]+(?=@)/g;

const normalizeKey = (key: PropertyKey | undefined): string =>
  typeof key === "string" ? key.toLowerCase().replace(/[^a-z\d]/g, "") : "";

function isReference(text: string): boolean {
  return REFERENCE.test(text);
}

/** Whether a value is a password, by the key that it is under. */
function isPassword(key: PropertyKey | undefined, value: unknown): boolean {
  const name = normalizeKey(key);
  if (SECRET_NAME_KEY.test(name)) return false;
  if (typeof value === "number") return PASSWORD_KEY.test(name) && value > 999;
  if (typeof value !== "string" || value.trim() === "" || TOGGLE_VALUE.test(value) || isReference(value)) return false;
  if (PASSWORD_KEY.test(name) || CREDENTIAL_KEY.test(name)) return true;
  return AMBIGUOUS_KEY.test(name) && !KUBERNETES_NAME.test(value);
}

/** Whether the scalar at `path` is a password: by its key, by the `name` beside a `value`, or by the flag before it. */
export function isPasswordAt(data: unknown, path: KeyPath): boolean {
  const parentPath = path.slice(0, -1);
  const key = path.at(-1);
  const value = valueAt(data, path);
  if (typeof key === "number") {
    const flag = valueAt(data, [...parentPath, key - 1]);
    const isArgument = typeof flag === "string" && /^--[\w.-]+$/.test(flag) && !String(value).startsWith("-");
    return isArgument && isPassword(flag, value);
  }
  const name = key === "value" ? valueAt(data, [...parentPath, "name"]) : undefined;
  if (typeof name === "string") return isPassword(name, value);
  return !SECRET_NAME_KEY.test(normalizeKey(parentPath.at(-1))) && isPassword(key, value);
}

/** `key=value`, `"key": "value"` and `key = "value" -> "value"`, also where the quotes are escaped. */
const QUOTED = String.raw`(?<quote>\\*["'])(?<quoted>(?:(?!(?<!\\)\k<quote>).)+)\k<quote>`;
const KEY = String.raw`(?<![\w.-])(?<key>[\w.-]+)`;
const ASSIGNMENTS = [
  String.raw`${KEY}(?:\\*["'])? *[:=] *${QUOTED}(?: -> "(?<next>(?:[^"\\\n]|\\.)+)")?`,
  String.raw`${KEY}=(?<bare>[^\s"'\\&;]+)`,
  // A line of YAML or of an INI file. Within a line, a colon is more likely to be that of a sentence.
  String.raw`^[ \t]*${KEY}(?:: +| += +)(?<bare>[^\s"'{[|>]\S*)$`,
].map((source) => new RegExp(source, "dgm"));

/** Returns the start and end offsets of the passwords in a text, which are found in URLs and in assignments. */
export function passwordRanges(text: string): [number, number][] {
  const ranges = [...text.matchAll(URL_PASSWORD)]
    .filter(([password]) => !isReference(password))
    .map(({ 0: password, index }): [number, number] => [index, index + password.length]);
  for (const pattern of ASSIGNMENTS) {
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const { key = "", ...values } = match.groups ?? {};
      const passwordGroups = ["quoted", "next", "bare"].filter((group) => isPassword(key, values[group]));
      for (const group of passwordGroups) ranges.push(match.indices?.groups?.[group] ?? [0, 0]);
      // The value of another key may hold assignments of its own, as `--set=password=…` does.
      if (passwordGroups.length === 0) pattern.lastIndex = match.index + match[0].indexOf(key) + key.length;
    }
  }
  return ranges;
}

export interface FoundPassword {
  path: KeyPath;
  text: string;
}

/** Every password in some data: those that are a whole value, and those within a text. */
export function passwordsIn(data: unknown): FoundPassword[] {
  const passwords: FoundPassword[] = [];
  mapScalars(data, (value, path) => {
    if (isPasswordAt(data, path)) passwords.push({ path, text: String(value) });
    else if (typeof value === "string")
      passwords.push(...passwordRanges(value).map((range) => ({ path, text: value.slice(...range) })));
  });
  return passwords;
}
