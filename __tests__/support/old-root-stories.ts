// A cluster leaves the Terraform root that created it, in the steps of the manual's page "From terraform-aws-eks".
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sum } from "es-toolkit/math/sum";
import { parse, parseDocument } from "yaml";
import { countsInAccount } from "./account";
import { type BudgetWatch, watchBudget } from "./budget-watch";
import { nodeClass, nodePool } from "./builders";
import { chartFiles, packaged, serveRepository } from "./charts";
import { Checkout, ok, unwrapped } from "./checkout";
import { writeFiles } from "./files";
import { startLab, until } from "./lab";
import { Page } from "./manual";
import { budget, configText, deployment, expectMigrated, nodesOf } from "./migration";
import { type ModuleVersion, type OldRoot, oldRoot, WITH_MANAGED_GROUP } from "./old-root";
import { planOf } from "./plans";
import { Terminal } from "./terminal";

const NGINX = [
  deployment("nginx", {}, { resources: { requests: { cpu: "500m" } } }, 2),
  budget("nginx", { minAvailable: 1 }),
];

class HandOver {
  checkout!: Checkout;
  root!: OldRoot;
  watch!: BudgetWatch;
  private terminal!: Terminal;
  private page!: Page;
  private countsBefore!: Awaited<ReturnType<typeof countsInAccount>>;

  async start(version: ModuleVersion, moduleArguments: object) {
    this.checkout = new Checkout(await startLab());
    this.countsBefore = await countsInAccount(this.checkout);
    this.root = await oldRoot(this.checkout.lab, version, moduleArguments);
    this.root.add("database.tf");
    const env = { ...this.checkout.lab.env, TF_CLI_ARGS_init: this.root.mirrorFlags.join(" ") };
    this.terminal = await Terminal.open(this.checkout.lab.dir, { ...env, npm_config_offline: "true" });
    this.page = new Page(this.terminal, "docs/from-terraform-aws-eks.md");
  }

  async stop() {
    this.watch?.stop();
    await this.terminal?.close();
    await this.checkout?.lab.stop();
  }

  async applyOldRoot() {
    await this.root.init();
    ok(await this.root.terraform("apply", "-auto-approve"));
    ok(await this.checkout.run("aws", ["eks", "update-kubeconfig", "--name", "shop", "--region", "ap-northeast-1"]));
  }

  async runNginx() {
    await this.checkout.apply(...NGINX);
    this.watch = await watchBudget(this.checkout, "nginx", 2);
  }

  /** Imports the cluster, and returns what it printed. */
  async import() {
    const report = await this.page.through("import cluster");
    const addresses = ok(await this.checkout.run("terraform", ["state", "list"], { cwd: this.root.dir })).stdout;
    const counts = /by fate: (\d+) adopted, (\d+) stays, (\d+) forgotten\./.exec(report).slice(1);
    expect(sum(counts.map(Number))).toBe(addresses.split("\n").length);
    return report;
  }

  /** Deletes the code that has left the old root, replaces the references as reported, and applies the root. */
  async release(report: string, ...leavingFiles: string[]) {
    const inRoot = (file: string) => join(this.root.dir, file);
    await this.page.through("mv removed.tf");
    for (const file of ["eks.tf.json", ...leavingFiles]) rmSync(inRoot(file));
    const replacementIn = (place: string) => new RegExp(`${place}.*: replace .* with (.*)`).exec(report)[1];
    const code = readFileSync(inRoot("database.tf"), "utf8")
      .replace("module.eks.node_security_group_id", replacementIn("ingress_rule.database"))
      .replace("module.eks.cluster_endpoint", replacementIn("output.endpoint"));
    writeFileSync(inRoot("database.tf"), code);
    expect(await this.page.through("=old apply")).toContain("Resources: 0 added, 0 changed, 0 destroyed");
  }

  edit(path: string[], value: unknown) {
    const config = parseDocument(configText(this.checkout));
    if (value === undefined) config.deleteIn(path);
    else config.setIn(path, value);
    this.checkout.write({ "eks.yaml": String(config) });
  }

  async adopt() {
    const nodesBefore = await nodesOf(this.checkout);
    const { changes } = await planOf(this.checkout);
    expect(changes.filter(({ effect }: { effect: string }) => effect !== "harmless")).toEqual([]);
    await this.page.through("ekstack deploy");
    expect(await nodesOf(this.checkout)).toEqual(nodesBefore);
    expect([await this.checkout.plan("cluster"), await this.checkout.plan("kube")]).toEqual([[], []]);
    expect(await this.watch.fewest()).toBe(2);
  }

  async upgrade() {
    this.edit(["version"], "1.36");
    for (const addon of Object.keys(parse(configText(this.checkout)).addons ?? {}))
      this.edit(["addons", addon, "version"], undefined);
    await this.checkout.deploy("cluster", "kube");
    await until("every node to run 1.36", async () => {
      const { items } = await this.checkout.get("nodes");
      return items.every(({ status }) => status.nodeInfo.kubeletVersion.startsWith("v1.36."));
    });
    await this.expectUndisturbed();
  }

  async expectUndisturbed() {
    expect(await this.watch.fewest()).toBeGreaterThanOrEqual(1);
    expect((await this.checkout.get("events", "--field-selector=reason=NetworkUnreachable")).items).toEqual([]);
  }

  async destroy() {
    const { checkout, root } = this;
    this.watch.stop();
    rmSync(join(root.dir, "database.tf"));
    rmSync(join(root.dir, "removed.tf"));
    ok(
      await root.terraform(
        "apply",
        "-auto-approve",
        "-destroy",
        "-target=aws_vpc_security_group_ingress_rule.database",
      ),
    );
    this.edit(["protect"], false);
    await checkout.deploy("cluster", "kube");
    ok(await checkout.ekstack(["destroy", "--yes"]));
    ok(await root.terraform("destroy", "-auto-approve"));

    // KMS deletes a key only after a waiting period.
    const { Keys } = await checkout.aws("kms", "list-keys");
    for (const { KeyId } of Keys) {
      expect((await checkout.aws("kms", "describe-key", "--key-id", KeyId)).KeyMetadata.KeyState).toBe(
        "PendingDeletion",
      );
    }
    expect(await countsInAccount(checkout)).toEqual({ ...this.countsBefore, keys: Keys.length });
    expect([
      await checkout.aws("iam", "list-policies", "--scope", "Local", "--query", "Policies"),
      await checkout.aws("iam", "list-open-id-connect-providers", "--query", "OpenIDConnectProviderList"),
      await checkout.aws("kms", "list-aliases", "--query", "Aliases[?!starts_with(AliasName, 'alias/aws/')]"),
      await checkout.aws("logs", "describe-log-groups", "--query", "logGroups"),
    ]).toEqual([[], [], [], []]);
  }
}

export function managedGroupStory(version: ModuleVersion) {
  const story = new HandOver();
  let repository: Awaited<ReturnType<typeof serveRepository>>;
  beforeAll(async () => {
    await story.start(version, WITH_MANAGED_GROUP);
    repository = await serveRepository(await packaged(chartFiles("", "web", "1.0.0")));
    story.root.add("workloads.tf");
    writeFiles(story.root.dir, { "terraform.tfvars": `repository = "${repository.url}"` });
    await story.applyOldRoot();
    await story.runNginx();
  });
  afterAll(() => {
    repository?.stop();
    return story.stop();
  });

  test("the import gives every address a fate, and the old root releases the cluster", async () => {
    const report = await story.import();
    expect(configText(story.checkout)).not.toContain("correct-horse");
    expect(parse(configText(story.checkout))).toMatchObject({
      nodeGroups: { default: { disk: { sizeGiB: 200 }, metadataHopLimit: 2 } },
      serviceAccounts: { "default/web": { roleName: "web" } },
      charts: { web: { version: "1.0.0", values: { image: "web:2" } } },
    });
    await story.release(report, "workloads.tf", "terraform.tfvars");
  });

  test("the first deploy adopts it, and replaces no node", async () => {
    const secret = ["--name", "shop/charts/web", "--secret-string", '{"database.dsn": "correct-horse"}'];
    await story.checkout.aws("secretsmanager", "create-secret", ...secret);
    await story.adopt();
  });

  test("one minor upgrade rolls the group", () => story.upgrade());

  test("without the database's rule, the migration is refused", async () => {
    const { checkout } = story;
    const config = configText(checkout);
    const rules = parse(config).securityGroupRules.filter(({ ports }) => ports !== 5432);
    story.edit(["securityGroupRules"], rules);
    await checkout.deploy("cluster");
    const refusal = await checkout.ekstack(["migrate", "--yes"]);
    expect(unwrapped(refusal)).toMatch(/block TCP 5432 from .* to security group database/);
    expect(refusal.exitCode).toBe(1);
    expect((await nodesOf(checkout)).cordoned).toEqual([]);
    checkout.write({ "eks.yaml": config });
  });

  test("it migrates to Auto Mode, and no pod is cut off from another", async () => {
    const { cluster } = await story.checkout.aws("eks", "describe-cluster", "--name", "shop");
    ok(await story.checkout.ekstack(["migrate", "--yes"]));
    await expectMigrated(story.checkout, cluster);
    await story.expectUndisturbed();
  });

  test("the destroy leaves nothing of the module's", () => story.destroy());
}

export function customPoolsStory(version: ModuleVersion) {
  const story = new HandOver();
  beforeAll(async () => {
    await story.start(version, { compute_config: { enabled: true } });
    story.root.add("custom-pools.tf");
    await story.applyOldRoot();
    const spec = JSON.parse(ok(await story.root.terraform("output", "-json", "node_class")).stdout);
    await story.checkout.apply(nodeClass("general", spec), nodePool());
    await story.runNginx();
  });
  afterAll(() => story.stop());

  test("the import gives every address a fate, and the old root releases the cluster", async () => {
    const report = await story.import();
    await story.release(report, "custom-pools.tf");
  });

  test("the first deploy adopts it, and replaces no node", () => story.adopt());

  test("one minor upgrade replaces the nodes", () => story.upgrade());

  test("there is nothing to migrate", async () => {
    const before = await nodesOf(story.checkout);
    ok(await story.checkout.ekstack(["migrate", "--yes"]));
    expect(await nodesOf(story.checkout)).toEqual(before);
  });

  test("the destroy leaves nothing of the module's", () => story.destroy());
}
