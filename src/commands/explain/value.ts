import { isRecord } from "../../data/values";

/** A value that is unknown until a deploy. `text` is its Terraform reference, such as `aws_vpc.this.id`. */
export class UnknownValue {
  constructor(readonly text: string) {}

  toString(): string {
    return `(${this.text})`;
  }

  toJSON(): string {
    return this.toString();
  }
}

/** An evaluation error that would stop Terraform, and that the `try` function catches. */
export class EvaluationError extends Error {}

/** An object whose attributes are evaluated when they are requested. */
export class LazyObject extends UnknownValue {
  constructor(
    text: string,
    readonly get: (name: string) => Promise<unknown>,
  ) {
    super(text);
  }
}

export async function readMember(container: unknown, key: unknown): Promise<unknown> {
  const name = String(key);
  if (key instanceof UnknownValue)
    return new UnknownValue(`${container instanceof UnknownValue ? container.text : "one of several"}[?]`);
  if (container instanceof LazyObject) return container.get(name);
  if (container instanceof UnknownValue) return new UnknownValue(`${container.text}.${name}`);
  if ((Array.isArray(container) || isRecord(container)) && Object.hasOwn(container, name)) {
    return (container as Record<string, unknown>)[name];
  }
  // JSON syntax writes a single block as an object, and expressions read it as a list.
  if (isRecord(container) && key === 0) return container;
  throw new EvaluationError(name);
}

/** Returns, as a list, an attribute or block that may be written as one value or as a list. */
export function toList(value: unknown): unknown[] {
  return value === undefined || value === null ? [] : [value].flat();
}

/** Returns a value as a string, or undefined if it is unset or empty. */
export function valueToString(value: unknown): string | undefined {
  if (value === undefined || value === null || value === "") return undefined;
  return typeof value === "string" ? value : value instanceof UnknownValue ? value.toString() : JSON.stringify(value);
}

export function valueToStrings(value: unknown): string[] {
  return toList(value).flatMap((item) => valueToString(item) ?? []);
}
