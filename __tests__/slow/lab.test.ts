// The lab's commands, then one cluster's life through the EKS API. They share a file so as to share a lab.
import { cpSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type AccessScope, type CreateClusterRequest, EKS, type Update } from "@aws-sdk/client-eks";
import execa from "execa";
import { minorVersionOf, NEWEST_VERSION } from "../../src/eks/versions";
import { type AutoModeCluster, createCluster } from "../support/auto-mode-cluster";
import { clientSettings, EKSTACK, type Lab, startLab, until } from "../support/lab";

let lab: Lab;
beforeAll(async () => {
  lab = await startLab();
});
afterAll(() => lab?.stop());

const statusOf = async (which: Lab) => JSON.parse((await which.ekstack(["lab", "status", "--json"])).stdout);

/** A process that has ended but has not been reaped has no command line. */
function isAlive(pid: number): boolean {
  try {
    return readFileSync(`/proc/${pid}/cmdline`).length > 0;
  } catch {
    return false;
  }
}

test("moto does not tell a browser that other sites may read its answers", async () => {
  const response = await fetch(`${lab.env.AWS_ENDPOINT_URL}/`, { headers: { origin: "https://site.example" } });
  expect([response.status, response.headers.get("access-control-allow-origin")]).toEqual([200, null]);
});

describe("commands", () => {
  const exec = (args: string[], options = {}) => lab.ekstack(["lab", "exec", "--", ...args], options);

  test("exec passes on stdin, the config's name and the exit code, and nothing that leads to a real account", async () => {
    const env = { EKSTACK_CONFIG: "prod.yaml", AWS_PROFILE: "prod", AWS_SESSION_TOKEN: "real", TF_WORKSPACE: "prod" };
    const script = 'cat; echo " $EKSTACK_CONFIG $AWS_PROFILE$AWS_SESSION_TOKEN$TF_WORKSPACE"; exit 7';
    expect(await exec(["sh", "-c", script], { env, input: "typed" })).toMatchObject({
      stdout: "typed prod.yaml ",
      exitCode: 7,
    });
    expect((await exec(["sh", "-c", "kill -TERM $$"])).exitCode).toBe(143);
    expect((await exec(["no-such-program"])).exitCode).toBe(127);
  });

  test("env points a shell at the lab's own tools", async () => {
    const script = 'eval "$("$0" "$1" lab env)"; command -v terraform; echo "${AWS_PROFILE-unset} $PATH"';
    const { stdout } = await execa("/bin/sh", ["-c", script, process.execPath, EKSTACK], {
      cwd: lab.dir,
      env: { AWS_PROFILE: "prod", PATH: "/it's $odd" },
    });
    expect(stdout).toContain(`${lab.dir}/.ekstack/lab/bin/terraform\nunset `);
    expect(stdout).toMatch(/:\/it's \$odd$/);
  });

  test("up leaves a running lab as it is", async () => {
    const { pid } = await statusOf(lab);
    expect((await lab.ekstack(["lab", "up"])).exitCode).toBe(0);
    expect(await statusOf(lab)).toMatchObject({ state: "up", pid });
  });

  test("down in a copy of the directory spares the original's lab", async () => {
    const cwd = join(lab.dir, "copy");
    cpSync(join(lab.dir, ".ekstack"), join(cwd, ".ekstack"), { recursive: true });
    expect((await lab.ekstack(["lab", "down"], { cwd })).exitCode).toBe(0);
    expect((await statusOf(lab)).state).toBe("up");
  });

  test("a second lab runs beside the first, starts afresh after a kill, and ends with its folder", async () => {
    const second = await startLab();
    try {
      expect(second.env.AWS_ENDPOINT_URL).not.toBe(lab.env.AWS_ENDPOINT_URL);
      const killed = await statusOf(second);
      process.kill(killed.pid, "SIGKILL");
      await until("the lab to be stale", async () => (await statusOf(second)).state === "stale");
      expect((await second.ekstack(["lab", "exec", "--", "true"])).stderr).toContain("ekstack lab up");

      await second.ekstack(["lab", "up"]);
      expect(killed.processes.filter(isAlive)).toEqual([]);
      const { state, processes } = await statusOf(second);
      expect(state).toBe("up");

      rmSync(join(second.dir, ".ekstack"), { recursive: true });
      await until("the lab's processes to end", () => !processes.some(isAlive));
      expect((await statusOf(lab)).state).toBe("up");
    } finally {
      await second.stop();
    }
  });
});

describe("a cluster", () => {
  const name = "sim";
  const region = "ap-northeast-1";
  const arnOf = (role: string) => `arn:aws:iam::123456789012:role/${role}`;
  const eksIn = (where: string) => new EKS(clientSettings(lab, where, lab.env.AWS_ENDPOINT_URL_EKS));
  let eks: EKS;
  let cluster: AutoModeCluster;
  let request: CreateClusterRequest;

  async function finish(started: Promise<{ update?: Update }>) {
    const updateId = (await started).update?.id;
    const ended = await until("the update to end", async () => {
      const { update } = await eks.describeUpdate({ name, updateId });
      return update?.status !== "InProgress" && update;
    });
    expect(ended).toMatchObject({ status: "Successful", errors: [] });
  }

  /** kubectl with one token of the role throughout. */
  async function kubectlAs(role: string) {
    const env = await lab.credentialsOf(role);
    const { stdout } = await lab.run("aws", ["eks", "get-token", "--cluster-name", name], { env });
    const { token } = JSON.parse(stdout).status;
    return (command: string) => lab.run("kubectl", ["--token", token, ...command.split(" ")]);
  }

  beforeAll(async () => {
    cluster = await createCluster(lab);
    eks = eksIn(region);
    request = { name, roleArn: arnOf("cluster"), resourcesVpcConfig: { subnetIds: cluster.subnetIds } };
  });

  test("answers its creator's kubectl at once", async () => {
    expect((await lab.run("kubectl", ["get", "namespaces"])).all).toContain("kube-system");
  });

  test("is refused with the errors of EKS, and is seen only in its region", async () => {
    await expect(eks.createCluster(request)).rejects.toMatchObject({ name: "ResourceInUseException" });
    await expect(
      eks.createCluster({ ...request, name: "other", roleArn: arnOf("custom-nodes") }),
    ).rejects.toMatchObject({
      name: "InvalidParameterException",
      message: expect.stringContaining("trusted entity is not correct"),
    });
    const elsewhere = eksIn("eu-west-1");
    await expect(elsewhere.describeCluster({ name })).rejects.toMatchObject({ name: "ResourceNotFoundException" });
  });

  test("takes one update at a time", async () => {
    const version = `1.${minorVersionOf(NEWEST_VERSION) + 1}`;
    const both = [eks.updateClusterVersion({ name, version }), eks.updateClusterVersion({ name, version })];
    await expect(Promise.all(both)).rejects.toThrow(/currently has update .* in progress/);
    await finish(Promise.any(both));
    expect((await eks.describeCluster({ name })).cluster?.version).toBe(version);
  });

  test("gets an entry for the built-in pools' role with the first pool, and keeps it", async () => {
    const entry = () => eks.describeAccessEntry({ clusterName: name, principalArn: arnOf("built-in-nodes") });
    await cluster.setAutoMode(true);
    await expect(entry()).rejects.toMatchObject({ name: "ResourceNotFoundException" });
    await cluster.setAutoMode(true, ["system"]);
    await cluster.setAutoMode(false);
    expect((await entry()).accessEntry?.type).toBe("EC2");

    const first = await eks.listAccessEntries({ clusterName: name, maxResults: 2 });
    const second = await eks.listAccessEntries({ clusterName: name, nextToken: first.nextToken });
    expect(first.accessEntries).toHaveLength(2);
    expect(second.accessEntries).toEqual([arnOf("built-in-nodes")]);
  });

  test("lets access entries decide who may do what", async () => {
    const kubectl = await kubectlAs("shop");
    const entry = { clusterName: name, principalArn: arnOf("shop") };
    const policyArn = (policy: string) => `arn:aws:eks::aws:cluster-access-policy/AmazonEKS${policy}Policy`;
    const associate = (policy: string, accessScope: AccessScope) =>
      eks.associateAccessPolicy({ ...entry, policyArn: policyArn(policy), accessScope }).then(() => lab.propagate());
    const answers = async (...questions: string[]) =>
      (await Promise.all(questions.map((question) => kubectl(`auth can-i ${question}`)))).map(({ stdout }) => stdout);

    expect((await kubectl("get --raw /api")).all).toContain("You must be logged in");
    await eks.createAccessEntry({ ...entry, username: "shop:{{SessionName}}", kubernetesGroups: ["auditors"] });
    await lab.propagate();
    expect((await kubectl("get pods")).all).toContain('User "shop:test" cannot list resource "pods"');

    await associate("View", { type: "cluster" });
    await associate("Edit", { type: "namespace", namespaces: ["dev-*"] });
    await associate("Admin", { type: "namespace", namespaces: ["shop"] });
    expect(await answers("list pods -A", "create pods -n dev-a", "create roles -n shop")).toEqual([
      "yes",
      "yes",
      "yes",
    ]);
    expect(await answers("get secrets", "create pods -n prod", "create roles -n dev-a")).toEqual(["no", "no", "no"]);

    await associate("AdminView", { type: "cluster" });
    expect(await answers("get secrets", "list nodes", "delete nodes")).toEqual(["yes", "yes", "no"]);
    await eks.disassociateAccessPolicy({ ...entry, policyArn: policyArn("AdminView") });
    expect(await answers("list nodes")).toEqual(["no"]);

    await cluster.kubectl("create clusterrolebinding auditors --clusterrole=system:node --group=auditors".split(" "));
    await until("the group's role to count", async () => !(await kubectl("get nodes")).failed);
    await eks.deleteAccessEntry(entry);
    expect((await kubectl("get --raw /api/v1/nodes")).all).toMatch(/entry has been deleted|must be logged in/);
  });

  test("refuses a token after 15 minutes", async () => {
    const kubectl = await kubectlAs("late");
    await eks.createAccessEntry({ clusterName: name, principalArn: arnOf("late") });
    await lab.moveClock(16 * 60);
    expect((await kubectl("get --raw /api")).all).toContain("You must be logged in");
    const withNewToken = await kubectlAs("late");
    expect((await withNewToken("get --raw /api")).exitCode).toBe(0);
  });

  test("is merged into the first file of KUBECONFIG by `ekstack kubeconfig`", async () => {
    const file = join(lab.dir, "mine.yaml");
    const env = { KUBECONFIG: `${file}:${join(lab.dir, "other.yaml")}` };
    const configFor = (clusterName: string) =>
      writeFileSync(join(lab.dir, "eks.yaml"), `name: ${clusterName}\nregion: ${region}\nversion: "1.36"\n`);
    writeFileSync(file, "apiVersion: v1\nkind: Config\ncontexts: [{name: home, context: {cluster: home}}]\n");

    configFor("absent");
    expect(await lab.ekstack(["kubeconfig"], { env })).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('no cluster "absent"'),
    });
    configFor(name);
    expect(await lab.ekstack(["kubeconfig"], { env })).toMatchObject({ exitCode: 0, stderr: "" });
    expect((await lab.run("kubectl", ["get", "namespaces"], { env })).all).toContain("kube-system");
    expect((await lab.run("kubectl", ["config", "get-contexts"], { env })).stdout).toContain("home");
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });

  test("is deleted, with its servers and its security group, only once it is not protected", async () => {
    const groups = async () =>
      (await cluster.ec2.describeSecurityGroups({ Filters: [{ Name: "tag:aws:eks:cluster-name", Values: [name] }] }))
        .SecurityGroups;
    await finish(eks.updateClusterConfig({ name, deletionProtection: true }));
    await expect(eks.deleteCluster({ name })).rejects.toMatchObject({ name: "InvalidRequestException" });
    expect(await groups()).toMatchObject([{ GroupName: expect.stringMatching(/^eks-cluster-sg-sim-\d+$/) }]);

    await finish(eks.updateClusterConfig({ name, deletionProtection: false }));
    await cluster.delete();
    expect(await groups()).toEqual([]);
    expect((await statusOf(lab)).processes).toHaveLength(2);
  });

  test("leaves no process after down, even when the daemon was killed", async () => {
    await eks.createCluster(request);
    await until("a new cluster", async () => (await eks.describeCluster({ name })).cluster?.status === "ACTIVE");
    const { pid, processes } = await statusOf(lab);
    expect(processes.filter(isAlive)).toHaveLength(6);
    process.kill(pid, "SIGKILL");
    expect((await lab.ekstack(["lab", "down"])).exitCode).toBe(0);
    expect(processes.filter(isAlive)).toEqual([]);
    expect(await statusOf(lab)).toMatchObject({ state: "down" });
  });
});
