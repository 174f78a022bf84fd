import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { folderWith, ROOT } from "../support/files";

// In place of Terraform: it sends its parent what Ctrl-C would, and finishes its work once that has arrived.
const TERRAFORM = `#!/bin/sh
kill -INT $PPID
while kill -0 $PPID && [ ! -e ../heard ]; do sleep 0.05; done
echo "$PWD" >> ../saved
`;

// A listener of the test's own would keep the process alive, so it watches `emit`.
const DESTROY = `
const { emit } = process;
process.emit = (event, ...args) => {
  if (event === "SIGINT") require("node:fs").writeFileSync(process.argv[1] + "/heard", "");
  return emit.call(process, event, ...args);
};
const { destroy } = require("./src/live/destroy/destroy");
const { Terraform } = require("./src/terraform/terraform");
const stack = (name) => new Terraform({ name, folder: process.argv[1] + "/" + name });
const terraform = { cluster: stack("cluster"), kube: stack("kube") };
const survey = { config: { existingCluster: true }, cluster: {}, states: { kube: {} }, terraform };
destroy(survey, () => {}).catch((error) => console.log(error.message));
`;

test("after Ctrl-C, destroy waits for Terraform to end, and does not go on to the next stack", async () => {
  const dir = folderWith({ terraform: TERRAFORM, "cluster/cdk.tf.json": "{}", "kube/cdk.tf.json": "{}" });
  chmodSync(join(dir, "terraform"), 0o700);
  const options = { cwd: ROOT, env: { TERRAFORM_BINARY_NAME: join(dir, "terraform") }, reject: false };
  const { signal, stdout } = await execa(process.execPath, ["-r", "./bin/typescript.js", "-e", DESTROY, dir], options);
  expect([signal, stdout]).toEqual([undefined, "Interrupted."]);
  expect(readFileSync(join(dir, "saved"), "utf8")).toBe(`${join(dir, "kube")}\n`);
});
