import { config, namespace, nodeClass, nodePool, object } from "../support/builders";
import { addresses, synth, synthFiles } from "../support/synth";

const OUTPUTS = "data.terraform_remote_state.cluster.outputs";
const service = object("v1", "Service", "web", { spec: { ports: [{ port: 80 }] } }, { namespace: "shop" });
const objects = (manifests: object[], settings = {}) => synth(settings, manifests).kube.resource.kubernetes_manifest;

test("addresses come from what an object is", () => {
  const { kube, kubeDependencies } = synth({}, [
    service,
    nodePool(),
    nodeClass(),
    namespace("shop"),
    object("v1", "ConfigMap", "a.b"),
    object("v1", "ConfigMap", "a-b"),
    object("example.com/v1", "Widget", "w"),
  ]);
  expect(kubeDependencies).toEqual(["cluster"]);
  expect(addresses(kube)).toMatchInlineSnapshot(`
   [
     "kubernetes_manifest.configmap_default_a-b",
     "kubernetes_manifest.configmap_default_a-b__e90d2802",
     "kubernetes_manifest.namespace_shop",
     "kubernetes_manifest.nodeclass_general",
     "kubernetes_manifest.nodepool_general",
     "kubernetes_manifest.service_shop_web",
     "kubernetes_manifest.widget_example-com_w__f592606d",
     "terraform_data.guard",
     "terraform_data.nodeclass_first",
     "terraform_data.nodeclass_ready",
   ]
  `);
});

test("namespaces come first, then classes, then pools once their classes are Ready, then the rest", () => {
  const all = objects([service, nodePool(), nodeClass(), namespace("shop")]);
  expect(all.namespace_shop.depends_on).toBeUndefined();
  expect(all.nodeclass_general.depends_on).toEqual(["kubernetes_manifest.namespace_shop"]);
  expect(all.nodepool_general.depends_on).toEqual([
    "data.kubernetes_resource.nodeclass_ready",
    "kubernetes_manifest.nodeclass_general",
  ]);
  expect(all.service_shop_web.depends_on).toEqual(["kubernetes_manifest.nodepool_general"]);
});

test("placeholders become the cluster's remote outputs, unless a variable takes their place", () => {
  expect(objects([nodeClass()]).nodeclass_general.manifest.spec).toEqual({
    role: `\${${OUTPUTS}.node_role_name}`,
    securityGroupSelectorTerms: [{ id: `\${${OUTPUTS}.node_security_group_id}` }],
    subnetSelectorTerms: `\${[for id in ${OUTPUTS}.private_subnet_ids : {id = id}]}`,
  });
  const note = object("v1", "ConfigMap", "c", { data: { at: "${vpc_id} in ${region}" } });
  expect(objects([note], { variables: { vpc_id: "vpc-1" } }).configmap_default_c.manifest.data.at).toBe(
    "vpc-1 in ap-northeast-1",
  );
});

test("using another output changes nothing in the cluster stack", () => {
  expect(synth({}, [object("v1", "ConfigMap", "c", { data: { vpc: "${vpc_id}" } })]).cluster).toEqual(synth().cluster);
});

test("renaming, splitting and reordering files changes nothing", () => {
  const [a, b] = [nodeClass("a"), nodeClass("b")];
  const together = synth({}, [namespace("shop"), service, a, b, nodePool("p", "a"), nodePool("q", "b")]);
  const apart = synthFiles({
    "eks.yaml": config({ manifests: ["z", "manifests"] }),
    "z/deep/pools.yml": [nodePool("q", "b"), b, nodePool("p", "a")],
    "manifests/service.json": JSON.stringify(service),
    "manifests/rest.yaml": [a, namespace("shop")],
    "manifests/README.md": "Not a manifest",
  });
  expect(apart.kube).toEqual(together.kube);
});

test("what kubectl exported is applied without what only the server may set", () => {
  const exported = object(
    "v1",
    "Namespace",
    "shop",
    { status: { phase: "Active" } },
    { uid: "1", creationTimestamp: null, namespace: "x" },
  );
  expect(objects([exported]).namespace_shop.manifest).toEqual(namespace("shop"));
});

test("the token is ephemeral, and needs no program on the runner", () => {
  const { provider, data } = synth().kube;
  expect(provider.kubernetes).toEqual([
    {
      host: expect.any(String),
      cluster_ca_certificate: expect.any(String),
      token: "${ephemeral.aws_eks_cluster_auth.this.token}",
    },
  ]);
  expect(data.aws_eks_cluster_auth).toBeUndefined();
});
