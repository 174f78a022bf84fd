import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { folderWith, ROOT } from "../support/files";
import { until } from "../support/lab";

// In place of Terraform: it notes each interrupt, and saves its state only when the test lets it.
const TERRAFORM = `#!/bin/sh
trap 'echo interrupt >> ../heard' INT
echo 'aws_vpc.this: Creating...'
touch ../started
while [ ! -e ../go ]; do sleep 0.05; done
echo 'Saving'
echo "$PWD" >> ../saved
`;

const DESTROY = `
const { step } = require("./src/cli/progress");
const { destroy } = require("./src/commands/destroy/destroy");
const { Terraform } = require("./src/clients/terraform/terraform");
const stack = (name) => new Terraform({ name, id: name, folder: process.argv[1] + "/stacks/" + name });
const terraform = { cluster: stack("cluster"), kube: stack("kube") };
const snapshot = { config: { existingCluster: true }, cluster: {}, states: { kube: {} }, terraform };
destroy(snapshot, { step }).catch((error) => console.log(error.text));
`;

async function start() {
  const dir = folderWith({ terraform: TERRAFORM, "stacks/cluster/cdk.tf.json": "{}", "stacks/kube/cdk.tf.json": "{}" });
  chmodSync(join(dir, "terraform"), 0o700);
  const options = { cwd: ROOT, env: { TERRAFORM_BINARY_NAME: join(dir, "terraform") }, reject: false, detached: true };
  const command = execa(process.execPath, ["-r", "./bin/typescript.js", "-e", DESTROY, dir], options);
  const file = (name: string) => join(dir, "stacks", name);
  await until("Terraform to start", () => existsSync(file("started")));
  return { command, file };
}

test("however often Ctrl-C is pressed, Terraform hears it once and is waited for, and no other stack follows", async () => {
  const { command, file } = await start();
  let said = "";
  command.stderr?.on("data", (chunk) => (said += chunk));
  for (const answer of ["Stopping", "still saving"]) {
    process.kill(-Number(command.pid), "SIGINT");
    await until(answer, () => said.includes(answer) && existsSync(file("heard")));
  }
  writeFileSync(file("go"), "");
  expect(await command).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/^Interrupted.*ekstack recover/s),
  });
  expect(readFileSync(file("heard"), "utf8")).toBe("interrupt\n");
  expect(readFileSync(file("saved"), "utf8")).toBe(`${file("kube")}\n`);
});

test("Terraform can finish although the command is killed", async () => {
  const { command, file } = await start();
  process.kill(-Number(command.pid), "SIGKILL");
  await command;
  writeFileSync(file("go"), "");
  expect(await until("the state to be saved", () => existsSync(file("saved")))).toBe(true);
});
