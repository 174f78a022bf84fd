import type { z } from "zod";
import { type KeyPath, formatKeyPath, valueAt } from "../../data/values";
import { parseWithSchema } from "../../diagnostics/schema-problems";
import type { InputValue } from "./input-value";

export type YamlMapping = Record<string, unknown>;

/** A YAML comment for the output file, placed beside the value at `path`. */
export interface YamlComment {
  path: KeyPath;
  text: string;
}

/** Matches a placeholder that envsubst, sed or a person is meant to replace. */
const PLACEHOLDER = /\$\{?[A-Za-z_]|<<\w+>>|\{[A-Z_]+\}|PLACEHOLDER/;

/**
 * Builds one part of a conversion's output. It validates values against its schema, and records on each `InputValue`
 * whether the value was accepted.
 */
export class OutputDraft {
  comments: YamlComment[] = [];

  constructor(
    private readonly schema: z.ZodType,
    readonly data: YamlMapping = {},
  ) {}

  /**
   * Sets the dotted `key`, and returns whether the value was kept. A value that the schema refuses is left out, and
   * `from` is reported as unsupported. A value with a placeholder is kept, so that `check` asks the user to fill it in.
   */
  setIfValid(key: string | KeyPath, value: unknown, from: InputValue): boolean {
    const path = toKeyPath(key);
    if (value === undefined) return false;
    if (path.includes("__proto__")) {
      from.markUnsupported("No key may have this name.");
      return false;
    }
    const section = String(path[0]);
    const previousSection = structuredClone(this.data[section]);
    const validationError = this.set(path, value).validationErrorAt(path);
    if (validationError && !PLACEHOLDER.test(JSON.stringify(value))) {
      if (previousSection === undefined) Reflect.deleteProperty(this.data, section);
      else this.data[section] = previousSection;
      from.markUnsupported(validationError);
      return false;
    }
    if (validationError) from.markChanged("It holds a placeholder, which is written as it is. Fill it in.");
    else from.markMappedByDefault();
    return true;
  }

  /** Copies a value that has the same shape in the input and in the output. */
  copy(key: string | KeyPath, from: InputValue): boolean {
    return this.setIfValid(key, from.value ?? undefined, from);
  }

  /** Copies the entries of a mapping of strings, such as tags. Each entry is validated on its own. */
  copyStringEntries(key: string, entries: InputValue[]): void {
    for (const entry of entries) {
      const value = entry.text() ?? (entry.value ? undefined : "");
      this.setIfValid([...toKeyPath(key), entry.key], value, entry);
    }
  }

  /** Appends an item to the list at `key`, unless the list already has an equal item. */
  appendIfValid(key: string, item: unknown, from: InputValue): boolean {
    const list = this.list(key);
    const index = list.findIndex((other) => JSON.stringify(other) === JSON.stringify(item));
    return this.setIfValid([...toKeyPath(key), index < 0 ? list.length : index], item, from);
  }

  list<T = unknown>(key: string): T[] {
    const value = valueAt(this.data, toKeyPath(key));
    return Array.isArray(value) ? (value as T[]) : [];
  }

  /**
   * Sets a value without validation. Use it for a value that ekstack chose, or for one that must not be left out
   * because it has to stop a deploy if it is wrong.
   */
  set(key: string | KeyPath, value: unknown, comment?: string): this {
    const path = toKeyPath(key);
    if (value === undefined) return this;
    let parent = this.data as Record<PropertyKey, unknown>;
    for (const [index, segment] of path.slice(0, -1).entries()) {
      if (!Object.hasOwn(parent, segment)) parent[segment] = typeof path[index + 1] === "number" ? [] : {};
      parent = parent[segment] as Record<PropertyKey, unknown>;
    }
    parent[path.at(-1) ?? ""] = value;
    if (comment) this.comments.push({ path, text: comment });
    return this;
  }

  /** Inserts another draft, with its comments, at `path`. */
  include(path: KeyPath, childDraft: OutputDraft): void {
    this.set(path, childDraft.data);
    this.comments.push(...childDraft.comments.map((comment) => ({ ...comment, path: [...path, ...comment.path] })));
  }

  private validationErrorAt(path: KeyPath): string | undefined {
    const { problems } = parseWithSchema(this.schema, this.data);
    const problem = problems.find((each) => formatKeyPath(each.path.slice(0, path.length)) === formatKeyPath(path));
    return problem && `Left out: ${problem.message} To keep it, ${problem.fix}`;
  }
}

function toKeyPath(key: string | KeyPath): KeyPath {
  return typeof key === "string" ? key.split(".") : key;
}
