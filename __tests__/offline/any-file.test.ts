// The same project as people and editors save it, and the mistakes that they make on the way.
import { parse, parseAllDocuments } from "yaml";
import { parseYaml } from "../../src/yaml/parse";
import type { Files } from "../support/files";
import { findingsOf } from "../support/findings";
import { objectsOf, synthFiles } from "../support/synth";

const CONFIG = `name: demo
region: ap-northeast-1
version: "1.30"
accountId: "012345678901"
tags:
  team: 基盤チーム
variables:
  account: "012345678901"
  payer: "111122223333"
  release: "1.30"
`;

const OBJECTS = `apiVersion: v1
kind: ConfigMap
metadata:
  name: notes
  labels:
    version: "1.30"
    team: platform
  annotations:
    version: "1.30"
    team: platform
data:
  account: "012345678901"
  filled: \${account} at \${release}
  payer: \${payer}
  text: |
    一行目
    second line
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
`;

const CLEAN = { "eks.yaml": CONFIG, "manifests/a.yaml": OBJECTS };
const both = (change: (text: string) => string): Files => ({
  "eks.yaml": change(CONFIG),
  "manifests/a.yaml": change(OBJECTS),
});
const terraformOf = (files: Files) => {
  const { cluster, kube } = synthFiles(files);
  return { cluster, kube };
};
const objects = parseAllDocuments(OBJECTS).map((document) => document.toJS());

describe("gives the same Terraform as the clean files", () => {
  const clean = terraformOf(CLEAN);

  test("which holds the text as it was typed", () => {
    expect(objectsOf(clean.kube).configmap_default_notes.data).toEqual({
      account: "012345678901",
      filled: "012345678901 at 1.30",
      payer: "111122223333",
      text: "一行目\nsecond line\n",
    });
    expect(JSON.stringify(clean.cluster)).toContain("基盤チーム");
  });

  test.each<[string, Files]>([
    ["CRLF", both((text) => text.replaceAll("\n", "\r\n"))],
    ["a byte-order mark", both((text) => `\uFEFF${text}`)],
    ["no last newline", both((text) => text.trimEnd())],
    ["--- marks and empty documents", both((text) => `---\n---\n# nothing\n--- # here\n${text}...\n---\n`)],
    ["a directive", both((text) => `%YAML 1.1\n---\n${text}`)],
    ["comments", both((text) => `# 設定 \${nothing}\n${text.replace(/^(\w+: \w.*)$/gm, "$1 # メモ:\u3000{{ x }}")}`)],
    ["unquoted versions and account ids", both((text) => text.replaceAll('"', ""))],
    [
      "anchors and merge keys",
      {
        "eks.yaml": CONFIG.replace('version: "1.30"', "version: &v 1.30").replace('release: "1.30"', "release: *v"),
        "manifests/a.yaml": OBJECTS.replace("labels:", "labels: &common").replace(
          /annotations:\n.*\n.*\n/,
          "annotations:\n    <<: *common\n",
        ),
      },
    ],
    [".yml", { "eks.yaml": CONFIG, "manifests/deep/A.YML": OBJECTS }],
    [
      "JSON, indented with tabs",
      {
        "eks.yaml": JSON.stringify(parse(CONFIG), null, "\t"),
        "manifests/a.json": JSON.stringify({ apiVersion: "v1", kind: "List", items: objects }, null, "\t"),
      },
    ],
    ["a JSON list", { "eks.yaml": CONFIG, "manifests/a.json": JSON.stringify(objects) }],
  ])("%s", (_form, files) => {
    expect(terraformOf(files)).toEqual(clean);
  });
});

describe("a mistake gets its cause and its line", () => {
  test.each<[string, keyof typeof CLEAN, string | RegExp, string, number, RegExp]>([
    ["a tab", "eks.yaml", "  team:", "\tteam:", 6, /with a tab/],
    ["a tab after spaces", "manifests/a.yaml", "    team:", "  \tteam:", 7, /with a tab/],
    ["a tab in a later document", "manifests/a.yaml", "  name: shop", "\tname: shop", 22, /with a tab/],
    ["a duplicate key", "eks.yaml", "tags:", "name: other\ntags:", 5, /appears twice/],
    ["a lost ---", "manifests/a.yaml", "---\n", "", 18, /appears twice[^]*put ---/],
    ["one line's indentation lost", "manifests/a.yaml", "    team:", "   team:", 7, /indentation/],
    ["one line indented too far", "eks.yaml", "region:", "  region:", 2, /indentation/],
    ["a key's indentation lost", "manifests/a.yaml", "  name: shop", "name: shop", 22, /Indentation is often lost/],
    ["a config's indentation lost", "eks.yaml", "  team:", "team:", 6, /team is not a known key[^]*indentation/],
    ["no-break spaces", "eks.yaml", "  team:", "\u00a0\u00a0team:", 6, /no-break/],
    ["a full-width space", "manifests/a.yaml", "  name: shop", "\u3000name: shop", 22, /full-width/],
    ["a no-break space after a colon", "eks.yaml", "name: ", "name:\u00a0", 1, /no-break/],
    ["a code fence", "eks.yaml", "name:", "```yaml\nname:", 1, /code fence/],
    ["a lost colon", "eks.yaml", "region: ", "region ", 2, /not a `key: value` pair/],
    ["a colon in a value", "manifests/a.yaml", "team: platform", "team: a: b", 7, /put the value in quotes/],
    ["a misspelt key", "eks.yaml", "tags:", "tag:", 5, /write "tags"/],
    ["an alias without its anchor", "eks.yaml", "demo", "*demo", 1, /alias/],
  ])("%s", (_mistake, file, right, wrong, line, words) => {
    for (const end of ["\n", "\r\n"]) {
      const found = findingsOf({ ...CLEAN, [file]: CLEAN[file].replace(right, wrong).replaceAll("\n", end) });
      const errors = found.filter(({ severity }) => severity === "error");
      expect(errors).toMatchObject([{ file, line }]);
      expect(`${errors[0].message} ${errors[0].fix}`).toMatch(words);
    }
  });

  test.each([
    ["Shift JIS", Buffer.concat([Buffer.from("a: 1\nb: "), Buffer.from([0x90, 0xdd, 0x92, 0xe8])]), 2],
    ["UTF-16", Buffer.from(`\uFEFF${OBJECTS}`, "utf16le"), 1],
  ])("%s", (_encoding, bytes, line) => {
    expect(() => findingsOf({ ...CLEAN, "manifests/a.yaml": bytes })).toThrow(
      `a.yaml is not UTF-8 text, from line ${line}.`,
    );
  });
});

test("a place is the line where the value was written, through aliases, merges and flow style", () => {
  const text = "---\nbase: &base\n  a: 1\nlist:\n  -\n  - b\n  - <<: *base\n    c: [x,\n      y]\ncopy: *base\n";
  const [{ locationOf }] = parseYaml(`# first\n${text}`, "f", "config").value;
  const paths = [
    [],
    ["list", 1],
    ["list", 2, "a"],
    ["list", 2, "c", 1],
    ["copy"],
    ["copy", "a"],
    ["list", 2, "absent"],
  ];
  expect(paths.map((path) => locationOf(path).line)).toEqual([3, 7, 4, 10, 11, 4, 8]);
});
