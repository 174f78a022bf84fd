// The arguments that are newer than CDKTF's bindings reach EKS, and then plan no change.
import { ARGO_CD, config } from "../support/builders";
import { Checkout } from "../support/checkout";
import { startLab } from "../support/lab";

let checkout: Checkout;
beforeAll(async () => {
  checkout = new Checkout(await startLab());
});
afterAll(() => checkout?.lab.stop());

function use(update: object, namespace: string, argo: object, cni = {}) {
  const addons = { "metrics-server": { namespace }, "vpc-cni": cni };
  const settings = { autoMode: false, manifests: false, network: { zones: 2 }, addons, capabilities: { argo } };
  checkout.write({ "eks.yaml": config({ ...settings, nodeGroups: { web: { size: 1, update } } }) });
}
const eks = (...args: string[]) => checkout.aws("eks", ...args, "--cluster-name", "demo");

async function describeAll() {
  const [name] = (await eks("list-nodegroups")).nodegroups;
  const { items } = await checkout.get("deployments", "-A", "--field-selector=metadata.name=metrics-server");
  const { argoCd } = (await eks("describe-capability", "--capability-name", "argo")).capability.configuration;
  return {
    updateStrategy: (await eks("describe-nodegroup", "--nodegroup-name", name)).nodegroup.updateConfig.updateStrategy,
    namespaces: items.map(({ metadata }) => metadata.namespace),
    roles: argoCd.rbacRoleMappings.map(({ role }) => role),
  };
}

test("a first deploy sets them", async () => {
  use({ updateStrategy: "MINIMAL" }, "default", ARGO_CD);
  await checkout.deploy("cluster", "kube");
  expect(await describeAll()).toEqual({ updateStrategy: "MINIMAL", namespaces: ["default"], roles: ["ADMIN"] });
  expect([await checkout.plan("cluster"), await checkout.plan("kube")]).toEqual([[], []]);
});

test("an edit changes them", async () => {
  const rbacRoleMappings = [{ role: "VIEWER", identities: [{ type: "SSO_USER", id: "a" }] }];
  use({ updateStrategy: "DEFAULT" }, "kube-system", { ...ARGO_CD, argoCd: { ...ARGO_CD.argoCd, rbacRoleMappings } });
  await checkout.deploy("cluster", "kube");
  expect(await describeAll()).toEqual({ updateStrategy: "DEFAULT", namespaces: ["kube-system"], roles: ["VIEWER"] });
});

test("an add-on that the nodes need cannot move", async () => {
  use({}, "kube-system", ARGO_CD, { namespace: "default" });
  expect(await checkout.refusal("cluster")).toContain("addons.vpc-cni.namespace cannot change");
});
