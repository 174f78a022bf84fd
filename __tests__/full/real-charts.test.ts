// Needs EKSTACK_CHARTS: a folder with the .tgz of each chart of examples/platform, and of any others to install beside them.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { labPrograms, serveRepository } from "../support/charts";
import { Checkout, ok } from "../support/checkout";
import { startLab } from "../support/lab";

const ARCHIVES = process.env.EKSTACK_CHARTS ?? "";
const OF_EXAMPLE = ["cert-manager", "external-secrets", "argo-cd"];

(ARCHIVES ? describe : describe.skip).each(["dev", "prod"])("the example platform as %s", (name) => {
  let checkout: Checkout;
  let repository: Awaited<ReturnType<typeof serveRepository>>;
  const use = (more: object = {}, others: object = {}) => {
    const charts = {
      ...Object.fromEntries(OF_EXAMPLE.map((chart) => [chart, { repository: repository.url }])),
      ...others,
    };
    checkout.write({ "eks.yaml": { extends: `${name}.yaml`, charts, ...more } });
  };

  beforeAll(async () => {
    await labPrograms();
    repository = await serveRepository(ARCHIVES);
    checkout = new Checkout(await startLab(), "examples/platform");
    const value = JSON.stringify({ url: "git@git.example.com:acme/apps.git", sshPrivateKey: "none" });
    await checkout.aws("secretsmanager", "create-secret", "--name", `${name}/argocd`, "--secret-string", value);
    use();
  });
  afterAll(async () => {
    repository?.stop();
    await checkout?.lab.stop();
  });

  test("deploys at once, and plans empty", async () => {
    expect(ok(await checkout.ekstack(["check"])).stdout).toBe("Checked: no findings.");
    ok(await checkout.cdktf(["deploy", "cluster", "kube", "--auto-approve"]));
    ok(
      await checkout.kubectl([
        "get",
        "clusterissuer/self-signed",
        "clustersecretstore/secrets-manager",
        "application/root",
        "-n",
        "argocd",
      ]),
    );
    expect(ok(await checkout.ekstack(["plan"])).stdout).toBe("No changes.");
  });

  (name === "dev" ? test : test.skip)(
    "takes the other charts with their default values, and fit says where their pods ran",
    async () => {
      const others = readdirSync(ARCHIVES)
        .map((file) => [
          file.replace(/-v?\d.*/, ""),
          { chart: join(ARCHIVES, file), namespace: file.replace(/-v?\d.*/, "") },
        ])
        .filter(([chart]) => !OF_EXAMPLE.includes(String(chart)));
      use({}, Object.fromEntries(others));
      ok(await checkout.ekstack(["deploy", "--yes"]));
      const { workloads } = JSON.parse(ok(await checkout.ekstack(["fit", "--json"])).stdout);
      const pools = new Map(
        (await checkout.get("nodes")).items.map(({ metadata }) => [
          metadata.name,
          metadata.labels["karpenter.sh/nodepool"],
        ]),
      );
      const pods = (await checkout.get("pods", "--all-namespaces")).items.filter(
        ({ status }) => status.phase === "Running",
      );
      const lasting = workloads.filter(({ kind }) => kind !== "Job");
      const ranOn = ({ name, namespace }) =>
        pools.get(
          pods.find(({ metadata }) => metadata.namespace === namespace && metadata.name.startsWith(name))?.spec
            .nodeName,
        );
      expect(lasting.map((each) => [each.name, each.verdict, each.on])).toEqual(
        lasting.map((each) => [each.name, "fits", ranOn(each)]),
      );
      expect(new Set(lasting.map(({ namespace }) => namespace)).size).toBe(readdirSync(ARCHIVES).length);
    },
  );

  test("is destroyed whole", async () => {
    if (name === "prod") {
      use({ protect: false });
      await checkout.deploy("cluster", "kube");
    }
    ok(await checkout.ekstack(["destroy", "--yes"]));
    const left = await Promise.all([
      checkout.aws("eks", "list-clusters"),
      checkout.aws("elbv2", "describe-load-balancers"),
      checkout.aws("ec2", "describe-vpcs", "--filters", "Name=is-default,Values=false"),
    ]);
    expect(left).toEqual([{ clusters: [] }, { LoadBalancers: [] }, { Vpcs: [] }]);
  });
});
