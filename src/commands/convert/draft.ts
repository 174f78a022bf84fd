import type { z } from "zod";
import { type Path, pathText, valueAt } from "../../data/values";
import { parseWith } from "../../diagnostics/schema-problems";
import type { Input } from "./input";

export type Data = Record<string, unknown>;

/** A YAML comment for the output file, placed beside the value at `path`. */
export interface Comment {
  path: Path;
  text: string;
}

/** Matches a placeholder that envsubst, sed or a person is meant to replace. */
const PLACEHOLDER = /\$\{?[A-Za-z_]|<<\w+>>|\{[A-Z_]+\}|PLACEHOLDER/;

/**
 * Builds one part of a conversion's output. It validates values against its schema, and records on each `InputValue`
 * whether the value was accepted.
 */
export class Draft {
  comments: Comment[] = [];

  constructor(
    private readonly schema: z.ZodType,
    readonly data: Data = {},
  ) {}

  /**
   * Sets the dotted `key`, and returns whether the value was kept. A value that the schema refuses is left out, and
   * `from` is reported as unsupported. A value with a placeholder is kept, so that `check` asks the user to fill it in.
   */
  put(key: string | Path, value: unknown, from: Input): boolean {
    const path = pathOf(key);
    if (value === undefined) return false;
    if (path.includes("__proto__")) {
      from.unsupported("No key may have this name.");
      return false;
    }
    const section = String(path[0]);
    const before = structuredClone(this.data[section]);
    const refusal = this.set(path, value).refusal(path);
    if (refusal && !PLACEHOLDER.test(JSON.stringify(value))) {
      if (before === undefined) Reflect.deleteProperty(this.data, section);
      else this.data[section] = before;
      from.unsupported(refusal);
      return false;
    }
    if (refusal) from.changed("It holds a placeholder, which is written as it is. Fill it in.");
    else from.carried();
    return true;
  }

  /** Copies a value that has the same shape in the input and in the output. */
  copy(key: string | Path, from: Input): boolean {
    return this.put(key, from.value ?? undefined, from);
  }

  /** Copies the entries of a mapping of strings, such as tags. Each entry is validated on its own. */
  copyTexts(key: string, entries: Input[]): void {
    for (const entry of entries) {
      const value = entry.text() ?? (entry.value ? undefined : "");
      this.put([...pathOf(key), entry.key], value, entry);
    }
  }

  /** Appends an item to the list at `key`, unless the list already has an equal item. */
  add(key: string, item: unknown, from: Input): boolean {
    const list = this.list(key);
    const index = list.findIndex((other) => JSON.stringify(other) === JSON.stringify(item));
    return this.put([...pathOf(key), index < 0 ? list.length : index], item, from);
  }

  list<T = unknown>(key: string): T[] {
    const value = valueAt(this.data, pathOf(key));
    return Array.isArray(value) ? (value as T[]) : [];
  }

  /**
   * Sets a value without validation. Use it for a value that ekstack chose, or for one that must not be left out
   * because it has to stop a deploy if it is wrong.
   */
  set(key: string | Path, value: unknown, comment?: string): this {
    const path = pathOf(key);
    if (value === undefined) return this;
    let holder = this.data as Record<PropertyKey, unknown>;
    for (const [index, step] of path.slice(0, -1).entries()) {
      if (!Object.hasOwn(holder, step)) holder[step] = typeof path[index + 1] === "number" ? [] : {};
      holder = holder[step] as Record<PropertyKey, unknown>;
    }
    holder[path.at(-1) ?? ""] = value;
    if (comment) this.comments.push({ path, text: comment });
    return this;
  }

  /** Inserts another draft, with its comments, at `path`. */
  include(path: Path, part: Draft): void {
    this.set(path, part.data);
    this.comments.push(...part.comments.map((comment) => ({ ...comment, path: [...path, ...comment.path] })));
  }

  private refusal(path: Path): string | undefined {
    const { problems } = parseWith(this.schema, this.data);
    const problem = problems.find((each) => pathText(each.path.slice(0, path.length)) === pathText(path));
    return problem && `Left out: ${problem.message} To keep it, ${problem.fix}`;
  }
}

function pathOf(key: string | Path): Path {
  return typeof key === "string" ? key.split(".") : key;
}
