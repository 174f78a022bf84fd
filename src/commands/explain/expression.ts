// Evaluates Terraform expressions offline, as far as their values can be known before a deploy.
import { getExpressionAst, type TFExpressionSyntaxTree as Tree } from "@cdktf/hcl2json";
import { isRecord } from "../../data/values";
import { callTerraformFunction, OPERATORS } from "./functions";
import { LazyObject, readMember, EvaluationError, valueToString, UnknownValue } from "./value";

/** The parser returns parentheses, object keys and the item of a splat as nodes with an empty type. */
type ExpressionNode = Tree.ExpressionType | { type: ""; children: ExpressionNode[] };

/** Resolves the first name of a reference, such as `each`, `local` or `aws_vpc`, to its value. */
export type EvaluationScope = (name: string) => unknown;

export function extendScope(scope: EvaluationScope, variables: Record<string, unknown>): EvaluationScope {
  return (name) => (Object.hasOwn(variables, name) ? variables[name] : scope(name));
}

/** The name under which the scope holds a splat's current item. It cannot collide with a Terraform name. */
const SPLAT_ITEM = "[*]";

const astCache = new Map<string, Promise<ExpressionNode | null>>();

/** Evaluates a string of Terraform's JSON syntax, as far as its value can be known before a deploy. */
export async function evaluateTemplate(text: string, scope: EvaluationScope): Promise<unknown> {
  if (!/[$%]\{/.test(text)) return text;
  // Parse the string as a heredoc, because in both of them quotes and backslashes are literal text.
  if (!astCache.has(text))
    astCache.set(
      text,
      getExpressionAst("cdk.tf.json", `<<EKSTACK_END\n${text}\nEKSTACK_END\n`).catch(() => null),
    );
  const tree = await astCache.get(text);
  if (!tree) return new UnknownValue(text);
  const parts = await mapSequentially(tree.children, (part) =>
    part.type === "literalValue" && part.meta.type === "string"
      ? unescapeTemplateMarkers(part.meta.value)
      : evaluate(part, scope),
  );
  // A string that is one interpolation keeps that value's type. The last line break is the heredoc's.
  return parts.length === 2 && parts[1] === "\n" ? parts[0] : joinTemplateParts(parts).slice(0, -1);
}

/** Maps one item at a time, so that a reference to a value that is still being evaluated can only be a cycle. */
export async function mapSequentially<T, R>(items: readonly T[], mapItem: (item: T) => R | Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (const item of items) results.push(await mapItem(item));
  return results;
}

async function evaluate(node: ExpressionNode | undefined, scope: EvaluationScope): Promise<unknown> {
  if (!node) throw new EvaluationError();
  const evaluateChildren = (): Promise<unknown[]> => mapSequentially(node.children, (child) => evaluate(child, scope));
  const [first, second, third] = node.children;
  switch (node.type) {
    case "":
    case "templateWrap":
      return first ? evaluate(first, scope) : scope(SPLAT_ITEM);
    case "literalValue":
      return node.meta.type === "string" ? unescapeString(node.meta.value) : parseLiteral(node.meta.value);
    case "template":
      return joinTemplateParts(await evaluateChildren());
    case "tuple":
      return evaluateChildren();
    case "object": {
      // A key that is a bare name has no child, so keys are read from the object's own text.
      const values = await mapSequentially([...node.children.entries()], ([index, child]) =>
        index % 2 === 0 && child.children.length === 0 ? undefined : evaluate(child, scope),
      );
      const keys = objectKeySources(node);
      return Object.fromEntries(
        values.flatMap((key, index) =>
          index % 2 ? [] : [[valueToString(key ?? keys[index / 2]) ?? "", values[index + 1]]],
        ),
      );
    }
    case "scopeTraversal":
      return followTraversal(scope(node.meta.traversal[0]?.segment ?? ""), node.meta.traversal.slice(1));
    case "relativeTraversal":
      return followTraversal(await evaluate(first, scope), node.meta.traversal);
    case "index":
      return readMember(await evaluate(first, scope), await evaluate(second, scope));
    case "splat": {
      const items = await evaluate(first, scope);
      if (items instanceof UnknownValue && !(items instanceof LazyObject)) return new UnknownValue(node.meta.value);
      return mapSequentially([items].flat(), (item) => evaluate(second, extendScope(scope, { [SPLAT_ITEM]: item })));
    }
    case "conditional": {
      const condition = await evaluate(first, scope);
      if (!(condition instanceof UnknownValue)) return evaluate(condition ? second : third, scope);
      // `unknown ? value : null` only selects which attribute carries the value, so use the value.
      return (await evaluate(third, scope)) === null ? evaluate(second, scope) : new UnknownValue(node.meta.value);
    }
    case "unaryOp":
    case "binaryOp": {
      const operands = await evaluateChildren();
      const operator = OPERATORS[node.meta.operator];
      // One operand can decide `||` or `&&`, even if the other is unknown.
      if (node.meta.operator === "logicalOr" && operands.includes(true)) return true;
      if (node.meta.operator === "logicalAnd" && operands.includes(false)) return false;
      const isKnown = operator && !operands.some((operand) => operand instanceof UnknownValue);
      return isKnown ? operator(...(operands as [never, never])) : new UnknownValue(node.meta.value);
    }
    case "for":
      return evaluateFor(node, scope);
    case "function": {
      if (node.meta.name === "try") return evaluateTry(node.children, scope);
      const args = await evaluateChildren();
      return callTerraformFunction(
        node.meta.name,
        node.meta.expandedFinalArgument ? [...args.slice(0, -1), ...[args.at(-1)].flat()] : args,
        node.meta.value,
      );
    }
    default:
      return new UnknownValue("an expression");
  }
}

function objectKeySources({ meta, range, children }: Tree.ObjectExpression): string[] {
  const source = Buffer.from(meta.value);
  const keys = children.filter((_, index) => index % 2 === 0);
  return keys.map((key) =>
    source.subarray(key.range.start.byte - range.start.byte, key.range.end.byte - range.start.byte).toString(),
  );
}

async function followTraversal(start: unknown, steps: Tree.TerraformTraversalPart[]): Promise<unknown> {
  let value = start;
  for (const { type, segment } of steps) {
    const index = (): unknown => (segment.startsWith('"') ? unescapeString(segment.slice(1, -1)) : Number(segment));
    value = await readMember(value, type === "nameTraversal" ? segment : index());
  }
  return value;
}

async function evaluateTry(nodes: ExpressionNode[], scope: EvaluationScope): Promise<unknown> {
  for (const node of nodes) {
    try {
      return await evaluate(node, scope);
    } catch (error) {
      if (!(error instanceof EvaluationError)) throw error;
    }
  }
  throw new EvaluationError();
}

async function evaluateFor({ children, meta }: Tree.ForExpression, scope: EvaluationScope): Promise<unknown> {
  const [collectionNode, ...rest] = children;
  const [keyNode, valueNode, filter] = meta.keyExpression ? rest : [undefined, ...rest];
  const collection = await evaluate(collectionNode, scope);
  if (!Array.isArray(collection) && !isRecord(collection)) return new UnknownValue(meta.value);
  const pairs = Array.isArray(collection) ? [...collection.entries()] : Object.entries(collection);
  const results: [string, unknown][] = [];
  for (const [key, item] of pairs) {
    const itemScope = extendScope(scope, { [meta.keyVar]: key, [meta.valVar]: item });
    const isKept = !filter || (await evaluate(filter, itemScope));
    if (isKept instanceof UnknownValue) return new UnknownValue(meta.value);
    if (isKept)
      results.push([String(keyNode && (await evaluate(keyNode, itemScope))), await evaluate(valueNode, itemScope)]);
  }
  const valuesOf = (groupKey?: string): unknown[] =>
    results.flatMap(([key, value]) => (!keyNode || key === groupKey ? [value] : []));
  if (!keyNode) return valuesOf();
  return Object.fromEntries(meta.groupedValue ? results.map(([key]) => [key, valuesOf(key)]) : results);
}

function joinTemplateParts(parts: unknown[]): string {
  return parts.map((part) => valueToString(part) ?? "").join("");
}

function parseLiteral(source: string): unknown {
  return /^(true|false|null)$/.test(source) ? JSON.parse(source) : Number(source);
}

function unescapeTemplateMarkers(source: string): string {
  return source.replace(/([$%])\1\{/g, "$1{");
}

function unescapeString(source: string): string {
  const escapeSequences: Record<string, string> = { n: "\n", r: "\r", t: "\t" };
  return unescapeTemplateMarkers(source).replace(/\\(u.{4}|U.{8}|.)/g, (_, code: string) =>
    code.length > 1 ? String.fromCodePoint(parseInt(code.slice(1), 16)) : (escapeSequences[code] ?? code),
  );
}
