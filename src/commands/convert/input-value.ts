import { isRecord, type KeyPath, formatKeyPath } from "../../data/values";
import { suggestSpelling } from "../../diagnostics/suggest";
import type { ParsedDocument } from "../../yaml/parse";
import { omitUndefined } from "./omit-empty";
import type { FieldReport, FieldStatus } from "./report";

/**
 * One value of a file that is being converted, with its verdict: mapped, changed or unsupported. A verdict also covers
 * every nested value that has none of its own. A value that no verdict covers is reported as unsupported, so a
 * converter cannot silently drop a field that it does not know.
 */
export class InputValue {
  private readonly children = new Map<PropertyKey, InputValue>();
  private verdict?: { status: FieldStatus; note: string };

  private constructor(
    private readonly source: ParsedDocument,
    readonly path: KeyPath,
    readonly value: unknown,
  ) {}

  static of(source: ParsedDocument): InputValue {
    return new InputValue(source, [], source.value);
  }

  /** Whether the key is in the file and its value is not null. */
  get isSet(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  get key(): string {
    return String(this.path.at(-1));
  }

  /** Returns the nested value at `path`, which need not exist. */
  at(...path: (string | number)[]): InputValue {
    const [key, ...rest] = path;
    if (key === undefined) return this;
    let child = this.children.get(key);
    if (!child) {
      const isMatchingContainer = typeof key === "number" ? Array.isArray(this.value) : isRecord(this.value);
      const container = this.value as Record<PropertyKey, unknown>;
      child = new InputValue(
        this.source,
        [...this.path, key],
        isMatchingContainer && Object.hasOwn(container, key) ? container[key] : undefined,
      );
      this.children.set(key, child);
    }
    return child.at(...rest);
  }

  /** Like `at`, for keys that are joined by dots. */
  atDotted(keys: string): InputValue {
    return this.at(...keys.split("."));
  }

  items(): InputValue[] {
    return this.expectType(Array.isArray(this.value), "a list") ? this.nestedValues() : [];
  }

  entries(): InputValue[] {
    return this.expectType(isRecord(this.value), "a mapping") ? this.nestedValues() : [];
  }

  /** Returns a scalar as it was typed, so that 1.30 stays "1.30". An empty string counts as absent, as in Go. */
  text(): string | undefined {
    if (!this.expectType(typeof this.value !== "object", "text")) return undefined;
    if (typeof this.value === "string") return this.value || undefined;
    return this.source.sourceTextAt(this.path) ?? JSON.stringify(this.value);
  }

  texts(): string[] {
    return this.items().flatMap((item) => item.text() ?? []);
  }

  /** Returns a mapping, such as a taint, with every value read as a string. Empty values are left out. */
  textMapping(): Record<string, string | undefined> | undefined {
    return omitUndefined(Object.fromEntries(this.entries().map((entry) => [entry.key, entry.text()])));
  }

  number(): number | undefined {
    return this.expectType(Number.isInteger(this.value), "a whole number") ? (this.value as number) : undefined;
  }

  /** Returns a boolean. A converter that reads one acts on it, so this marks it as mapped by default. */
  flag(): boolean | undefined {
    if (!this.expectType(typeof this.value === "boolean", "true or false")) return undefined;
    return this.markMappedByDefault().value as boolean;
  }

  markMapped(note = ""): this {
    return this.setVerdict("mapped", note);
  }

  /** Marks each of these dotted keys below this value as mapped. */
  markMappedAt(keys: readonly string[], note = ""): void {
    for (const key of keys) this.atDotted(key).markMapped(note);
  }

  /** Marks the value as mapped, unless it already has another status or a note. */
  markMappedByDefault(note = ""): this {
    return this.verdict && (this.verdict.status !== "mapped" || this.verdict.note) ? this : this.markMapped(note);
  }

  markChanged(note: string): this {
    return this.setVerdict("changed", note);
  }

  /** Marks the value as unsupported, and discards the verdicts of all nested values. */
  markUnsupported(note: string): this {
    this.children.clear();
    return this.setVerdict("unsupported", note);
  }

  /** Marks a feature that the target format does not have. If the feature is false or empty, nothing is lost. */
  markUnsupportedIfUsed(note: string): this {
    return this.value === false || isEmpty(this.value) ? this.markMapped("off") : this.markUnsupported(note);
  }

  /** The note of this value's own verdict. */
  get note(): string {
    return this.verdict?.note ?? "";
  }

  /**
   * Returns a report entry for every leaf at or below this value. A list of scalars is one leaf, unless its items have
   * different verdicts. `unknownFieldNote` is the note for a leaf that no verdict covers.
   */
  reportFields(unknownFieldNote: string, prefix = ""): FieldReport[] {
    const formatPath = (input: InputValue): string => [prefix, formatKeyPath(input.path)].filter(Boolean).join(".");
    const visit = (input: InputValue, ancestorWithVerdict: InputValue | undefined, hint = ""): FieldReport[] => {
      const verdictSource = input.verdict ? input : ancestorWithVerdict;
      // An unread key may be a misspelling of a key that the converter looked for and did not find.
      const missingKeys = [...input.children.values()].filter(({ value }) => value === undefined).map(({ key }) => key);
      const childValues = input.nestedValues();
      const leaves = childValues.flatMap((child) => {
        const isRead = child.verdict ?? child.children.size > 0;
        const suggestion = !isRead && isRecord(input.value) && suggestSpelling(child.key, missingKeys);
        return visit(child, verdictSource, suggestion ? ` Did you mean "${suggestion}"?` : hint);
      });
      const [firstLeaf] = leaves;
      const isScalarList = Array.isArray(input.value) && childValues.every(({ value }) => typeof value !== "object");
      const isOneLeaf =
        isScalarList && leaves.every(({ status, note }) => status === firstLeaf?.status && note === firstLeaf.note);
      if (firstLeaf && !isOneLeaf) return leaves;
      const defaultVerdict = isEmpty(input.value)
        ? { status: "mapped" as const, note: "empty" }
        : { status: "unsupported" as const, note: unknownFieldNote + hint };
      const { status, note } = firstLeaf ?? verdictSource?.verdict ?? defaultVerdict;
      return [{ path: formatPath(input), status, note, subject: formatPath(verdictSource ?? input) }];
    };
    return visit(this, undefined);
  }

  private nestedValues(): InputValue[] {
    if (Array.isArray(this.value)) return this.value.map((_, index) => this.at(index));
    return isRecord(this.value) ? Object.keys(this.value).map((key) => this.at(key)) : [];
  }

  private expectType(hasType: boolean, type: string): boolean {
    if (this.isSet && !hasType) this.markUnsupported(`This should be ${type}.`);
    return this.isSet && hasType;
  }

  private setVerdict(status: FieldStatus, note: string): this {
    this.verdict = { status, note };
    return this;
  }
}

function isEmpty(value: unknown): boolean {
  return value === null || value === "" || (typeof value === "object" && Object.keys(value).length === 0);
}
