import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { initProject } from "../../src/commands/init/init";
import { loadProject } from "../../src/project/project";
import { folderWith } from "../support/files";
import { TODAY } from "../support/findings";

const read = (dir: string, path: string) => readFileSync(join(dir, path), "utf8");

test("a new folder gets a project that passes check, and a second run changes nothing", () => {
  const dir = join(folderWith(), "My cluster");
  initProject(dir);
  expect(readdirSync(dir).sort().join(" ")).toBe(
    ".gitignore __tests__ cdktf.json eks.yaml main.ts manifests package.json tsconfig.json",
  );
  expect(loadProject({ config: join(dir, "eks.yaml"), today: TODAY }).manifests).not.toEqual([]);
  expect(JSON.parse(read(dir, "package.json"))).toMatchObject({
    name: "my-cluster",
    dependencies: { ekstack: expect.stringMatching(/^file:/), cdktf: "0.21.0" },
  });
  expect(initProject(dir).files.filter(({ action }) => action !== "kept")).toEqual([]);
});

test("what is there is kept, and package.json and .gitignore are added to", () => {
  const theirs = {
    name: "mine",
    scripts: { start: "node server.js", test: 'echo "Error: no test specified" && exit 1' },
    devDependencies: { ekstack: "git+ssh://example.com/ekstack" },
  };
  const dir = folderWith({
    "package.json": JSON.stringify(theirs, null, "\t"),
    ".gitignore": "/node_modules",
    "eks.yaml": "name: mine",
    "main.ts": "// mine",
  });
  const { notes, start } = initProject(dir);
  const json = JSON.parse(read(dir, "package.json"));
  expect(json).toMatchObject({ ...theirs, scripts: { start: "node server.js", test: expect.stringMatching(/^node/) } });
  expect(json.dependencies).not.toHaveProperty("ekstack");
  expect(read(dir, "package.json")).toMatch(/^\t"name"/m);
  expect(read(dir, ".gitignore")).toBe("/node_modules\ncdktf.out*/\n.ekstack/\ncdktf.log\n");
  expect([read(dir, "eks.yaml"), read(dir, "main.ts")]).toEqual(["name: mine", "// mine"]);
  expect(existsSync(join(dir, "manifests"))).toBe(false);
  expect(notes.join("\n")).toMatch(/"start" script is kept[^]*main.ts creates no ClusterStack/);
  expect(start).toBe("npx ekstack demo");
});

test.each(["{", "[]", '{"scripts": 1}'])("package.json %s is refused before anything is written", (text) => {
  const dir = folderWith({ "package.json": text });
  expect(() => initProject(dir)).toThrow(/package.json (is not|has)/);
  expect(readdirSync(dir)).toEqual(["package.json"]);
});

test("a file in the folder's place is refused", () => {
  expect(() => initProject(join(folderWith({ taken: "" }), "taken"))).toThrow("No project can be created");
});
