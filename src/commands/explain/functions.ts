import ipaddr from "ipaddr.js";
import { isRecord } from "../../data/values";
import { EvaluationError, valueToString, UnknownValue } from "./value";

type List = unknown[];
type Mapping = Record<string, unknown>;

const throwEvaluationError = (): never => {
  throw new EvaluationError();
};

const distinct = (list: List): List => [...new Map(list.map((item) => [JSON.stringify(item), item])).values()];

function cidrsubnet(range: string, newBits: number, subnetNumber: number): string {
  const [address, prefix] = ipaddr.parseCIDR(range);
  const bytes = address.toByteArray();
  const networkStart = bytes.reduce((sum, byte) => (sum << 8n) + BigInt(byte), 0n);
  const subnetStart = networkStart + (BigInt(subnetNumber) << BigInt(bytes.length * 8 - prefix - newBits));
  const result = bytes.map((_, index) => Number((subnetStart >> BigInt(8 * (bytes.length - 1 - index))) & 255n));
  return `${ipaddr.fromByteArray(result).toString()}/${prefix + newBits}`;
}

/** Terraform functions. They accept a collection with unknown items. In a string, an unknown shows as its reference. */
const FUNCTIONS: Record<string, (...args: never[]) => unknown> = {
  alltrue: (list: List) => list.find((item) => item !== true) ?? true,
  cidrsubnet,
  coalesce: (...all: List) => all.find((item) => item !== null && item !== "") ?? throwEvaluationError(),
  concat: (...lists: List[]) => lists.flat(),
  contains: (list: List, item: unknown) => list.includes(item),
  distinct,
  element: (list: List, index: number) => list[index % list.length],
  flatten: (list: List) => list.flat(Infinity),
  index: (list: List, item: unknown) => (list.includes(item) ? list.indexOf(item) : throwEvaluationError()),
  join: (separator: string, list: List) => list.map(String).join(separator),
  jsonencode: (data: unknown) => JSON.stringify(data),
  keys: (data: Mapping) => Object.keys(data).sort(),
  length: (data: List | Mapping) => Object.keys(data).length,
  lookup: (data: Mapping, key: string, defaultValue: unknown) => (Object.hasOwn(data, key) ? data[key] : defaultValue),
  merge: (...all: Mapping[]) => Object.fromEntries(all.filter(isRecord).flatMap((data) => Object.entries(data))),
  one: (list: List) => list[0] ?? null,
  replace: (text: string, part: string, replacement: string) => text.replaceAll(part, replacement),
  setsubtract: (list: List, others: List) => list.filter((item) => !others.includes(item)),
  slice: (list: List, start: number, end: number) => list.slice(start, end),
  sort: (list: List) => list.toSorted(),
  split: (separator: string, text: string) => text.split(separator),
  startswith: (text: string, start: string) => text.startsWith(start),
  strcontains: (text: string, part: string) => text.includes(part),
  substr: (text: string, start: number, length: number) => text.slice(start).slice(0, length < 0 ? undefined : length),
  tolist: (list: List) => list,
  tomap: (data: Mapping) => data,
  toset: (list: List) => distinct(list).sort(),
  trimprefix: (text: string, start: string) => (text.startsWith(start) ? text.slice(start.length) : text),
  values: (data: Mapping) =>
    Object.keys(data)
      .sort()
      .map((key) => data[key]),
};

/**
 * Calls a Terraform function. Only those that roles, security groups and networks use are implemented. Any other
 * returns an unknown value.
 */
export function callTerraformFunction(name: string, args: unknown[], source: string): unknown {
  if (name === "format" && typeof args[0] === "string") {
    const values = args.slice(1);
    return args[0].replace(/%(%|[sdv])/g, (_, verb) => (verb === "%" ? "%" : (valueToString(values.shift()) ?? "")));
  }
  const isKnown = Object.hasOwn(FUNCTIONS, name) && !args.some((arg) => arg instanceof UnknownValue);
  return isKnown ? FUNCTIONS[name]?.(...(args as never[])) : new UnknownValue(source);
}

type Operator = (left: never, right: never) => unknown;

export const OPERATORS: Record<string, Operator | undefined> = {
  add: (a: number, b: number) => Number(a) + Number(b),
  subtract: (a: number, b: number) => a - b,
  multiply: (a: number, b: number) => a * b,
  negate: (a: number) => -a,
  equal: (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b),
  notEqual: (a: unknown, b: unknown) => JSON.stringify(a) !== JSON.stringify(b),
  greaterThan: (a: number, b: number) => a > b,
  greaterThanOrEqual: (a: number, b: number) => a >= b,
  lessThan: (a: number, b: number) => a < b,
  lessThanOrEqual: (a: number, b: number) => a <= b,
  logicalAnd: (a: boolean, b: boolean) => a && b,
  logicalOr: (a: boolean, b: boolean) => a || b,
  logicalNot: (a: boolean) => !a,
};
