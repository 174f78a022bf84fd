import { config, namespace, nodeClass, nodePool, object, workloadSpec } from "../support/builders";
import { addresses, objectsOf, synth, synthFiles } from "../support/synth";

const OUTPUTS = "data.terraform_remote_state.cluster.outputs";
const service = object("v1", "Service", "web", { spec: { ports: [{ port: 80 }] } }, { namespace: "shop" });
const objects = (manifests: object[], settings = {}) => objectsOf(synth(settings, manifests).kube);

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
  const names = ["configmap_default_a-b", "configmap_default_a-b__e90d2802", "namespace_shop", "nodeclass_general"];
  names.push("nodepool_general", "service_shop_web", "widget_example-com_w__f592606d");
  expect(addresses(kube).filter((address) => address.startsWith("kubectl_"))).toEqual(
    [...names, "widget_w__deletion"].map((name) => `kubectl_manifest.${name}`),
  );
  const removed = kube.removed.map(({ from }: { from: string }) => from);
  expect(removed.sort()).toEqual(names.map((name) => `kubernetes_manifest.${name}`));
});

test("a custom object keeps its address when it starts to name the default namespace", () => {
  const widget = (metadata: object) => Object.keys(objects([object("example.com/v1", "Widget", "w", {}, metadata)]));
  expect(widget({ namespace: "default" })).toEqual(widget({}));
});

test("an object waits for its own namespace and what is in it, and for the pools, which wait for their classes", () => {
  const settings = (name: string) => object("v1", "ConfigMap", "settings", {}, { namespace: name });
  const manifests = [
    service,
    nodePool(),
    nodeClass(),
    ...["shop", "other"].flatMap((name) => [namespace(name), settings(name)]),
  ];
  const { resource, locals } = synth({}, manifests).kube;
  const after = (name: string) =>
    JSON.stringify(resource.kubectl_manifest[name].depends_on)
      .replace(/local\.(\w+)/g, (_, local) => locals[local])
      .match(/(?<=(kubectl_manifest|kubernetes_resource)\.)\w+/g);
  expect(after("configmap_shop_settings")).toEqual(["namespace_shop"]);
  expect(after("nodepool_general")).toEqual(["nodeclass_ready"]);
  expect(after("service_shop_web")?.sort()).toEqual(
    "configmap_shop_settings namespace_shop nodeclass_general nodeclass_ready nodepool_general".split(" "),
  );
});

test("values get the types that their fields have", () => {
  const containers = [
    { name: "main", env: [{ name: "A", value: 1 }], ports: [{ containerPort: "80" }], stdin: "true" },
  ];
  const web = object("apps/v1", "Deployment", "web", {
    spec: workloadSpec("web", { containers }, { replicas: "${count}" }),
  });
  expect(objects([web], { variables: { count: "3" } }).deployment_default_web.spec).toMatchObject({
    replicas: 3,
    template: { spec: { containers: [{ env: [{ value: "1" }], ports: [{ containerPort: 80 }], stdin: true }] } },
  });
});

test("placeholders become the cluster's remote outputs, unless a variable takes their place", () => {
  expect(objects([nodeClass()]).nodeclass_general.spec).toEqual({
    role: `\${${OUTPUTS}.node_role_name}`,
    securityGroupSelectorTerms: [{ id: `\${${OUTPUTS}.node_security_group_id}` }],
    subnetSelectorTerms: `\${[for id in ${OUTPUTS}.private_subnet_ids : {id = id}]}`,
  });
  const note = object("v1", "ConfigMap", "c", { data: { at: "${vpc_id} in ${region}" } });
  expect(objects([note], { variables: { vpc_id: "vpc-1" } }).configmap_default_c.data.at).toBe(
    "vpc-1 in ap-northeast-1",
  );
});

test("using another output changes nothing in the cluster stack", () => {
  expect(synth({}, [object("v1", "ConfigMap", "c", { data: { vpc: "${vpc_id}" } })]).cluster).toEqual(synth().cluster);
});

test("renaming, splitting and reordering files changes nothing", () => {
  const a = nodeClass("a");
  const b = nodeClass("b");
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
  expect(objects([exported]).namespace_shop).toEqual(namespace("shop"));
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

test("no deploy waits for a NodeClass to go, which can take longer than the provider waits", () => {
  const { kubectl_manifest: objects } = synth({}, [nodeClass(), nodePool()]).kube.resource;
  expect([objects.nodeclass_general.wait, objects.nodepool_general.wait]).toEqual([false, true]);
});
