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
          .map((piece, at) => (at % 2 ? new Expr(piece) : unescapeTokenMarkers(piece))),
  );
  let result = "";
  let pending = "";
  for (const piece of pieces) {
    if (!(piece instanceof Expr)) pending += piece;
    else {
      // A `$` or `%` directly before an interpolation would escape it, so it is written as an interpolated string.
      result += `${escapeTerraformTemplate(pending).replace(/[$%]+$/, (signs) => `\${"${signs}"}`)}\${${piece.source}}`;
      pending = "";
    }
  }
  const template = result + escapeTerraformTemplate(pending);
  // CDKTF would mistake an escaped `${` for a real one, and resolve the tokens after it wrongly.
  return hasToken(result)
    ? Lazy.stringValue({ produce: (context) => expandTokenMarkers(template, context) })
    : template;
}

/** Escapes data for use as a property, so that Terraform reads its strings and keys literally. Tokens stay tokens. */
export function literals<T>(data: T): T {
  const escaped = (given: string): string =>
    !given.includes("TfToken")
      ? escapeTerraformTemplate(given)
      : /^[#&]\{TfToken\[[\w:.-]+\]\}$/.test(given)
        ? given
        : joinText([given]);
  return mapScalars(data, (value) => (typeof value === "string" ? escaped(value) : value), escaped) as T;
}

/** Builds a list property. CDKTF itself refuses a list token that is mixed with other items. */
export function listProperty(items: readonly (string | Expr)[]): string[] {
  if (items.some(isListTokenMarker)) return tf`${items}`.list;
  return items.map((item) => (item instanceof Expr ? item.text : literals(item)));
}

/** Encodes data, such as an IAM policy, as JSON text. If it contains tokens, Terraform does the encoding. */
export function jsonText(data: unknown): string {
  let isDeferred = false;
  mapScalars(
    data,
    (value) => (isDeferred ||= hasToken(value) || Token.isUnresolved(value)),
    (key) => {
      isDeferred ||= hasToken(key);
      return key;
    },
  );
  return isDeferred
    ? tf`jsonencode(${data})`.text
    : escapeTerraformTemplate(unescapeTokenMarkers(JSON.stringify(data)));
}
