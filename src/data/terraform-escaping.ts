/**
 * Escapes text for a string in Terraform's JSON syntax, where `${` and `%{` would start a template. All of the user's
 * text goes through this function.
 */
export function escapeTerraformTemplate(text: string): string {
  // Three cases are written as expressions: several `$` or `%` before a brace, where doubling is ambiguous; a carriage
  // return, after which Terraform stops reading escapes; and the marker of a CDKTF token, which CDKTF would find in any
  // string.
  return text.replace(/[$%]+\{|[$%]*\r|(?<=TfToken)\[/g, (match) =>
    match === "${" || match === "%{" ? match.charAt(0) + match : `\${${quoteTerraformString(match)}}`,
  );
}

/** Returns text as a quoted string for use inside a Terraform expression. */
export function quoteTerraformString(text: string): string {
  const toUnicodeEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const escaped = text
    .replace(/["\\]/g, "\\$&")
    // eslint-disable-next-line no-control-regex
    .replace(/[\u0000-\u001f]|(?<=[$%])\{|(?<=TfToken)\[/g, toUnicodeEscape);
  return `"${escaped}"`;
}
