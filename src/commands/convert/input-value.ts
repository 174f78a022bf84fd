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
      const fits = typeof key === "number" ? Array.isArray(this.value) : isRecord(this.value);
      const holder = this.value as Record<PropertyKey, unknown>;
      child = new InputValue(
        this.source,
        [...this.path, key],
        fits && Object.hasOwn(holder, key) ? holder[key] : undefined,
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
    return this.mappedByDefault().value as boolean;
  }

  mapped(note = ""): this {
    return this.setVerdict("mapped", note);
  }

  /** Marks each of these dotted keys below this value as mapped. */
  mappedAt(keys: readonly string[], note = ""): void {
    for (const key of keys) this.atDotted(key).mapped(note);
  }

  /** Marks the value as mapped, unless it already has another status or a note. */
  mappedByDefault(note = ""): this {
    return this.verdict && (this.verdict.status !== "mapped" || this.verdict.note) ? this : this.mapped(note);
  }

  changed(note: string): this {
    return this.setVerdict("changed", note);
  }

  /** Marks the value as unsupported, and discards the verdicts of all nested values. */
  unsupported(note: string): this {
    this.children.clear();
    return this.setVerdict("unsupported", note);
  }

  /** Marks a feature that the target format does not have. If the feature is false or empty, nothing is lost. */
  unsupportedIfUsed(note: string): this {
    return this.value === false || isEmpty(this.value) ? this.mapped("off") : this.unsupported(note);
  }

  /** The note of this value's own verdict. */
  get note(): string {
    return this.verdict?.note ?? "";
  }

  /**
   * Returns a report entry for every leaf at or below this value. A list of scalars is one leaf, unless its items have
   * different verdicts. `unknown` is the note for a leaf that no verdict covers.
   */
  reportFields(unknown: string, prefix = ""): FieldReport[] {
    const name = (input: InputValue): string => [prefix, formatKeyPath(input.path)].filter(Boolean).join(".");
    const visit = (input: InputValue, inherited: InputValue | undefined, hint = ""): FieldReport[] => {
      const judged = input.verdict ? input : inherited;
      // An unread key may be a misspelling of a key that the converter looked for and did not find.
      const asked = [...input.children.values()].filter(({ value }) => value === undefined).map(({ key }) => key);
      const below = input.nestedValues();
      const leaves = below.flatMap((child) => {
        const isRead = child.verdict ?? child.children.size > 0;
        const near = !isRead && isRecord(input.value) && suggestSpelling(child.key, asked);
        return visit(child, judged, near ? ` Did you mean "${near}"?` : hint);
      });
      const [first] = leaves;
      const isFlat = Array.isArray(input.value) && below.every(({ value }) => typeof value !== "object");
      const isOneLeaf = isFlat && leaves.every(({ status, note }) => status === first?.status && note === first.note);
      if (first && !isOneLeaf) return leaves;
      const unread = isEmpty(input.value)
        ? { status: "mapped" as const, note: "empty" }
        : { status: "unsupported" as const, note: unknown + hint };
      const { status, note } = first ?? judged?.verdict ?? unread;
      return [{ path: name(input), status, note, subject: name(judged ?? input) }];
    };
    return visit(this, undefined);
  }

  private nestedValues(): InputValue[] {
    if (Array.isArray(this.value)) return this.value.map((_, index) => this.at(index));
    return isRecord(this.value) ? Object.keys(this.value).map((key) => this.at(key)) : [];
  }

  private expectType(holds: boolean, type: string): boolean {
    if (this.isSet && !holds) this.unsupported(`This should be ${type}.`);
    return this.isSet && holds;
  }

  private setVerdict(status: FieldStatus, note: string): this {
    this.verdict = { status, note };
    return this;
  }
}

function isEmpty(value: unknown): boolean {
  return value === null || value === "" || (typeof value === "object" && Object.keys(value).length === 0);
}
