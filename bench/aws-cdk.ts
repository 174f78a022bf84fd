import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { cacheFolder } from "../src/data/folders";
import type { BenchCommand } from "./measure";

const AWS_CDK_VERSION = "2.278.0";

// Plain JavaScript, with no ts-node and no `cdk` command around it: the quickest way to run aws-cdk-lib.
const AWS_CDK_APP = `const { App, Stack } = require("aws-cdk-lib");
const { Cluster, KubernetesVersion } = require("aws-cdk-lib/aws-eks-v2");

const app = new App();
new Cluster(new Stack(app, "demo"), "Cluster", { version: KubernetesVersion.of("1.36") });
const { Resources } = app.synth().getStackByName("demo").template;
console.log(Object.values(Resources).map(({ Type }) => Type).join(" "));
`;

/**
 * Returns the command that synthesizes a default cluster with aws-cdk-lib. Installs that library in ekstack's cache
 * folder if it is not there.
 */
export async function awsCdkSynthCommand(outdir: string): Promise<BenchCommand> {
  const home = join(cacheFolder(), `aws-cdk-lib-${AWS_CDK_VERSION}`);
  if (!existsSync(join(home, "node_modules/.package-lock.json"))) {
    console.error(`Installing aws-cdk-lib in ${home}`);
    mkdirSync(home, { recursive: true });
    await execa("npm", ["install", "--prefix", home, `aws-cdk-lib@${AWS_CDK_VERSION}`], { cwd: home });
  }
  writeFileSync(join(home, "app.js"), AWS_CDK_APP);
  return {
    title: `aws-cdk-lib ${AWS_CDK_VERSION}, a default \`aws-eks-v2\` cluster`,
    argv: [process.execPath, join(home, "app.js")],
    env: { CDK_OUTDIR: outdir },
    prints: /AWS::EKS::Cluster/,
  };
}
