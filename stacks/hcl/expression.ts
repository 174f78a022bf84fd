import {
  type IResolvable,
  type IResolveContext,
  TerraformDataSource,
  TerraformResource,
  Token,
  Tokenization,
} from "cdktf";
import { quoteTerraformString } from "../../src/data/terraform-escaping";
import { hasToken, unescapeTokenMarkers } from "../../src/data/tokens";
import { isRecord } from "../../src/data/values";

export type Block = TerraformResource | TerraformDataSource;

/** Matches the marker of a string token. Splitting on it puts plain text at even indexes and markers at odd ones. */
export const STRING_TOKEN_MARKER = /(\$\{TfToken\[[\w:.-]+\]\})/;

/** A Terraform expression, as a CDKTF token. */
export class Expr implements IResolvable {
  readonly creationStack = [];

  /** A token's marker in `source` stands for that token's expression. */
  constructor(readonly source: string) {}

  /** For a property that takes a string. */
  get text(): string {
    return Token.asString(this);
  }

  /** For a property that takes a list of strings. */
  get list(): string[] {
    return Token.asList(this);
  }

  resolve(context: IResolveContext): string {
    const source = this.sourceIn(context);
    // CDKTF sets `suppressBraces` when it embeds the value in an expression of its own.
    return context.suppressBraces ? asOperand(source) : `\${${source}}`;
  }

  /** Returns the expression's source in the form that the stack being synthesized must use. */
  sourceIn(context: IResolveContext): string {
    return expandTokenMarkers(this.source, context);
  }

  toString(): string {
    return this.text;
  }
}

/**
 * Builds a Terraform expression. An interpolated resource becomes its address, a token becomes its value, and any other
 * data becomes an escaped constant.
 */
export function tf(strings: TemplateStringsArray, ...values: unknown[]): Expr {
  // Templates are wrapped for reading; Terraform needs no line breaks.
  const pieces = strings.map((piece) => piece.replace(/\s*\n\s*/g, " "));
  return new Expr(pieces.reduce((source, piece, index) => source + sourceOf(values[index - 1]) + piece));
}

export const EACH_KEY = new Expr("each.key");

export function addressOf(block: Block): string {
  const prefix = TerraformDataSource.isTerraformDataSource(block) ? "data." : "";
  return `${prefix}${block.terraformResourceType}.${block.friendlyUniqueId}`;
}

function sourceOf(value: unknown): string {
  if (value instanceof Expr) return value.source;
  if (typeof value === "string") return stringSource(value);
  if (TerraformResource.isTerraformResource(value) || TerraformDataSource.isTerraformDataSource(value)) {
    return addressOf(value);
  }
  if (Token.isUnresolved(value)) return Token.asString(Tokenization.reverse(value)[0]);
  if (Array.isArray(value)) return listSource(value);
  if (!isRecord(value)) return String(value ?? null);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  const keySource = (key: string): string => (hasToken(key) ? `(${stringSource(key)})` : stringSource(key));
  return `{${keys
    .sort()
    .map((key) => `${keySource(key)} = ${sourceOf(value[key])}`)
    .join(", ")}}`;
}

function stringSource(text: string): string {
  const pieces = text
    .split(STRING_TOKEN_MARKER)
    .map((piece, index) => (index % 2 ? piece : quoteTerraformString(unescapeTokenMarkers(piece))));
  const nonEmptyPieces = pieces.length === 1 ? pieces : pieces.filter((piece) => piece !== '""');
  return nonEmptyPieces.length === 1 ? String(nonEmptyPieces[0]) : `join("", [${nonEmptyPieces.join(", ")}])`;
}

/** Returns the source of a list. A list token that was spread among other items still expands to all of its items. */
function listSource(items: readonly unknown[]): string {
  if (!items.some(isListTokenMarker)) return `[${items.map(sourceOf).join(", ")}]`;
  return `concat(${items.map((item) => sourceOf([item])).join(", ")})`;
}

export function isListTokenMarker(item: unknown): boolean {
  return typeof item === "string" && item.startsWith("#{TfToken[");
}

/** Returns the Terraform source with each marker replaced by its token's expression. */
export function expandTokenMarkers(source: string, context: IResolveContext): string {
  if (!hasToken(source)) return source;
  const expandMarker = (marker: string): string => {
    const token = Tokenization.reverseString(marker).firstToken;
    return token instanceof Expr ? asOperand(token.sourceIn(context)) : cdktfTokenSource(marker, context);
  };
  return source
    .split(STRING_TOKEN_MARKER)
    .map((piece, index) => (index % 2 ? expandMarker(piece) : piece))
    .join("");
}

/**
 * Returns the expression for one of CDKTF's own tokens. A reference or a function call resolves differently inside an
 * expression than outside, and a lazy constant does not, so resolving both ways tells them apart.
 */
function cdktfTokenSource(marker: string, context: IResolveContext): string {
  const { suppressBraces } = context;
  const [standaloneValue, embeddedValue] = [false, true].map((isInside): unknown =>
    Object.assign(context, { suppressBraces: isInside }).resolve(marker),
  );
  Object.assign(context, { suppressBraces });
  if (typeof standaloneValue === "string" && standaloneValue !== embeddedValue) {
    return /^\$\{((?!\$\{).)*\}$/s.test(standaloneValue) || standaloneValue === `\${${String(embeddedValue)}}`
      ? asOperand(String(embeddedValue))
      : `"${standaloneValue}"`;
  }
  return sourceOf(standaloneValue);
}

/** Wraps the source in parentheses if it has an operator outside all brackets. */
function asOperand(source: string): string {
  let depth = 0;
  for (const character of source.replace(/"(\\.|[^"\\])*"/g, '""')) {
    if ("([{".includes(character)) depth++;
    else if (")]}".includes(character)) depth--;
    else if (depth === 0 && " !".includes(character)) return `(${source})`;
  }
  return source;
}
