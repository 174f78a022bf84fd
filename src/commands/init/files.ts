import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../data/package-path";

/** The folder of the running copy of ekstack. Its own config and manifests are the templates for a new project. */
export const PACKAGE = packagePath();

/** The path of the ekstack package inside a project. */
export const INSTALLED = "node_modules/ekstack";

export const TEST_FILE = "__tests__/cluster.test.ts";

export const IGNORED = ["node_modules/", "cdktf.out*/", ".ekstack/", "cdktf.log"];

const MAIN = `import { App } from "cdktf";
import { ClusterStack, KubeStack, loadProjectOrExit } from "ekstack";

// Reads eks.yaml and manifests/, and stops here if they have errors.
const project = loadProjectOrExit();

const app = new App({ stackTraces: false });
const cluster = new ClusterStack(app, project);
new KubeStack(app, project, cluster);

// Resources of your own go here, with either stack as their scope: see ${INSTALLED}/docs/library.md.

app.synth();
`;

const TEST = `// Offline tests of the Terraform that eks.yaml and manifests/ make. Add what must stay true of your cluster.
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

const own = (path: string): string => readFileSync(join(PACKAGE, path), "utf8");
const json = (data: object): string => `${JSON.stringify(data, null, 2)}\n`;

/** Returns the content of the starter `eks.yaml` and of its manifests, by path. */
export function clusterFiles(): Record<string, string> {
  const manifests = readdirSync(join(PACKAGE, "manifests")).map((name) => `manifests/${name}`);
  return {
    ...Object.fromEntries(manifests.map((path) => [path, own(path)])),
    "eks.yaml": own("eks.yaml").replace(/\.\/(?=eks\.schema\.json)|(?=docs\/config\.md)/g, `${INSTALLED}/`),
  };
}

/** Returns the content of the files of the CDKTF app and of its test, by path. */
export function appFiles(app: string): Record<string, string> {
  return {
    "cdktf.json": json({ ...(JSON.parse(own("cdktf.json")) as object), app, projectId: randomUUID() }),
    "main.ts": MAIN,
    [TEST_FILE]: TEST,
    "tsconfig.json": json(TSCONFIG),
  };
}
