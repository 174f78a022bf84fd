// A Terraform Cloud workspace that runs from version control has only what the manual's command commits.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { config } from "../support/builders";
import { chartFiles } from "../support/charts";
import { folderWith, ROOT } from "../support/files";
import { synthIn } from "../support/synth";

test("the manual's git add takes the stacks and their charts, and nothing of this machine", async () => {
  const settings = config({ charts: { site: { chart: "charts/site" } } });
  const cwd = folderWith({ "eks.yaml": settings, ...chartFiles("charts/site", "site", "0.1.0") });
  const { kube } = synthIn(cwd);
  const [command] = /^git add .*/m.exec(readFileSync(join(ROOT, "docs/terraform-cloud.md"), "utf8")) ?? ["false"];
  const script = `mv cdktf.out terraform && git init -q && ${command} && git ls-files`;
  const files = (await execa("sh", ["-c", script], { cwd })).stdout.split("\n");

  const [chartFolder] = /charts\/site-\w+/.exec(JSON.stringify(kube.resource.helm_release)) ?? [];
  expect(files).toContain(`terraform/stacks/kube/${chartFolder}/Chart.yaml`);
  expect(files.filter((file) => !file.includes("/charts/"))).toEqual([
    "terraform/stacks/cluster/cdk.tf.json",
    "terraform/stacks/kube/cdk.tf.json",
  ]);
});
