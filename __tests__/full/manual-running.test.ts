// The pages about a running cluster and about files, typed as they are written.
import { config, nodePool, pod, podOn } from "../support/builders";
import { karpenterClass, karpenterPool } from "../support/karpenter";
import { labPrograms } from "../support/charts";
import { asReader } from "../support/reader";

asReader("offline", async (reader) => {
  reader.write({
    "prod.yaml": config(),
    "deploy/pods.yaml": pod("small"),
    "chart/Chart.yaml": { apiVersion: "v2", name: "shop", version: "1.0.0" },
    "chart/templates/pod.yaml": pod("{{ .Chart.Name }}"),
  });
  await reader.terminal.run(`PATH="${await labPrograms()}:$PATH"`);
  const fit = reader.open("docs/check.md#find-out-where-a-pod-will-run");
  expect(await fit.through("deploy/")).toContain('fits  Pod "small"');
  expect(await fit.through("helm template")).toContain('fits  Pod "shop"');

  const check = reader.open("docs/check.md#check-the-config-and-manifests");
  expect(await check.through("cat manifests")).toContain("Checked");
  expect(await reader.open("docs/security.md#list-roles-security-groups-and-routes").through("explain")).toContain(
    "Roles (3)",
  );
  // These two need files from outside the project, and an idle machine.
  reader.open("docs/contributing/testing.md").skip("test:corpus");
  for (const page = reader.open("docs/contributing/benchmarks.md"); page.left.length > 0;) page.skip("npm run bench");

  const eksctl = reader.open("docs/import.md#convert-an-eksctl-file");
  reader.write({ "cluster.yaml": reader.read("examples/existing-vpc/eksctl.yaml") });
  await eksctl.through("import eksctl");
  expect(reader.read("envs/prod/eks.yaml")).toContain("nodeGroups:");
  expect(await eksctl.through("export eksctl")).toContain("eksctl applies no manifests");
  expect(reader.read("cluster.yaml")).toContain("name: demo");
});

asReader("a running cluster", async (reader) => {
  reader.edit("eks.yaml", '"1.36"', '"1.35"');
  const lab = reader.open("docs/lab.md");
  await lab.through("lab up");
  await lab.through("kubectl get nodepools");

  const groups = reader.open("docs/contributing/lab-node-groups.md");
  // No instance has failed to join.
  await groups.through("grep", { exitCode: 1 });
  await groups.through("_lab/insights");
  reader.edit("eks.yaml", '"1.35"', '"1.36"');
  await reader.open("docs/plan.md#post-a-plan-in-a-pull-request").through("--markdown", { exitCode: 1 });
  expect(reader.read("plan.md")).toContain("**rolls-nodes**");
  const ci = reader.open("docs/plan.md#run-the-checks-in-ci");
  await ci.through("--markdown", { exitCode: 1 });
  expect(await ci.through("--drift")).toContain("Nothing was changed outside");
  const upgrades = reader.open("docs/deploy.md#upgrade-kubernetes");
  expect(await upgrades.through("npm run plan", { exitCode: 1 })).toContain("Deprecated APIs");
  reader.write({ "eks.yaml": `${reader.read("eks.yaml")}waivers: [{rule: upgrade-insight, reason: planted}]\n` });
  expect(await upgrades.through("deploy")).toContain('Deployed "demo"');

  expect(await reader.open("docs/deploy.md#deploy-a-change").through("deploy")).toContain("No changes.");

  const state = reader.open("docs/state.md");
  await state.inline("npx ekstack lab exec -- aws s3 mb s3://acme-terraform-state");
  reader.write({ "eks.yaml": reader.read("eks.yaml") + state.yaml("{backend: s3") });
  expect(await state.through("recover")).toContain("moved the state of kube");
  expect(await reader.terminal.run("npx ekstack plan")).toContain("No changes.");

  reader.write({ "broken.yaml": [nodePool("broken", "default"), podOn("broken", "test-pod")] });
  await reader.terminal.run("kubectl apply -f broken.yaml");
  expect(
    await reader.open("docs/troubleshooting.md#diagnose-a-running-cluster").through("doctor", { exitCode: 1 }),
  ).toContain("nodeclass-missing");

  const karpenter = reader.open("docs/auto-mode.md#convert-karpenter-nodepools");
  reader.write({ "karpenter/all.yaml": [karpenterPool(), karpenterClass()], "karpenter.crd.yaml": EC2_NODE_CLASS });
  await karpenter.through("karpenter/");
  expect(await reader.terminal.run("ls manifests")).toContain("default-auto");
  await reader.terminal.run("rm -r manifests && kubectl delete nodepools --all && kubectl apply -f karpenter.crd.yaml");
  await reader.waitFor("kubectl apply -f karpenter/", "ec2nodeclass");
  await karpenter.through("kubectl get");
  expect(await reader.terminal.run("ls manifests")).toContain("default-auto");

  const down = lab.left.shift() as string;
  await lab.through("_lab/clock");
  expect(await reader.terminal.run(down)).toContain("The lab is down.");
});

const EC2_NODE_CLASS = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ec2nodeclasses.karpenter.k8s.aws}
spec:
  group: karpenter.k8s.aws
  scope: Cluster
  names: {kind: EC2NodeClass, plural: ec2nodeclasses}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`;
