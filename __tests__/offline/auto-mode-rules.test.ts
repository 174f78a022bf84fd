import { stringify } from "yaml";
import { runRules } from "../../src/check/check";
import { DUMMY_VALUES } from "../../src/manifests/placeholders";
import { parseManifests } from "../../src/manifests/read";
import { nodeClass, nodePool, object } from "../support/builders";
import { findings, TODAY, verdicts } from "../support/findings";

const CUSTOM_ONLY = { autoMode: { builtInPools: [] } };
const EXISTING = { existingCluster: true, version: undefined };
const GROUPS = { nodeGroups: { web: {} } };

const pool = (template: object = {}, spec: object = {}) => nodePool("general", "default", template, spec);
const requiring = (key: string, operator: string, ...values: unknown[]) =>
  pool({ requirements: [{ key, operator, values }] });
const storage = (more: object) =>
  object("storage.k8s.io/v1", "StorageClass", "gp3", {
    provisioner: "ebs.csi.eks.amazonaws.com",
    volumeBindingMode: "WaitForFirstConsumer",
    ...more,
  });
const albParameters = { apiGroup: "eks.amazonaws.com", kind: "IngressClassParams", name: "alb" };
const ingressClass = (controller: string, parameters?: object) =>
  object("networking.k8s.io/v1", "IngressClass", "alb", { spec: { controller, parameters } });
const bySubnet = (tags: object) => nodeClass("general", { subnetSelectorTerms: [{ tags }] });
const byGroup = (...terms: object[]) => nodeClass("general", { securityGroupSelectorTerms: terms });
const onKarpenter = pool({
  nodeClassRef: { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name: "a" },
  expireAfter: "720h",
});

/** The findings of these objects on their own, as "severity rule". */
function alone(...objects: object[]) {
  const text = objects.map((each) => stringify(each)).join("---\n");
  return runRules(undefined, parseManifests(text, "m.yaml", DUMMY_VALUES, true).value, TODAY).map(
    ({ severity, rule }) => `${severity} ${rule}`,
  );
}

describe("a node's life", () => {
  test.each([
    [{ expireAfter: "720h" }, "480h"],
    [{ expireAfter: "504h" }, "480h"],
    [{ expireAfter: "Never" }, "480h"],
    [{ expireAfter: "480h", terminationGracePeriod: "48h" }, "456h"],
    [{ terminationGracePeriod: "169h" }, "335h"],
  ])("%j is an error", (template, most) => {
    expect(findings({}, [pool(template)])).toMatchObject([
      { severity: "error", rule: "node-lifetime", fix: expect.stringContaining(most) },
    ]);
  });

  test.each([{ expireAfter: "480h" }, { expireAfter: "503h", terminationGracePeriod: "60m" }])(
    "%j passes",
    (template) => {
      expect(verdicts({}, [pool(template)])).toEqual([]);
    },
  );
});

test.each([
  [requiring("node.kubernetes.io/instance-type", "In", "t3.small"), /matches no instance type.*no small sizes/],
  [requiring("eks.amazonaws.com/instance-cpu", "In", "1"), /matches no instance type.*more than 1 vCPU/],
])("a pool that Auto Mode cannot serve says why (%#)", (manifest, why) => {
  expect(findings({}, [manifest])).toMatchObject([
    { severity: "error", line: 16, message: expect.stringMatching(why) },
  ]);
});

test("a pool on an EC2NodeClass is no capacity, and is held to no other rule", () => {
  expect(findings({}, [onKarpenter])).toMatchObject([
    {
      severity: "error",
      message: expect.stringContaining("not Auto Mode capacity"),
      fix: expect.stringContaining("import karpenter"),
    },
  ]);
  expect(verdicts({ ...GROUPS, autoMode: false }, [onKarpenter])).toEqual(["warning nodepool-not-auto-mode"]);
  expect(alone(onKarpenter)).toEqual(["warning nodepool-not-auto-mode"]);
});

test("weight under limits warns that the pool has none", () => {
  expect(findings({}, [pool({}, { limits: { cpu: 8, weight: 10 } })])).toMatchObject([
    { severity: "warning", message: expect.stringContaining("The pool has no weight") },
  ]);
});

test("a pool may not share a name with a built-in pool that is on, nor a class be named default", () => {
  const system = [nodeClass(), nodePool("system")];
  expect(verdicts({}, system)).toEqual(["error name-reserved"]);
  expect(verdicts(CUSTOM_ONLY, system)).toEqual([]);
  expect(alone(...system)).toEqual(["warning name-reserved"]);
  expect(verdicts(CUSTOM_ONLY, [nodeClass("default"), pool()])).toEqual(["error name-reserved"]);
});

test.each<[string, object, object?]>([
  ["error kind-mismatch", { ...pool(), kind: "Nodepool" }],
  ["error kind-mismatch", { ...nodeClass(), apiVersion: "karpenter.k8s.aws/v1" }],
  ["error field-invalid", pool({ expireAfter: "21d" })],
  ["error field-invalid", requiring("eks.amazonaws.com/instance-cpu", "In", 4)],
  ["error field-invalid", pool({}, { disruption: { consolidationPolicy: "WhenEmpty" } })],
  ["error field-invalid", object("eks.amazonaws.com/v1", "IngressClassParams", "a", { spec: { tags: { a: "b" } } })],
  ["error field-invalid", storage({ parameters: { encrypted: "yes" } })],
  ["error field-misspelt", nodeClass("a", { ephemeralStorge: {} })],
  ["error field-misspelt", storage({ parameters: { encryted: "true" } })],
  ["warning field-unknown", nodeClass("a", { addedNextMonth: true })],
  ["warning field-unknown", nodeClass("a", { amiFamily: "AL2023" })],
  ["warning nodeclass-role-absent", nodeClass("a", { role: undefined })],
  ["error nodeclass-role-arn", nodeClass("a", { role: "arn:aws:iam::123456789012:role/nodes" })],
  ["error nodeclass-conflict", nodeClass("a", { instanceProfile: "eks-a" })],
  ["error nodeclass-conflict", nodeClass("a", { podSubnetSelectorTerms: [{ id: "subnet-1" }] })],
  ["error nodeclass-conflict", nodeClass("a", { advancedCompute: { kubelet: { podPidsLimit: 50 } } })],
  ["error selector-invalid", byGroup({ id: "sg-1", name: "a" })],
  ["error tag-reserved", nodeClass("a", { tags: { "kubernetes.io/cluster/demo": "owned" } })],
  ["error requirement-invalid", requiring("kubernetes.io/arch", "In")],
  ["error label-restricted", requiring("eks.amazonaws.com/instance-cpus", "In", "4")],
  ["warning label-karpenter", requiring("karpenter.k8s.aws/instance-family", "In", "m5")],
  ["error nodepool-conflict", pool({}, { replicas: 2, weight: 1 })],
  [
    "error nodeclass-ref-invalid",
    pool({ nodeClassRef: { group: "eks.amazonaws.com", kind: "EC2NodeClass", name: "a" } }),
  ],
  ["error role-without-entry", nodeClass("a", { role: "stranger" })],
  ["error selector-matches-nothing", bySubnet({ "karpenter.sh/discovery": "other" })],
  ["error selector-matches-nothing", byGroup({ name: "nodes" }, { tags: { tier: "nodes" } })],
  ["warning instance-type-unknown", requiring("node.kubernetes.io/instance-type", "In", "m12i.large")],
  ["error nodepool-no-zone", requiring("topology.kubernetes.io/zone", "In", "us-east-1a")],
  [
    "error nodepool-no-zone",
    requiring("topology.kubernetes.io/zone", "In", "ap-northeast-1d"),
    { network: { zones: ["ap-northeast-1a", "ap-northeast-1c"] } },
  ],
  ["error provisioner-misspelt", storage({ provisioner: "ebs.csi.eks.amazonaws.co" })],
  ["warning storage-driver-absent", storage({ provisioner: "ebs.csi.aws.com" })],
  ["warning storage-placement", storage({ volumeBindingMode: undefined })],
  ["warning storage-placement", storage({}), GROUPS],
  [
    "error ingressclass-invalid",
    ingressClass("eks.amazonaws.com/alb", { ...albParameters, apiGroup: "elbv2.k8s.aws" }),
  ],
  ["error ingressclass-params-missing", ingressClass("eks.amazonaws.com/alb", albParameters)],
])("%s, and nothing else (%#)", (...[verdict, manifest, settings]) => {
  expect(verdicts(settings, [manifest])).toEqual([verdict]);
});

test.each<[string, object, object?]>([
  ["keys with nothing after them", pool({ taints: null }, { limits: null })],
  ["a fraction of a CPU, which the stack respells", pool({}, { limits: { cpu: 0.5 } })],
  ["a static pool", pool({}, { replicas: 2, limits: { nodes: 4 } })],
  ["a NodeClaim", object("karpenter.sh/v1", "NodeClaim", "a")],
  ["another project's NodePool", object("hypershift.openshift.io/v1beta1", "NodePool", "a", { spec: { replicas: 2 } })],
  ["the built-in pools' role", nodeClass("a", { role: "demo-ap-northeast-1-builtin-nodes" })],
  ["an instance profile", nodeClass("a", { role: undefined, instanceProfile: "eks-nodes" })],
  ["our discovery tag", bySubnet({ "karpenter.sh/discovery": "${cluster_name}" })],
  ["a wildcard", bySubnet({ Name: "*private*" })],
  ["a subnet's whole name", bySubnet({ Name: "demo-private-ap-northeast-1a" })],
  ["a tag of the config", bySubnet({ team: "a" }), { tags: { team: "a" } }],
  ["EKS's tag on its group", byGroup({ tags: { "aws:eks:cluster-name": "demo" } })],
  ["one term that matches", byGroup({ name: "nodes" }, { name: "eks-cluster-sg-demo-123" })],
  [
    "tags in someone else's VPC",
    bySubnet({ a: "b" }),
    { network: { vpcId: "vpc-01234567", privateSubnets: ["subnet-01234567", "subnet-89abcdef"] } },
  ],
  [
    "the driver's other spellings",
    storage({ parameters: { kmsKeyID: "a", fsType: "xfs", tagSpecification_1: "a={{ .PVName }}" } }),
  ],
  ["the EFS driver", storage({ provisioner: "efs.csi.aws.com", parameters: { provisioningMode: "efs-ap" } })],
  ["another controller", ingressClass("ingress.k8s.aws/alb", { ...albParameters, apiGroup: "elbv2.k8s.aws" })],
])("%s passes", (...[, manifest, settings]) => {
  expect(verdicts(settings, [manifest])).toEqual([]);
});

test("what cannot be seen is at most a warning, alone and on an existing cluster", () => {
  const unseen = [
    nodeClass("a", { role: "theirs", subnetSelectorTerms: [{ tags: { a: "b" } }] }),
    nodePool("a", "elsewhere"),
    nodePool("b", "default"),
    ingressClass("eks.amazonaws.com/alb", albParameters),
    storage({}),
  ];
  const expected = ["warning nodeclass-missing", "warning ingressclass-params-missing"];
  expect(alone(...unseen)).toEqual(expected);
  expect(verdicts(EXISTING, unseen)).toEqual(expected);
});

test("a value that is yet to be filled in is not refused in a loose file", () => {
  expect(alone(byGroup({ id: "${group_id}" }))).toEqual([]);
  expect(alone(byGroup({ id: "${GROUP_ID}" }))).toEqual(["warning field-invalid"]);
  expect(verdicts({}, [byGroup({ id: "${GROUP_ID}" })])).toEqual(["error field-invalid"]);
});

test("a cluster needs somewhere to run an ordinary pod", () => {
  const tainted = nodePool("gpu", "general", { taints: [{ key: "gpu", effect: "NoSchedule" }] });
  expect(verdicts(CUSTOM_ONLY)).toEqual(["warning no-capacity"]);
  expect(verdicts({ autoMode: false })).toEqual(["warning no-capacity"]);
  expect(verdicts({ autoMode: { builtInPools: ["system"] } }, [nodeClass(), tainted])).toEqual(["warning no-capacity"]);
  expect(verdicts(CUSTOM_ONLY, [nodeClass(), nodePool()])).toEqual([]);
  expect(verdicts({ autoMode: false, ...GROUPS })).toEqual([]);
  expect(verdicts(EXISTING)).toEqual([]);
});

test("annotations warn only on what Auto Mode serves", () => {
  const annotations = {
    "alb.ingress.kubernetes.io/group.name": "shop",
    "alb.ingress.kubernetes.io/scheme": "internal",
  };
  const ingress = object(
    "networking.k8s.io/v1",
    "Ingress",
    "a",
    { spec: { ingressClassName: "alb" } },
    { annotations },
  );
  const service = (spec: object) =>
    object(
      "v1",
      "Service",
      "a",
      { spec },
      { annotations: { "service.beta.kubernetes.io/aws-load-balancer-internal": "true" } },
    );

  expect(alone(ingress, ingressClass("eks.amazonaws.com/alb"))).toEqual(["warning annotation-ignored"]);
  expect(alone(ingress, ingressClass("ingress.k8s.aws/alb"))).toEqual([]);
  expect(alone(service({ type: "LoadBalancer" }))).toEqual(["warning annotation-ignored"]);
  expect(alone(service({ type: "LoadBalancer", loadBalancerClass: "service.k8s.aws/nlb" }))).toEqual([]);
  expect(verdicts({ autoMode: false, ...GROUPS }, [ingress])).toEqual(["warning ingressclass-missing"]);
});
