// Evaluates Terraform expressions offline, as far as their values can be known before a deploy.
import { getExpressionAst, type TFExpressionSyntaxTree as Tree } from "@cdktf/hcl2json";
import { isRecord } from "../../data/values";
import { call, OPERATORS } from "./functions";
import { Lazy, member, NoValue, textOf, Unknown } from "./value";

/** The parser returns parentheses, object keys and the item of a splat as nodes with an empty type. */
type Node = Tree.ExpressionType | { type: ""; children: Node[] };

/** Resolves the first name of a reference, such as `each`, `local` or `aws_vpc`, to its value. */
export type Scope = (name: string) => unknown;

export function withNames(scope: Scope, names: Record<string, unknown>): Scope {
  return (name) => (Object.hasOwn(names, name) ? names[name] : scope(name));
}

/** The name under which the scope holds a splat's current item. It cannot collide with a Terraform name. */
const SPLAT_ITEM = "[*]";

const trees = new Map<string, Promise<Node | null>>();

/** Evaluates a string of Terraform's JSON syntax, as far as its value can be known before a deploy. */
export async function evaluateText(text: string, scope: Scope): Promise<unknown> {
  if (!/[$%]\{/.test(text)) return text;
  // Parse the string as a heredoc, because in both of them quotes and backslashes are literal text.
  if (!trees.has(text))
    trees.set(
      text,
      getExpressionAst("cdk.tf.json", `<<EKSTACK_END\n${text}\nEKSTACK_END\n`).catch(() => null),
    );
  const tree = await trees.get(text);
  if (!tree) return new Unknown(text);
  const parts = await inOrder(tree.children, (part) =>
    part.type === "literalValue" && part.meta.type === "string"
      ? withoutDoubling(part.meta.value)
      : evaluate(part, scope),
  );
  // A string that is one interpolation keeps that value's type. The last line break is the heredoc's.
  return parts.length === 2 && parts[1] === "\n" ? parts[0] : joined(parts).slice(0, -1);
}

/** Maps one item at a time, so that a reference to a value that is still being evaluated can only be a cycle. */
export async function inOrder<T, R>(items: readonly T[], each: (item: T) => R | Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (const item of items) results.push(await each(item));
  return results;
}

async function evaluate(node: Node | undefined, scope: Scope): Promise<unknown> {
  if (!node) throw new NoValue();
  const all = (): Promise<unknown[]> => inOrder(node.children, (child) => evaluate(child, scope));
  const [first, second, third] = node.children;
  switch (node.type) {
    case "":
    case "templateWrap":
      return first ? evaluate(first, scope) : scope(SPLAT_ITEM);
    case "literalValue":
      return node.meta.type === "string" ? unescaped(node.meta.value) : constant(node.meta.value);
    case "template":
      return joined(await all());
    case "tuple":
      return all();
    case "object": {
      // A key that is a bare name has no child, so keys are read from the object's own text.
      const values = await inOrder([...node.children.entries()], ([index, child]) =>
        index % 2 === 0 && child.children.length === 0 ? undefined : evaluate(child, scope),
      );
      const keys = bareKeys(node);
      return Object.fromEntries(
        values.flatMap((key, index) => (index % 2 ? [] : [[textOf(key ?? keys[index / 2]) ?? "", values[index + 1]]])),
      );
    }
    case "scopeTraversal":
      return follow(scope(node.meta.traversal[0]?.segment ?? ""), node.meta.traversal.slice(1));
    case "relativeTraversal":
      return follow(await evaluate(first, scope), node.meta.traversal);
    case "index":
      return member(await evaluate(first, scope), await evaluate(second, scope));
    case "splat": {
      const items = await evaluate(first, scope);
      if (items instanceof Unknown && !(items instanceof Lazy)) return new Unknown(node.meta.value);
      return inOrder([items].flat(), (item) => evaluate(second, withNames(scope, { [SPLAT_ITEM]: item })));
    }
    case "conditional": {
      const condition = await evaluate(first, scope);
      if (!(condition instanceof Unknown)) return evaluate(condition ? second : third, scope);
      // `unknown ? value : null` only selects which attribute carries the value, so use the value.
      return (await evaluate(third, scope)) === null ? evaluate(second, scope) : new Unknown(node.meta.value);
    }
    case "unaryOp":
    case "binaryOp": {
      const [operands, operator] = [await all(), OPERATORS[node.meta.operator]];
      // One operand can decide `||` or `&&`, even if the other is unknown.
      if (node.meta.operator === "logicalOr" && operands.includes(true)) return true;
      if (node.meta.operator === "logicalAnd" && operands.includes(false)) return false;
      const isKnown = operator && !operands.some((operand) => operand instanceof Unknown);
      return isKnown ? operator(...(operands as [never, never])) : new Unknown(node.meta.value);
    }
    case "for":
      return loop(node, scope);
    case "function": {
      if (node.meta.name === "try") return firstValue(node.children, scope);
      const args = await all();
      return call(
        node.meta.name,
        node.meta.expandedFinalArgument ? [...args.slice(0, -1), ...[args.at(-1)].flat()] : args,
        node.meta.value,
      );
    }
    default:
      return new Unknown("an expression");
  }
}

function bareKeys({ meta, range, children }: Tree.ObjectExpression): string[] {
  const source = Buffer.from(meta.value);
  const keys = children.filter((_, index) => index % 2 === 0);
  return keys.map((key) =>
    source.subarray(key.range.start.byte - range.start.byte, key.range.end.byte - range.start.byte).toString(),
  );
}

async function follow(start: unknown, steps: Tree.TerraformTraversalPart[]): Promise<unknown> {
  let value = start;
  for (const { type, segment } of steps) {
    const index = (): unknown => (segment.startsWith('"') ? unescaped(segment.slice(1, -1)) : Number(segment));
    value = await member(value, type === "nameTraversal" ? segment : index());
  }
  return value;
}

async function firstValue(nodes: Node[], scope: Scope): Promise<unknown> {
  for (const node of nodes) {
    try {
      return await evaluate(node, scope);
    } catch (error) {
      if (!(error instanceof NoValue)) throw error;
    }
  }
  throw new NoValue();
}

async function loop({ children, meta }: Tree.ForExpression, scope: Scope): Promise<unknown> {
  const [over, ...rest] = children;
  const [keyNode, valueNode, filter] = meta.keyExpression ? rest : [undefined, ...rest];
  const collection = await evaluate(over, scope);
  if (!Array.isArray(collection) && !isRecord(collection)) return new Unknown(meta.value);
  const pairs = Array.isArray(collection) ? [...collection.entries()] : Object.entries(collection);
  const results: [string, unknown][] = [];
  for (const [key, item] of pairs) {
    const inner = withNames(scope, { [meta.keyVar]: key, [meta.valVar]: item });
    const isKept = !filter || (await evaluate(filter, inner));
    if (isKept instanceof Unknown) return new Unknown(meta.value);
    if (isKept) results.push([String(keyNode && (await evaluate(keyNode, inner))), await evaluate(valueNode, inner)]);
  }
  const valuesOf = (wanted?: string): unknown[] =>
    results.flatMap(([key, value]) => (!keyNode || key === wanted ? [value] : []));
  if (!keyNode) return valuesOf();
  return Object.fromEntries(meta.groupedValue ? results.map(([key]) => [key, valuesOf(key)]) : results);
}

function joined(parts: unknown[]): string {
  return parts.map((part) => textOf(part) ?? "").join("");
}

function constant(source: string): unknown {
  return /^(true|false|null)$/.test(source) ? JSON.parse(source) : Number(source);
}

function withoutDoubling(source: string): string {
  return source.replace(/([$%])\1\{/g, "$1{");
}

function unescaped(source: string): string {
  const named: Record<string, string> = { n: "\n", r: "\r", t: "\t" };
  return withoutDoubling(source).replace(/\\(u.{4}|U.{8}|.)/g, (_, code: string) =>
    code.length > 1 ? String.fromCodePoint(parseInt(code.slice(1), 16)) : (named[code] ?? code),
  );
}
