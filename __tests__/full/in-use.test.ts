// Edits that would remove what running workloads need, on a cluster with Auto Mode and a group.
import { claim, config, nodeClass, nodePool, object, workloadSpec } from "../support/builders";
import { Checkout, ok } from "../support/checkout";
import { startLab, until } from "../support/lab";
import { planOf } from "../support/plans";

const THIRD = "ap-northeast-1d";
const NETWORK = { zones: 2, nat: "perZone", endpoints: true };
const SETTINGS = config({
  secretsEncryption: false,
  network: NETWORK,
  autoMode: { builtInPools: [] },
  nodeGroups: { web: { size: 1, zones: ["ap-northeast-1a"] } },
  // A zone takes the address of its NAT gateway with it, which is a loss of its own.
  allowLoss: ["aws_eip.nat"],
  serviceAccounts: { "default/api": { statements: [{ Action: "s3:GetObject", Resource: "*" }] } },
  secrets: { "default/db": { data: { password: { ssm: "/db" } } } },
});
const ingressClass = object("networking.k8s.io/v1", "IngressClass", "alb", {
  spec: { controller: "eks.amazonaws.com/alb" },
});
const storageClass = object("storage.k8s.io/v1", "StorageClass", "gp3", {
  provisioner: "ebs.csi.eks.amazonaws.com",
  volumeBindingMode: "WaitForFirstConsumer",
});
const api = (settings: string) => {
  const envFrom = [{ configMapRef: { name: settings } }, { secretRef: { name: "db" } }];
  const podSpec = { serviceAccountName: "api", containers: [{ name: "main", image: "nginx", envFrom }] };
  return [
    object("v1", "ConfigMap", settings, { data: { colour: "blue" } }),
    object("apps/v1", "Deployment", "api", { spec: workloadSpec("api", podSpec) }),
  ];
};

let checkout: Checkout;
const use = (settings: object = {}, objects: object[] = [ingressClass, ...api("settings-1")]) =>
  checkout.write({
    "eks.yaml": { ...SETTINGS, ...settings },
    "manifests/all.yaml": [nodeClass(), nodePool(), storageClass, ...objects],
  });

beforeAll(async () => {
  checkout = new Checkout(await startLab());
  await checkout.aws("ssm", "put-parameter", "--name", "/db", "--type", "String", "--value", "first-pass");
  const flags = ["--addon-name", "kube-proxy", "--kubernetes-version", "1.36"];
  const { addons } = await checkout.aws("eks", "describe-addon-versions", ...flags);
  // One network add-on is pinned, and the other has its default version.
  Object.assign(SETTINGS, { addons: { "kube-proxy": { version: addons[0].addonVersions[0].addonVersion } } });
  use();
  await checkout.deploy("cluster", "kube");
  await checkout.condition("deployment/api", "Available", "True");
});
afterAll(() => checkout?.lab.stop());

test("a class, a service account and a mistyped Secret are named with their users, and a deploy stops", async () => {
  const defaultBackend = { service: { name: "api", port: { number: 80 } } };
  await checkout.apply(
    object("networking.k8s.io/v1", "Ingress", "front", { spec: { ingressClassName: "alb", defaultBackend } }),
  );
  const secrets = { "default/bd": { data: { password: { ssm: "/db" } } } };
  // The ConfigMap is renamed together with its user, which asks for nothing.
  use({ serviceAccounts: {}, secrets }, api("settings-2"));
  const { inUse, exitCode } = await planOf(checkout);
  const users = ["Deployment/default/api"];
  expect(inUse).toEqual([
    { name: "IngressClass/alb", users: ["Ingress/default/front"] },
    { name: "ServiceAccount/default/api", users },
    { name: "Secret/default/db", users },
    { name: "aws_eks_pod_identity_association.pod_default_api", users },
    { name: "aws_iam_role.pod_default_api", users },
  ]);
  expect(exitCode).toBe(1);

  const refused = await checkout.ekstack(["deploy", "--yes"]);
  expect(refused.exitCode).toBe(1);
  expect(refused.all).toContain("Secret/default/db would be removed, and is in use by:\n  Deployment/default/api");
  ok(await checkout.kubectl(["get", "secret/db", "ingressclass/alb", "serviceaccount/api"]));

  ok(await checkout.kubectl(["delete", "ingress/front"]));
  await until("the load balancer to go", async () => {
    const { LoadBalancers } = await checkout.aws("elbv2", "describe-load-balancers");
    return LoadBalancers.length === 0;
  });
});

describe("with a third zone", () => {
  const CUT_OFF = { addons: { "vpc-cni": false, "kube-proxy": false } };

  beforeAll(async () => {
    use({ network: { ...NETWORK, zones: 3 } });
    await checkout.deploy("cluster", "kube");
  });

  test("its own NAT gateway and endpoints do not keep it", async () => {
    use();
    expect(await checkout.plan("cluster")).toContain(`aws_subnet.private["${THIRD}"] will be destroyed`);
  });

  test("plain Terraform keeps the zone of an Auto Mode node, and the network add-ons of a group", async () => {
    const nodeSelector = { "topology.kubernetes.io/zone": THIRD };
    const volumeClaimTemplates = [claim("data", { storageClassName: "gp3" })];
    await checkout.apply(
      object("apps/v1", "StatefulSet", "db", { spec: workloadSpec("db", { nodeSelector }, { volumeClaimTemplates }) }),
    );
    await checkout.running("db-0");

    use(CUT_OFF);
    const refusal = await checkout.refusal("cluster");
    for (const name of [`zone/${THIRD}`, "aws_eks_addon.vpc-cni", "aws_eks_addon.kube-proxy"])
      expect(refusal).toContain(`allowLoss: [${name}]`);
    expect(await checkout.planUnguarded("cluster")).toEqual(
      expect.arrayContaining([
        `aws_route.private["${THIRD}"] will be destroyed`,
        "aws_eks_addon.vpc-cni will be destroyed",
        "aws_eks_addon.kube-proxy will be destroyed",
      ]),
    );
  });

  test("ekstack deploy names the workloads", async () => {
    const { exitCode, all } = await checkout.ekstack(["deploy", "--yes"]);
    expect(exitCode).toBe(1);
    expect(all).toContain(`zone/${THIRD} would be removed, and is in use by:\n  StatefulSet/default/db`);
    expect(all).toMatch(/aws_eks_addon.vpc-cni would be removed, and is in use by:\n {2}Deployment\//);
  });

  test("allowLoss lets each go, and is not needed afterwards", async () => {
    const allowLoss = [`zone/${THIRD}`, "aws_eks_addon.vpc-cni", "aws_eks_addon.kube-proxy", "aws_eip.nat"];
    use({ ...CUT_OFF, allowLoss });
    expect((await planOf(checkout)).inUse).toEqual([]);

    const settings = { network: { ...NETWORK, zones: 3 }, addons: { "kube-proxy": false } };
    use({ ...settings, allowLoss });
    await checkout.deploy("cluster");
    use(settings);
    await checkout.deploy("cluster");
    expect(await checkout.plan("cluster")).toEqual([]);

    use({ ...settings, addons: {} });
    await checkout.deploy("cluster");
    use(settings);
    expect(await checkout.refusal("cluster")).toContain("allowLoss: [aws_eks_addon.kube-proxy]");
  });
});
