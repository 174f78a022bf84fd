import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import execa from "execa";
import { globSync } from "tinyglobby";
import { parse } from "yaml";
import { configPage } from "../../scripts/docs/config-page";
import { rulesPage } from "../../scripts/docs/rules-page";
import { configSchema } from "../../src/config/schema";
import { loadProject } from "../../src/project/project";
import { config } from "../support/builders";
import { linkProject } from "../support/checkout";
import { folderWith, ROOT, writeFiles } from "../support/files";
import { TODAY } from "../support/findings";
import { EKSTACK } from "../support/lab";
import { headingsIn } from "../support/manual";

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
const pages = globSync(["README.md", "CHANGELOG.md", "docs/**/*.md"], { cwd: ROOT });

test("the generated pages are current (npm run docs)", () => {
  expect(read("docs/config.md")).toBe(configPage());
  expect(read("docs/rules.md")).toBe(rulesPage());
});

/** The relative links of a page, as paths from the root of the project. */
function linksIn(page: string) {
  return [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].map(([, to, anchor]) => ({
    page,
    path: to ? join(dirname(page), to) : page,
    anchor,
  }));
}

test("every link leads to a file, and to a heading if it has an anchor", () => {
  const links = pages.flatMap(linksIn);
  expect(links.filter(({ path }) => !existsSync(join(ROOT, path)))).toEqual([]);
  const anchorsOf = (path: string) => headingsIn(read(path)).map(({ anchor }) => anchor);
  expect(links.filter(({ path, anchor }) => anchor && !anchorsOf(path).includes(anchor))).toEqual([]);
});

test("the README lists every page", () => {
  const listed = linksIn("README.md").map(({ path }) => path);
  expect(pages.filter((page) => page !== "README.md" && !listed.includes(page))).toEqual([]);
});

test("the README's plan is that of the manual, which a test of plan keeps current", () => {
  const [plan] = /^\d+ changes: .*\n\n(\|.*\n)+/m.exec(read("docs/plan.md")) ?? ["no plan"];
  expect(read("README.md")).toContain(plan);
});

test("the README's refusal is what check prints", async () => {
  const cwd = folderWith();
  linkProject(cwd, ".");
  const pool = "manifests/nodepool-general.yaml";
  writeFiles(cwd, { [pool]: read(pool).replace(/(kind: NodeClass\s+name:) general/, "$1 default") });
  const { stdout } = await execa(process.execPath, [EKSTACK, "check"], { cwd, reject: false });
  const [refusal] = /^.*nodeclass-missing\n( .*\n)+/m.exec(stdout) ?? ["no refusal"];
  expect(read("README.md")).toContain(refusal);
});

test("every piece of config in the manual is valid", () => {
  const pieces = pages
    .flatMap((page) => [...read(page).matchAll(/```yaml\n([^]*?)```/g)].map(([, text]) => text))
    .filter((text) => (/^(\w+):/m.exec(text)?.[1] as string) in configSchema.shape);
  expect(pieces.length).toBeGreaterThan(5);
  expect(pieces.filter((text) => !configSchema.safeParse(config(parse(text))).success)).toEqual([]);
});

test.each(globSync("examples/*/{eks,dev,prod}.yaml", { cwd: ROOT }))("%s has no errors", (file) => {
  expect(() => loadProject({ config: join(ROOT, file), today: TODAY })).not.toThrow();
});

test("the steps for CI give both forms of GitHub's OIDC subject", () => {
  expect(read("docs/plan.md")).toMatch(/`OWNER@OWNER_ID\/NAME@ID`[^]*`OWNER\/NAME`/);
});
