// Needs EKSTACK_CHARTS: a folder with the .tgz of each chart of examples/platform, and of kube-prometheus-stack.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { labPrograms, serveRepository } from "../support/charts";
import { Checkout, ok } from "../support/checkout";
import { kubectlDiff } from "../support/kubectl-diff";
import { startLab } from "../support/lab";
import { planOf } from "../support/plans";

const ARCHIVES = process.env.EKSTACK_CHARTS ?? "";
const OF_EXAMPLE = ["cert-manager", "external-secrets", "argo-cd"];
const MONITORING = "kube-prometheus-stack";

interface Field {
  kind: string;
  namespace?: string;
  name: string;
  /** A JSON pointer. */
  path: string;
}

const deployment = (namespace: string, name: string, path: string) => ({ kind: "Deployment", namespace, name, path });

const SET_WITH_HELM = deployment("external-secrets", "external-secrets", "/spec/replicas");
const DELETED = deployment("argocd", "argo-cd-argocd-dex-server", "/spec/replicas");
const SCALED = deployment("cert-manager", "cert-manager-cainjector", "/spec/replicas");

const PATCHED: (Field & { value: unknown })[] = [
  { ...deployment("monitoring", `${MONITORING}-operator`, "/spec/template/spec/containers/0/image"), value: "fix:1" },
  { kind: "ConfigMap", namespace: "argocd", name: "argocd-cm", path: "/data/exec.enabled", value: "true" },
  {
    kind: "Secret",
    namespace: "monitoring",
    name: `alertmanager-${MONITORING}-alertmanager`,
    path: "/data/alertmanager.yaml",
    value: Buffer.from("route: {receiver: nobody}").toString("base64"),
  },
  { kind: "ClusterRole", name: "cert-manager-view", path: "/rules/0/verbs", value: ["*"] },
  { kind: "Service", namespace: "argocd", name: "argo-cd-argocd-repo-server", path: "/spec/ports/0/port", value: 9081 },
  {
    kind: "ValidatingWebhookConfiguration",
    name: "cert-manager-webhook",
    path: "/webhooks/0/failurePolicy",
    value: "Ignore",
  },
  {
    kind: "Prometheus",
    namespace: "monitoring",
    name: `${MONITORING}-prometheus`,
    path: "/spec/retention",
    value: "1d",
  },
];

const EDITED: Field[] = [SET_WITH_HELM, DELETED, SCALED, ...PATCHED];

/** The chart makes this password up when it is installed, so `helm template` gives another each time. */
const GENERATED: Field = {
  kind: "Secret",
  namespace: "monitoring",
  name: `${MONITORING}-grafana`,
  path: "/data/admin-password",
};
const FOLLOWS_FROM_GENERATED = new RegExp(`/${MONITORING}-grafana \\S+(admin-password|checksum/secret) `);

const argsOf = ({ kind, name, namespace = "default" }: Field) => [`${kind}/${name}`, `--namespace=${namespace}`];

function archiveOf(chart: string) {
  const file = readdirSync(ARCHIVES).find((each) => each.replace(/-v?\d.*/, "") === chart);
  if (!file) throw new Error(`EKSTACK_CHARTS has no archive of ${chart}.`);
  return join(ARCHIVES, file);
}

/** The whole name must stand in the text, since many of these names begin with another. */
function isNamedIn(text: string, { kind, name }: Field) {
  return text.includes(kind) && new RegExp(`(?<![\\w-])${name}(?![\\w-])`).test(text);
}

(ARCHIVES ? describe : describe.skip)("the example platform with kube-prometheus-stack", () => {
  let checkout: Checkout;
  let repository: Awaited<ReturnType<typeof serveRepository>>;
  let deployedValues: unknown[];

  async function valueOf(field: Field) {
    const keys = field.path.split("/").slice(1);
    return keys.reduce((value, key) => value?.[key], await checkout.get(...argsOf(field)));
  }

  async function liveValues() {
    const values: unknown[] = [];
    for (const field of [...EDITED, GENERATED]) values.push([field.name, await valueOf(field)]);
    return values;
  }

  async function expectNoDrift() {
    const { changes, exitCode } = await planOf(checkout, "--drift");
    expect({ changes, exitCode }).toEqual({ changes: [], exitCode: 0 });
  }

  async function editByHand() {
    const upgrade = ["upgrade", "external-secrets", archiveOf("external-secrets"), "--namespace=external-secrets"];
    ok(await checkout.run("helm", [...upgrade, "--reuse-values", "--set=replicaCount=2"]));
    ok(await checkout.kubectl(["delete", ...argsOf(DELETED)]));
    ok(await checkout.kubectl(["scale", ...argsOf(SCALED), "--replicas=0"]));
    for (const field of PATCHED) {
      const patch = JSON.stringify([{ op: "replace", path: field.path, value: field.value }]);
      ok(await checkout.kubectl(["patch", ...argsOf(field), "--type=json", `--patch=${patch}`]));
    }
  }

  beforeAll(async () => {
    await labPrograms();
    repository = await serveRepository(ARCHIVES);
    checkout = new Checkout(await startLab(), "examples/platform");
    const value = JSON.stringify({ url: "git@git.example.com:acme/apps.git", sshPrivateKey: "none" });
    await checkout.aws("secretsmanager", "create-secret", "--name", "dev/argocd", "--secret-string", value);
    const charts = {
      ...Object.fromEntries(OF_EXAMPLE.map((chart) => [chart, { repository: repository.url }])),
      [MONITORING]: { chart: archiveOf(MONITORING), namespace: "monitoring" },
    };
    checkout.write({ "eks.yaml": { extends: "dev.yaml", charts } });
    ok(await checkout.ekstack(["deploy", "--yes"]));
    deployedValues = await liveValues();
  }, 30 * 60_000);

  afterAll(async () => {
    repository?.stop();
    await checkout?.lab.stop();
  });

  test("has no drift while nobody touches it, three times running", async () => {
    for (let run = 1; run <= 3; run += 1) await expectNoDrift();
  });

  test("shows each of ten edits by hand as drift", async () => {
    await editByHand();
    const { changes, exitCode } = await planOf(checkout, "--drift");
    const texts: string[] = changes.map((change: object) => JSON.stringify(change));
    const missed = EDITED.filter((field) => !texts.some((text) => isNamedIn(text, field)));
    expect(missed.map(({ kind, name }) => `${kind}/${name}`)).toEqual([]);
    expect(exitCode).toBe(1);
  });

  test("is put right by one deploy, and keeps its generated password", async () => {
    ok(await checkout.ekstack(["deploy", "--yes"]));
    expect(await liveValues()).toEqual(deployedValues);
    await expectNoDrift();
    const differences = await kubectlDiff(checkout);
    expect(differences.filter((line) => !FOLLOWS_FROM_GENERATED.test(line))).toEqual([]);
  });
});
