import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeWantedVersions } from "../../src/commands/outdated/write";
import { loadProject } from "../../src/project/project";
import { config } from "../support/builders";
import { folderWith } from "../support/files";

const START = 'name: demo\nregion: ap-northeast-1\nmanifests: false\nversion: "1.35"\n';
const REFRESH = ["nodeGroups", "web", "amiRefresh"];

function write(text: string, key: string[], wanted: string) {
  const base = config({ version: "1.35", manifests: false, nodeGroups: { web: {} } });
  const file = join(folderWith({ "eks.yaml": text, "base.yaml": base }), "eks.yaml");
  const run = () =>
    writeWantedVersions(loadProject({ config: file }), [{ name: "", current: "", wanted, latest: "", key }]);
  return { run, read: () => readFileSync(file, "utf8") };
}

test.each([
  [
    "a block",
    "nodeGroups:\n  web:\n    size: 1 # one\n",
    "nodeGroups:\n  web:\n    size: 1 # one\n    amiRefresh: ami-1\n",
  ],
  ["an empty mapping", "nodeGroups:\n  web: {}\n", "nodeGroups:\n  web: {amiRefresh: ami-1}\n"],
  ["an earlier value", "nodeGroups: {web: {amiRefresh: 'a'}}", 'nodeGroups: {web: {amiRefresh: "ami-1"}}'],
  ["a base file", "extends: base.yaml\n", "extends: base.yaml\nnodeGroups: {web: {amiRefresh: ami-1}}\n"],
])("a key is written into %s", (_, before, after) => {
  for (const newline of ["\n", "\r\n"]) {
    const { run, read } = write((START + before).replaceAll("\n", newline), REFRESH, "ami-1");
    run();
    expect(read()).toBe((START + after).replaceAll("\n", newline));
  }
});

test("a config in JSON stays JSON", () => {
  const { run, read } = write('{"extends": "base.yaml"}', ["version"], "1.36");
  run();
  expect(JSON.parse(read())).toEqual({ extends: "base.yaml", version: "1.36" });
});

test("an edit that an alias would spread is refused, and the file is left as it was", () => {
  const text = `${START}nodeGroups:\n  web: &group {size: 1}\n  other: *group\n`;
  const { run, read } = write(text, REFRESH, "ami-1");
  expect(run).toThrow("without changing something else");
  expect(read()).toBe(text);
});
