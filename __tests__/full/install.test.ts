// Both ways to install the package, each into a new folder with a space in its path. They download its dependencies.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import execa from "execa";
import { config } from "../support/builders";
import { folderWith, ROOT, writeFiles } from "../support/files";
import { OUTSIDE_NPM } from "../support/terminal";
import { cloneWorkingTree } from "../support/working-tree";

async function sh(cwd: string, command: string, env = {}) {
  return (await execa(command, { cwd, shell: true, env: { ...OUTSIDE_NPM, ...env }, extendEnv: false })).stdout;
}

async function tarball() {
  const dir = folderWith();
  return join(dir, (await sh(ROOT, `npm pack --pack-destination "${dir}"`)).split("\n").at(-1) ?? "");
}

async function gitUrl() {
  const dir = folderWith();
  await cloneWorkingTree(dir);
  return `git+${pathToFileURL(dir)}`;
}

const projects = new Map<string, string>();

describe.each([
  ["a tarball", tarball],
  ["a git URL", gitUrl],
])("from %s", (route, source) => {
  const dir = join(folderWith({ "my cluster/package.json": "{}" }), "my cluster");
  projects.set(route, dir);
  beforeAll(async () => {
    await sh(dir, `npm install "${await source()}"`);
    await sh(dir, "npx ekstack init");
  }, 30 * 60_000);

  test("the package has types, and the project an editor schema", () => {
    expect(readFileSync(join(dir, "node_modules/ekstack/dist/index.d.ts"), "utf8")).toContain("/** The AWS region.");
    const [, schema] = /\$schema=(.*)/.exec(readFileSync(join(dir, "eks.yaml"), "utf8")) ?? [];
    expect(JSON.parse(readFileSync(join(dir, schema), "utf8")).title).toBe("eks.yaml");
  });

  test("the CLI runs from the bundle, with neither its sources nor the installed AWS SDK", () => {
    for (const folder of ["ekstack/src", "ekstack/stacks", "@aws-sdk"]) {
      rmSync(join(dir, "node_modules", folder), { recursive: true });
    }
    return expect(sh(dir, "npx ekstack check")).resolves.toContain("Checked");
  });

  test("npm test passes", async () => {
    expect(await sh(dir, "npm test")).toMatch(/pass 2\n. fail 0/);
  });

  test("npm start ends with a Running pod, in at most 100 lines", async () => {
    try {
      const printed = await sh(dir, "npm start 2>&1");
      expect(printed).toMatch(/^test-pod +1\/1 +Running/m);
      expect(printed.split("\n").length).toBeLessThanOrEqual(100);
      expect(await sh(dir, "npx ekstack lab exec -- npm run plan")).toMatch(/No changes\.$/);
    } finally {
      await sh(dir, "npx ekstack lab down");
    }
  });
});

const APP = `import { App } from "cdktf";
import { ClusterStack, type ConfigInput, KubeStack, loadProject, Role, trustService } from "ekstack";

const config: ConfigInput = ${JSON.stringify(config({ manifests: false, nodeGroups: { web: {} } }))};
// @ts-expect-error: the type must know the keys.
export const wrong: ConfigInput = { ...config, protekt: false };
const project = loadProject({ config });
const app = new App();
const cluster = new ClusterStack(app, project);
new KubeStack(app, project, cluster);
new Role(cluster, "mine", { name: "mine", description: "x", trust: trustService("lambda.amazonaws.com") });
app.synth();
`;

describe("in an app of one's own", () => {
  const dir = String(projects.get("a tarball"));
  const stack = join(dir, "cdktf.out/stacks/cluster");
  beforeAll(async () => {
    // The options that `cdktf init` writes.
    const compilerOptions = { target: "ES2018", module: "CommonJS", lib: ["es2018"], strict: true, skipLibCheck: true };
    writeFiles(dir, { "app.ts": APP, "app.tsconfig.json": JSON.stringify({ compilerOptions, files: ["app.ts"] }) });
    await sh(dir, "npm install --save-dev typescript@5 ts-node@10 tsx@4");
  });

  test("the starter's own files pass the type check", async () => {
    expect(await sh(dir, "npx tsc")).toBe("");
  });

  test.each([
    ["ts-node", "npx ts-node --project app.tsconfig.json app.ts"],
    ["tsx", "npx tsx app.ts"],
    ["Node, as CommonJS", "npx esbuild app.ts --format=cjs --outfile=app.cjs && node app.cjs"],
    ["Node, as an ES module", "npx esbuild app.ts --outfile=app.mjs && node app.mjs"],
  ])("it synthesizes under %s, with a drain step that finds the package", async (_runner, command) => {
    rmSync(stack, { recursive: true, force: true });
    await sh(dir, command);
    const { resource } = JSON.parse(readFileSync(join(stack, "cdk.tf.json"), "utf8"));
    expect(Object.values(resource.aws_iam_role)).toContainEqual(expect.objectContaining({ name: "mine" }));
    expect(await sh(stack, "node ./ekstack.cjs drain --help")).toContain("Usage: ekstack drain");
  });

  test("a package that cannot be written to keeps its cache in the user's folder, or does without", async () => {
    // Permissions would not stop root. A file in the folder's place stops everyone.
    rmSync(join(dir, "node_modules/ekstack/node_modules/.cache"), { recursive: true, force: true });
    writeFiles(dir, { "node_modules/ekstack/node_modules/.cache": "" });
    const cache = folderWith();
    const synth = "node -r ekstack/register main.ts && ls cdktf.out/stacks";
    expect(await sh(dir, synth, { XDG_CACHE_HOME: cache })).toContain("kube");
    expect(readdirSync(join(cache, "ekstack/loader"))).not.toEqual([]);
    expect(await sh(dir, synth, { XDG_CACHE_HOME: join(dir, "eks.yaml") })).toContain("kube");
  });
});
