import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { parse } from "yaml";
import { config } from "../support/builders";
import { clusterConfig, exported } from "../support/eksctl";
import { type Files, folderWith } from "../support/files";
import { EKSTACK } from "../support/lab";

function folder(files: Files) {
  const cwd = folderWith(files);
  return {
    run: (...args: string[]) => execa(process.execPath, [EKSTACK, ...args], { cwd, reject: false, input: "" }),
    read: (path: string) => (existsSync(join(cwd, path)) ? readFileSync(join(cwd, path), "utf8") : undefined),
  };
}
const IMPORT = ["import", "eksctl", "in.yaml", "--kubernetes-version", "1.36"];

test("import replaces a file only with --yes, and never its own input", async () => {
  const { run, read } = folder({ "in.yaml": clusterConfig(), "eks.yaml": "mine", "old/eks.yaml": clusterConfig() });
  expect(await run(...IMPORT)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("eks.yaml exists") });
  expect(read("eks.yaml")).toBe("mine");
  expect(await run(...IMPORT, "--yes")).toMatchObject({ exitCode: 0 });
  expect(read("eks.yaml")).toContain("name: demo");
  const onto = await run(...IMPORT.with(2, "old/eks.yaml"), "--out", "old", "--yes");
  expect(onto).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("is being converted") });
});

test("without a version nothing is written; with a loss the config is, and the exit code is 1", async () => {
  const { run, read } = folder({
    "in.yaml": clusterConfig({ metadata: {}, outpost: { controlPlaneInstanceType: "m5.large" } }),
  });
  const asked = await run("import", "eksctl", "in.yaml", "--name", "a");
  expect([asked.exitCode, read("eks.yaml")]).toEqual([2, undefined]);
  expect(asked.stderr).toMatch(/pass --region with .* --kubernetes-version with/);

  const result = await run(...IMPORT, "--name", "a", "--region", "eu-west-1", "--out", "new/a", "--json");
  expect(result.exitCode).toBe(1);
  const lost = {
    path: "outpost.controlPlaneInstanceType",
    status: "unsupported",
    note: expect.stringContaining("Outpost"),
  };
  expect(JSON.parse(result.stdout).fields).toContainEqual(lost);
  expect(read("new/a/eks.yaml")).toMatch(/^#\s+outpost: /m);
});

test("export prints only the file, with the ids of the state unless --offline", async () => {
  const state = {
    outputs: { vpc_id: { value: "vpc-1" }, private_subnet_ids: { value: ["subnet-1", "subnet-2"] } },
    resources: [
      { type: "aws_subnet", instances: [{ attributes: { id: "subnet-1", availability_zone: "eu-west-1a" } }] },
    ],
  };
  const { run } = folder({
    "eks.yaml": config({ name: "demo", region: "eu-west-1" }),
    ".ekstack/state/demo-eu-west-1/cluster.tfstate": JSON.stringify(state),
  });
  const [deployed, offline] = await Promise.all([run("export", "eksctl"), run("export", "eksctl", "--offline")]);
  expect(parse(deployed.stdout).vpc).toMatchObject({
    id: "vpc-1",
    subnets: { private: { "eu-west-1a": { id: "subnet-1" }, "private-2": { id: "subnet-2" } } },
  });
  expect(parse(offline.stdout).vpc).toMatchObject({ cidr: "10.0.0.0/16", nat: { gateway: "Single" } });
  expect(offline.stderr).toContain("eksctl creates no KMS key");
});

test("an export for IPv6 has no NAT setting, which eksctl would refuse", () => {
  const { clusterConfig: file, unsupported } = exported(config({ ipFamily: "ipv6", network: { nat: "perZone" } }));
  expect([Object.keys(file.vpc as object), unsupported]).toEqual([["cidr", "clusterEndpoints"], ["network.nat"]]);
});

test("export reports what eksctl cannot say", () => {
  const nodeGroups = {
    web: { subnets: "public", ssh: { keyName: "k", cidrs: ["10.0.0.0/8"] }, userData: "#!/usr/bin/python3" },
  };
  const settings = { protect: true, network: { zones: 4 }, iam: { path: "/eks/" }, nodeGroups };
  const { unsupported, noteOf } = exported(config(settings));
  expect(unsupported).toEqual([
    "protect",
    "network.zones",
    "iam.path",
    "nodeGroups.web.ssh.cidrs",
    "nodeGroups.web.userData",
  ]);
  expect(noteOf("nodeGroups.web.ssh.cidrs")).toContain("opens group web to the internet");
});
