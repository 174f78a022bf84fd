// The pages on changing a node group and on migrating from one, typed as they are written.
import { asReader } from "../support/reader";

asReader("changing a node group", async (reader) => {
  const page = reader.open("docs/node-groups.md");
  await page.through("kubectl apply");
  reader.edit("examples/change-node-group/eks.yaml", "[t3.medium]", "[m7g.large]");
  expect(await page.inline("npm run plan")).toContain("rolls-nodes");
  await page.through("ekstack deploy");
  const nodes = await reader.terminal.run("kubectl get nodes --label-columns node.kubernetes.io/instance-type");
  expect(nodes).toContain("m7g.large");
  expect(nodes).not.toContain("t3.medium");

  reader.edit("examples/change-node-group/eks.yaml", "nodeGroups:\n", "nodeGroups:\n  next: {labels: {role: web}}\n");
  await reader.terminal.run("cdktf deploy cluster");
  expect(await page.inline("npx ekstack drain web --size 1")).toContain("has 1 node");
  await page.inline("npx ekstack drain web");
  expect(await reader.terminal.run("kubectl get nodes")).toContain("SchedulingDisabled");
  await reader.terminal.run("npx ekstack drain web --undo");
  expect(await reader.terminal.run("kubectl get nodes")).not.toContain("SchedulingDisabled");
});

asReader("migrating to Auto Mode", async (reader) => {
  const page = reader.open("docs/migrate.md");
  // The page begins with the command itself, and then says how to get a cluster to try it on.
  const opening = page.left.splice(0, 2);
  await page.through("kubectl apply");
  await reader.terminal.run("kubectl rollout status deployment/nginx");
  page.left.unshift(opening[0]);
  expect(await page.through("--dry-run")).toMatch(/^moves +Deployment "default\/nginx"/m);

  reader.edit("rehearsal/eks.yaml", "nodeGroups:\n", "nodeGroups:\n  batch: {size: 1}\n  web: {size: 1}\n");
  await reader.terminal.run("cdktf deploy cluster");
  const whole = page.left.shift() as string;
  await page.through("--group batch");
  expect(reader.read("rehearsal/eks.yaml")).toMatch(/nodeGroups:\n {2}workers:/);

  page.left.push(whole, opening[1]);
  await page.through("migrate");
  expect(reader.read("rehearsal/eks.yaml")).not.toContain("workers");
  expect(await page.through("migrate")).toContain("Auto Mode alone");
  expect(await page.inline("npm run plan")).toContain("No changes.");
  expect(await page.inline("npx ekstack doctor")).toContain("no findings");
});
