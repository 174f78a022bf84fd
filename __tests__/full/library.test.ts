// The manual's apps with tokens and with several clusters, through the commands.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { config, object } from "../support/builders";
import { Checkout, ok, unwrapped } from "../support/checkout";
import { startLab } from "../support/lab";
import { asMain, programsIn } from "../support/library-apps";

let checkout: Checkout;
async function open(marker: string) {
  checkout = new Checkout(await startLab());
  asMain(checkout, programsIn("docs/library.md").find((code) => code.includes(marker)) ?? "");
}
afterEach(() => checkout?.lab.stop());

test("a manifest gets the id of a file system that the same deploy makes", async () => {
  await open("new EfsFileSystem(");
  const site = (id: string) => [object("v1", "ConfigMap", "site", { data: { id } })];
  checkout.write({ "eks.yaml": config(), "manifests/site.yaml": site("${efs_idd}") });
  expect(await checkout.ekstack(["plan"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("placeholder-unknown"),
  });

  checkout.write({ "manifests/site.yaml": site("${efs_id}") });
  ok(await checkout.ekstack(["deploy", "--yes"]));
  const [{ FileSystemId }] = (await checkout.aws("efs", "describe-file-systems")).FileSystems;
  expect((await checkout.get("configmap/site")).data.id).toBe(FileSystemId);
  ok(await checkout.kubectl(["get", "serviceaccount/api"]));
});

test("two clusters on the VPC of a third stack are planned and deployed in turn, or one alone", async () => {
  await open("blue");
  await checkout.deploy("network");
  const stacksIn = async (...flags: string[]) => {
    const { changes } = JSON.parse(ok(await checkout.ekstack(["plan", "--json", ...flags])).stdout);
    return [...new Set(changes.map(({ stack }: { stack: string }) => stack))];
  };
  expect(await stacksIn()).toEqual(["blue-cluster", "green-cluster"]);
  expect((await checkout.ekstack(["explain"])).stderr).toContain(
    "several clusters: blue (stack blue-cluster) and green",
  );

  ok(await checkout.ekstack(["deploy", "--yes", "--cluster", "green"]));
  expect(await stacksIn()).toEqual(["blue-cluster"]);
  ok(await checkout.ekstack(["deploy", "--yes"]));
  expect(await stacksIn()).toEqual([]);
  expect(
    JSON.parse(ok(await checkout.run("aws", ["eks", "list-clusters", "--region", "eu-west-1"])).stdout).clusters,
  ).toHaveLength(2);
});

test("plan and explain leave the state of an interrupted first deploy as it is, and a deploy says to recover", async () => {
  checkout = new Checkout(await startLab(), ".");
  await checkout.deploy("cluster");
  // What an interrupt leaves while Terraform waits for EKS.
  ok(await checkout.terraform("cluster", ["taint", "aws_eks_cluster.this"]));
  const file = join(String(checkout.lab.env.EKSTACK_STATE_DIR), "demo-ap-northeast-1/cluster.tfstate");
  checkout.write({
    [file.replace(checkout.lab.dir, "")]: JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), outputs: {} }),
  });
  const state = readFileSync(file, "utf8");

  expect((await checkout.ekstack(["plan"])).stderr).toContain("ekstack recover");
  ok(await checkout.ekstack(["explain"]));
  expect(readFileSync(file, "utf8")).toBe(state);
  const deploy = await checkout.cdktf(["deploy", "cluster", "kube", "--auto-approve"]);
  expect(unwrapped(deploy)).toContain("ekstack recover");
});
