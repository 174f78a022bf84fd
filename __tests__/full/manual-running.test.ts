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

asReader("Terraform Cloud", async (reader) => {
  await reader.enterLab();
  const page = reader.open("docs/terraform-cloud.md");
  const starter = reader.read("eks.yaml");
  // The lab's own caller stands in for the person in `access`.
  const state = page.yaml("planRole").replaceAll("111122223333", "123456789012").replace("role/platform", "user/dev");
  reader.write({ "eks.yaml": starter + state });
  // It signs in at app.terraform.io, through a browser.
  page.skip("terraform login");
  expect((await page.through("cdktf deploy")).match(/Apply complete!/g)).toHaveLength(2);

  await reader.terminal.run("git init -q");
  await page.through("git add");
  expect(await reader.terminal.run("git ls-files")).toMatch(
    /stacks\/cluster\/cdk.tf.json\n.*stacks\/kube\/cdk.tf.json/,
  );
  await reader.terminal.run("CDKTF_OUTPUT=terraform npx cdktf synth");
  await page.inline("git diff --exit-code terraform/stacks");
});

asReader("adopting a cluster", async (reader) => {
  await reader.enterLab();
  const trust = { Effect: "Allow", Principal: { Service: "eks.amazonaws.com" }, Action: "sts:AssumeRole" };
  reader.write({ "trust.json": JSON.stringify({ Version: "2012-10-17", Statement: [trust] }) });
  await reader.terminal.run(`(set -e; export AWS_REGION=eu-west-1
    role=$(aws iam create-role --role-name shop --assume-role-policy-document file://trust.json --query Role.Arn --output text)
    aws iam attach-role-policy --role-name shop --policy-arn arn:aws:iam::aws:policy/AmazonEKSClusterPolicy
    subnets=$(aws ec2 describe-subnets --query 'join(\`,\`, Subnets[].SubnetId)' --output text)
    aws eks create-cluster --name shop --role-arn "$role" --resources-vpc-config subnetIds="$subnets" --access-config authenticationMode=API)`);
  await reader.waitFor("aws eks describe-cluster --name shop --region eu-west-1", "ACTIVE");
  await reader.terminal.run("rm -r eks.yaml manifests");
  expect(await reader.open("docs/import.md#adopt-a-running-cluster").through("cdktf deploy")).toMatch(/\d+ imported/);
  expect(await reader.terminal.run("ekstack plan")).toContain("No changes.");
});

asReader("Terraform without the cdktf CLI, and a lock that was left", async (reader) => {
  const { terminal } = reader;
  await reader.enterLab();
  await terminal.run("aws s3 mb s3://state");
  reader.write({ "eks.yaml": `${reader.read("eks.yaml")}state: {backend: s3, bucket: state}\n` });
  const page = reader.open("docs/contributing/architecture.md");
  await page.inline("CDKTF_OUTDIR=cdktf.out node -r ./bin/typescript.js main.ts");
  for (const stack of ["cluster", "kube"]) {
    await terminal.run(`cd "${reader.dir}/cdktf.out/stacks/${stack}"`);
    await page.inline("terraform init");
    expect(await terminal.run("terraform apply")).toContain("Apply complete!");
  }

  // Killed while it waits for an answer, which never comes.
  const replace = "terraform apply -replace=kubectl_manifest.storageclass_gp3";
  await terminal.run(`mkfifo keys; ${replace} <> keys > asked 2>&1 & waiting=$!`);
  await reader.waitFor("cat asked", "Do you want to perform");
  await terminal.run("kill -9 $waiting");
  expect(await terminal.run("terraform plan", { exitCode: 1 })).toContain("Error acquiring the state lock");
  expect(await terminal.run(`cd "${reader.dir}" && ekstack recover`)).toContain("released the lock of kube");
  expect(await terminal.run("cdktf deploy kube --ignore-missing-stack-dependencies")).toContain("No changes.");
  const role = await terminal.run("aws iam get-role --role-name demo-ap-northeast-1-nodes --query Role.Arn");
  expect(role).toMatch(/role\/.*demo-ap-northeast-1-nodes/);
});
