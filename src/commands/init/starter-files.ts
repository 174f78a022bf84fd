import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../data/package-path";

/** The folder of the running copy of ekstack. Its own config and manifests are the templates for a new project. */
export const PACKAGE_DIR = packagePath();

/** The path of the ekstack package inside a project. */
export const INSTALLED_PACKAGE_PATH = "node_modules/ekstack";

export const TEST_FILE = "__tests__/cluster.test.ts";

export const GITIGNORE_ENTRIES = ["node_modules/", "cdktf.out*/", ".ekstack/", "cdktf.log"];

const MAIN_TEMPLATE = `import { App } from "cdktf";
import { ClusterStack, KubeStack, loadProjectOrExit } from "ekstack";

// Reads eks.yaml and manifests/, and stops here if they have errors.
const project = loadProjectOrExit();

const app = new App({ stackTraces: false });
const cluster = new ClusterStack(app, project);
new KubeStack(app, project, cluster);

// Resources of your own go here, with either stack as their scope: see ${INSTALLED_PACKAGE_PATH}/docs/library.md.

app.synth();
`;

const TEST_TEMPLATE = `// Offline tests of the Terraform that eks.yaml and manifests/ make. Add what must stay true of your cluster.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Testing } from "cdktf";
import { ClusterStack, KubeStack, loadProject } from "ekstack";

// Throws, with every finding, if the config or a manifest has errors.
const project = loadProject();
const app = Testing.app();
const cluster = new ClusterStack(app, project);
const kube = new KubeStack(app, project, cluster);

test("the cluster stack is for the configured region", () => {
  const { provider } = JSON.parse(Testing.synth(cluster));
  assert.equal(provider.aws[0].region, project.config.region);
});

test("the kube stack applies every manifest", () => {
  const { locals } = JSON.parse(Testing.synth(kube));
  const applied = Object.entries<{ kind: string; metadata: { name: string } }>(locals)
    .filter(([local]) => local.startsWith("manifest_"))
    .map(([, manifest]) => \`\${manifest.kind}/\${manifest.metadata.name}\`);
  for (const { kind, name } of project.manifests) assert.ok(applied.includes(\`\${kind}/\${name}\`), name);
});
`;

const TSCONFIG = {
  compilerOptions: {
    target: "es2023",
    module: "preserve",
    strict: true,
    skipLibCheck: true,
    noEmit: true,
    types: ["node"],
  },
};

const readPackageFile = (path: string): string => readFileSync(join(PACKAGE_DIR, path), "utf8");
const formatJson = (data: object): string => `${JSON.stringify(data, null, 2)}\n`;

/** Returns the content of the starter `eks.yaml` and of its manifests, by path. */
export function starterConfigFiles(): Record<string, string> {
  const manifests = readdirSync(join(PACKAGE_DIR, "manifests")).map((name) => `manifests/${name}`);
  return {
    ...Object.fromEntries(manifests.map((path) => [path, readPackageFile(path)])),
    "eks.yaml": readPackageFile("eks.yaml").replace(
      /\.\/(?=eks\.schema\.json)|(?=docs\/config\.md)/g,
      `${INSTALLED_PACKAGE_PATH}/`,
    ),
  };
}

/** Returns the content of the files of the CDKTF app and of its test, by path. */
export function starterAppFiles(app: string): Record<string, string> {
  return {
    "cdktf.json": formatJson({
      ...(JSON.parse(readPackageFile("cdktf.json")) as object),
      app,
      projectId: randomUUID(),
    }),
    "main.ts": MAIN_TEMPLATE,
    [TEST_FILE]: TEST_TEMPLATE,
    "tsconfig.json": formatJson(TSCONFIG),
  };
}
