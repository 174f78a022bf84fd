// check on other people's files: none may crash it, and the reader must see in them what another parser sees.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isMap, isScalar, isSeq, LineCounter, parseAllDocuments } from "yaml";
import type { KeyPath } from "../../src/data/values";
import { manifestFiles } from "../../src/manifests/read";
import { checkPaths } from "../../src/project/check-paths";
import { readProject } from "../../src/project/project";
import { parseYaml } from "../../src/yaml/parse";
import { ROOT } from "../support/files";
import { SHARED } from "./judge/server";

const files = manifestFiles([join(SHARED, "corpus")]);

test("every file can be checked alone, against a config, and as a config", () => {
  const counts: Record<string, number> = {};
  for (const file of files) {
    const alone = checkPaths([file], {}).findings;
    const against = checkPaths([file], { config: join(ROOT, "eks.yaml") }).findings;
    const lines = readFileSync(file, "utf8").split("\n").length;
    for (const { line, message, fix } of [...alone, ...against, ...readProject({ config: file }).findings]) {
      expect({ file, isInFile: line >= 1 && line <= lines }).toEqual({ file, isInFile: true });
      expect(message + fix).not.toMatch(/undefined|\[object Object\]|NaN/);
    }
    for (const key of new Set(alone.map(({ severity, rule }) => `${severity} ${rule}`)))
      counts[key] = (counts[key] ?? 0) + 1;
  }
  expect(files.length).toBeGreaterThan(300);
  process.stdout.write(
    `Of ${files.length} files, checked alone: ${JSON.stringify(counts, Object.keys(counts).sort(), 2)}\n`,
  );
});

function* offsets(node: unknown, path: KeyPath = []): Generator<[KeyPath, number]> {
  const children = isMap(node)
    ? node.items.flatMap(({ key, value }) => (isScalar(key) ? [[String(key.value), key, value] as const] : []))
    : (isSeq(node) ? node.items : []).map((item, index) => [index, item, item] as const);
  for (const [key, label, value] of children) {
    yield [[...path, key], (label as { range: number[] }).range[0]];
    yield* offsets(value, [...path, key]);
  }
}

test("values and lines are those that the yaml package finds", () => {
  let compared = 0;
  for (const file of files) {
    const text = readFileSync(file, "utf8");
    const { value: ours, findings } = parseYaml(text, file, "kubernetes");
    const lineCounter = new LineCounter();
    const documents = parseAllDocuments(text, { version: "1.1", lineCounter, logLevel: "silent" });
    if (documents.some(({ errors }) => errors.length) || /\{\{/.test(text)) continue;
    expect(findings).toEqual([]);
    for (const [index, document] of documents.filter((each) => each.toJS() !== null).entries()) {
      expect({ file, value: ours[index].value }).toEqual({ file, value: document.toJS() });
      const places = [...offsets(document.contents)];
      expect(places.map(([path]) => [path, ours[index].locationOf(path)])).toEqual(
        places.map(([path, offset]) => [path, { file, line: lineCounter.linePos(offset).line }]),
      );
      compared++;
    }
  }
  expect(compared).toBeGreaterThan(400);
});
