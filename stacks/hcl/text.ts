// Escapes strings for the properties of resources, where Terraform would read `${` and `%{` as the start of a template.
import { Lazy, Token } from "cdktf";
import { escapeTerraformTemplate } from "../../src/data/terraform-escaping";
import { hasToken, unescapeTokenMarkers } from "../../src/data/tokens";
import { mapScalars } from "../../src/data/values";
import { Expr, isListTokenMarker, STRING_TOKEN_MARKER, tf, expandTokenMarkers } from "./expression";

/** Builds a string property from text and expressions. The text is escaped, and the expressions are interpolated. */
export function text(strings: TemplateStringsArray, ...values: (string | number | Expr)[]): string {
  return joinText(strings.flatMap((piece, index) => [piece, values[index] ?? ""]));
}

function joinText(parts: readonly unknown[]): string {
  const pieces = parts.flatMap((part) =>
    part instanceof Expr
      ? [part]
      : String(part)
          .split(STRING_TOKEN_MARKER)
          .map((piece, index) => (index % 2 ? new Expr(piece) : unescapeTokenMarkers(piece))),
  );
  let result = "";
  let pendingText = "";
  for (const piece of pieces) {
    if (!(piece instanceof Expr)) pendingText += piece;
    else {
      // A `$` or `%` directly before an interpolation would escape it, so it is written as an interpolated string.
      result += `${escapeTerraformTemplate(pendingText).replace(/[$%]+$/, (signs) => `\${"${signs}"}`)}\${${piece.source}}`;
      pendingText = "";
    }
  }
  const template = result + escapeTerraformTemplate(pendingText);
  // CDKTF would mistake an escaped `${` for a real one, and resolve the tokens after it wrongly.
  return hasToken(result)
    ? Lazy.stringValue({ produce: (context) => expandTokenMarkers(template, context) })
    : template;
}

/** Escapes data for use as a property, so that Terraform reads its strings and keys literally. Tokens stay tokens. */
export function literals<T>(data: T): T {
  const escapeString = (original: string): string =>
    !original.includes("TfToken")
      ? escapeTerraformTemplate(original)
      : /^[#&]\{TfToken\[[\w:.-]+\]\}$/.test(original)
        ? original
        : joinText([original]);
  return mapScalars(data, (value) => (typeof value === "string" ? escapeString(value) : value), escapeString) as T;
}

/** Builds a list property. CDKTF itself refuses a list token that is mixed with other items. */
export function listProperty(items: readonly (string | Expr)[]): string[] {
  if (items.some(isListTokenMarker)) return tf`${items}`.list;
  return items.map((item) => (item instanceof Expr ? item.text : literals(item)));
}

/** Encodes data, such as an IAM policy, as JSON text. If it contains tokens, Terraform does the encoding. */
export function jsonText(data: unknown): string {
  let containsTokens = false;
  mapScalars(
    data,
    (value) => (containsTokens ||= hasToken(value) || Token.isUnresolved(value)),
    (key) => {
      containsTokens ||= hasToken(key);
      return key;
    },
  );
  return containsTokens
    ? tf`jsonencode(${data})`.text
    : escapeTerraformTemplate(unescapeTokenMarkers(JSON.stringify(data)));
}
