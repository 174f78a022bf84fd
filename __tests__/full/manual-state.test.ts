// The pages on Terraform Cloud, on adopting a cluster and on plain Terraform, typed as they are written.
import { asReader } from "../support/reader";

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
