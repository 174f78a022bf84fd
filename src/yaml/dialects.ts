import { FAILSAFE_SCHEMA, type Schema, Type } from "js-yaml";

function scalarType(name: string, pattern: RegExp, construct: (text: string) => unknown): Type {
  const resolve = (text: string | null): boolean => pattern.test(text ?? "");
  return new Type(`tag:yaml.org,2002:${name}`, { kind: "scalar", resolve, construct });
}

const NULL = scalarType("null", /^(~|null|Null|NULL|)$/, () => null);
const MERGE = scalarType("merge", /^<<$/, (text) => text);
const LOCAL_TAGS = (["scalar", "sequence", "mapping"] as const).map((kind) => new Type("!", { kind, multi: true }));

function kubernetesNumber(text: string): number {
  const digits = text.replace(/^[-+]|_/g, "");
  return (text.startsWith("-") ? -1 : 1) * (/^0[0-7]+$/.test(digits) ? parseInt(digits, 8) : Number(digits));
}

/** How unquoted scalars are read. Dates, times and .inf are text in every dialect. */
export const DIALECTS = {
  // YAML 1.2, except that an account id with a leading zero and a version such as 1.30 keep their zeros.
  config: FAILSAFE_SCHEMA.extend({
    implicit: [
      NULL,
      MERGE,
      scalarType("bool", /^(true|True|TRUE|false|False|FALSE)$/, (text) => /^t/i.test(text)),
      scalarType("int", /^([-+]?(0|[1-9]\d*)|0x[\da-fA-F]+|0o[0-7]+)$/, Number),
      scalarType("float", /^(?!0\d|[1-9]\d*\.\d+0$)[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d{1,2})?$/, Number),
    ],
  }),
  // YAML 1.1 as kubectl reads it: 0644 is octal, `yes` is true, and another tool's `!tag` is ignored.
  kubernetes: FAILSAFE_SCHEMA.extend({
    implicit: [
      NULL,
      MERGE,
      scalarType(
        "bool",
        /^([yYnN]|yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF|true|True|TRUE|false|False|FALSE)$/,
        (text) => /^(y|t|on)/i.test(text),
      ),
      scalarType("int", /^[-+]?(\d[\d_]*|0x[\da-fA-F]+|0o[0-7]+|0b[01]+)$/, kubernetesNumber),
      scalarType("float", /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d{1,2})?$/, Number),
    ],
    explicit: LOCAL_TAGS,
  }),
} satisfies Record<string, Schema>;

export type Dialect = keyof typeof DIALECTS;

const EXPLICIT_TAGS = [...["bool", "int", "float"].map((name) => scalarType(name, /^/, (text) => text)), ...LOCAL_TAGS];

/** A schema that leaves every scalar as the text that was written. */
export const AS_WRITTEN = FAILSAFE_SCHEMA.extend({ implicit: [NULL, MERGE], explicit: EXPLICIT_TAGS });

/** Like `AS_WRITTEN`, but `null` and `~` stay text too, so that only a key with no value is null. */
export const NULL_AS_TEXT = FAILSAFE_SCHEMA.extend({
  implicit: [MERGE],
  explicit: [...EXPLICIT_TAGS, scalarType("null", /^/, () => "")],
});
