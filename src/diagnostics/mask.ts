// Masks passwords and Secret data. Everything that ekstack prints or logs passes through `maskSecrets`.
import { mapScalars } from "../data/values";
import { isPasswordAt, passwordRanges, passwordsIn } from "./passwords";

export const SENSITIVE = "(sensitive)";

/** Shorter passwords are not searched for, because they would match other text by chance. */
const MIN_PASSWORD_LENGTH = 6;
/** A password such as "postgres" is also the name of an image and a Service, so it is masked only next to its key. */
const PLAIN_WORD = /^[a-z]{1,11}$/;

/** The API server quotes the whole object that it could not patch, with the live data of a Secret. */
const REJECTED_PATCH = /(?<=patch:[\s│]+Invalid[\s│]+value:[\s│]+)"(?:[^"\\]|\\[^])*"?/g;
/** These match the data of a Secret as JSON, at any depth of quoting, and as Go prints a map. */
const JSON_DATA = /(?<!\\)((\\*)"(?:data|stringData)\2":\s*)\{(?:\2"(?:(?!(?<!\\)\2")[^])*\2"|[^"{}\\])*\}?/g;
const GO_DATA = /\b((?:data|stringData):)map\[[^\]]*\]?/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(-----END [A-Z ]*PRIVATE KEY-----|$)/g;
const BASE64 = /[A-Za-z\d+/]{8,}={0,2}/g;

/** Each password that this process has read, in every encoding. An error message can quote one without its key. */
const knownPasswords = new Set<string>();

/** Registers the passwords in this data, so that they are masked wherever they appear in later output. */
export function registerPasswordsForMasking(data: unknown): void {
  for (const { text } of passwordsIn(data)) {
    // Terraform indents the lines of a multi-line string, so each line is also searched for on its own.
    const parts = [text, ...text.split("\n").map((line) => line.trim())];
    for (const part of parts.filter((each) => each.length >= MIN_PASSWORD_LENGTH && !PLAIN_WORD.test(each))) {
      const escaped = JSON.stringify(part).slice(1, -1);
      const escapedByGo = escaped.replace(/[<>&]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
      const urlEncoded = encodeURIComponent(Buffer.from(part).toString());
      for (const variant of [part, escaped, escapedByGo, urlEncoded]) knownPasswords.add(variant);
    }
  }
}

/** The text, with `SENSITIVE` in place of whatever looks like a password. */
export function maskSecrets(text: string): string {
  const partlyMaskedText = maskSecretObjectData(text).replace(PRIVATE_KEY, SENSITIVE);
  return maskRanges(partlyMaskedText, [...passwordRanges(partlyMaskedText), ...knownPasswordRanges(partlyMaskedText)]);
}

/** A copy of the data, in which each password is masked. */
export function maskSecretsInData(data: unknown): unknown {
  return mapScalars(data, (value, path) => {
    if (isPasswordAt(data, path)) return SENSITIVE;
    return typeof value === "string" ? maskSecrets(value) : value;
  });
}

function maskSecretObjectData(text: string): string {
  if (!/\bSecret\b/.test(text)) return text;
  return text
    .replace(REJECTED_PATCH, SENSITIVE)
    .replace(JSON_DATA, `$1${SENSITIVE}`)
    .replace(GO_DATA, `$1${SENSITIVE}`);
}

function knownPasswordRanges(text: string): [number, number][] {
  if (knownPasswords.size === 0) return [];
  const passwords = [...knownPasswords];
  const ranges: [number, number][] = [];
  for (const password of passwords) {
    for (let start = text.indexOf(password); start >= 0; start = text.indexOf(password, start + 1))
      ranges.push([start, start + password.length]);
  }
  for (const { 0: encoded, index } of text.matchAll(BASE64)) {
    const decoded = Buffer.from(encoded, "base64").toString();
    if (passwords.some((password) => decoded.includes(password))) ranges.push([index, index + encoded.length]);
  }
  return ranges;
}

function maskRanges(text: string, ranges: [number, number][]): string {
  let result = "";
  let position = 0;
  for (const [start, end] of ranges.sort(([a], [b]) => a - b)) {
    if (start >= position) result += text.slice(position, start) + SENSITIVE;
    position = Math.max(position, end);
  }
  return result + text.slice(position);
}
