import { cpSync } from "node:fs";
import { join } from "node:path";
import { build, type BuildOptions, type Plugin } from "esbuild";
import { dependencies, peerDependencies } from "../../package.json";

/**
 * The AWS SDK is bundled at the versions of the lock file, because its minor releases drop versions of Node and npm
 * ignores the lock file of a dependency.
 */
const AWS_SDK = /^@(aws-sdk|smithy)\//;

/** Takes each package of the SDK from `aws-sdk.js`, so that commands that do not call AWS need not parse it. */
const sharedAwsSdk: Plugin = {
  name: "shared-aws-sdk",
  setup(bundler) {
    bundler.onResolve({ filter: AWS_SDK }, ({ path }) => ({ path, namespace: "aws-sdk" }));
    bundler.onLoad({ filter: /./, namespace: "aws-sdk" }, ({ path }) => ({
      contents: `module.exports = require("./aws-sdk.js")["${path}"]();`,
    }));
  },
};

/** Writes the JavaScript of the library, the CLI and the lab's daemon. */
export async function writeBundles(root: string, dist: string): Promise<void> {
  const packages = Object.keys({ ...dependencies, ...peerDependencies });
  const options: BuildOptions = {
    absWorkingDir: root,
    bundle: true,
    platform: "node",
    target: "node20",
    supported: { "dynamic-import": false },
  };
  await build({
    ...options,
    entryPoints: { index: "index.ts", cli: "src/cli/main.ts", "lab-daemon": "lab/daemon.ts" },
    outdir: dist,
    // zod is bundled because it has over a hundred files, which are slow to load.
    external: [...packages.filter((name) => name !== "zod"), "#cli", "#package", "./aws-sdk.js"],
    plugins: [sharedAwsSdk],
  });
  const loaders = packages.filter((name) => AWS_SDK.test(name)).map((name) => `"${name}": () => require("${name}")`);
  await build({
    ...options,
    stdin: { contents: `module.exports = { ${loaders.join()} };`, resolveDir: root },
    outfile: join(dist, "aws-sdk.js"),
  });
  cpSync(join(root, "node_modules/@aws-sdk/core/LICENSE"), join(dist, "LICENSE.aws-sdk"));
  cpSync(join(root, "node_modules/zod/LICENSE"), join(dist, "LICENSE.zod"));
}
