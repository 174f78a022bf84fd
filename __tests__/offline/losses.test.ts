import { isAlreadyApproved } from "../../src/commands/deploy/approved-changes";
import { lossesOf, refusedLosses } from "../../src/commands/plan/losses";
import { parseRefusedLosses, describeRefusedLosses } from "../../src/eks/refusal-messages";
import { claim, object } from "../support/builders";
import { synth } from "../support/synth";

const resource = (address: string, actions: string[], before: object | null, after: object | null = null) => {
  const [type, name] = address.split(/[.[ ]/);
  return { address, mode: "managed" as const, type, name, change: { actions, before, after } };
};
const body = (manifest: object) => ({ yaml_body: JSON.stringify(manifest) });
const deleted = (manifest: object) => resource("kubectl_manifest.it", ["delete"], body(manifest));
const edited = (before: object, after: object) =>
  resource("kubectl_manifest.it", ["update"], body(before), body(after));
const namesOf = (changes: object[], facts: object = {}) =>
  lossesOf(changes as never, { config: {}, ...facts }).map(({ name }) => name);
const service = (type: string) => object("v1", "Service", "web", { spec: { type } });

test.each([
  ["a Deployment", deleted(object("apps/v1", "Deployment", "web")), []],
  ["a RoleBinding", deleted(object("rbac.authorization.k8s.io/v1", "RoleBinding", "web")), []],
  ["a Service without a load balancer", deleted(service("ClusterIP")), []],
  ["a route", resource("aws_route.nat", ["delete"], {}), []],
  ["a resource that is retained", resource("aws_s3_bucket.logs", ["forget"], {}), []],
  ["a Service with a load balancer", deleted(service("LoadBalancer")), ["Service/default/web"]],
  ["a Service's load balancer", edited(service("LoadBalancer"), service("ClusterIP")), ["Service/default/web"]],
  ["a kind that nobody listed", deleted(object("db.example.com/v1", "Cluster", "orders")), ["Cluster/orders"]],
  ["a namesake of a disposable kind", deleted(object("example.com/v1", "Job", "a")), ["Job/a"]],
  ["a type that nobody listed", resource("aws_s3_bucket.logs", ["delete"], {}), ["aws_s3_bucket.logs"]],
  ["a replacement", resource("aws_db_instance.a", ["create", "delete"], {}, {}), ["aws_db_instance.a"]],
])("%s: what is lost", (_title, change, names) => expect(namesOf([change])).toEqual(names));

test("a role is disposable, unless it was adopted", () => {
  const role = resource("aws_iam_role.role_shared", ["delete"], { name: "shared" });
  expect(namesOf([role])).toEqual([]);
  expect(namesOf([role], { config: { adopted: { roles: { shared: {} } } } })).toEqual(["aws_iam_role.role_shared"]);
});

test("a scale-down loses the claims of the pods that go, under whenScaled: Delete only", () => {
  const set = (replicas: number, whenScaled: string) =>
    object("apps/v1", "StatefulSet", "db", {
      spec: { replicas, volumeClaimTemplates: [claim("data")], persistentVolumeClaimRetentionPolicy: { whenScaled } },
    });
  const claims = ["data-db-0", "data-db-1", "data-dbx-1"].map((name) => claim(name, {}, { namespace: "default" }));
  const scaled = (policy: string) => namesOf([edited(set(2, policy), set(1, policy))], { claims });
  expect([scaled("Delete"), scaled("Retain")]).toEqual([["PersistentVolumeClaim/default/data-db-1"], []]);
});

test("a permission covers what goes with the thing, and the instances of an address", () => {
  const claims = [claim("data", {}, { namespace: "shop" })];
  const changes = [deleted(object("v1", "Namespace", "shop")), resource('aws_eip.nat["a"]', ["delete"], {})];
  const losses = lossesOf(changes, { config: {}, claims } as never);
  const refused = (allowLoss: string[], protect = true) =>
    refusedLosses(losses, { protect, allowLoss, autoMode: false }).map(({ name }) => name);
  expect(losses.map(({ name }) => name)).toContain("PersistentVolumeClaim/shop/data");
  expect(refused(["aws_eip.na"])).toEqual(["Namespace/shop", 'aws_eip.nat["a"]']);
  expect([refused(["Namespace/shop", "aws_eip.nat"]), refused([], false)]).toEqual([[], []]);
});

test("a refusal offers retain only for what can run on outside the stacks", () => {
  const losses = ["FargateProfile/jobs", "chart/db"].map((name) => ({ name, canBeRetained: true }));
  expect(parseRefusedLosses(describeRefusedLosses(losses))).toEqual([
    { ...losses[0], canBeRetained: false },
    losses[1],
  ]);
  expect(describeRefusedLosses([{ name: 'aws_eip.nat["a"]', canBeRetained: true }])).toContain(
    `--allow-loss 'aws_eip.nat["a"]'`,
  );
});

test("of all that the stacks make in AWS, these are not disposable", () => {
  const { cluster } = synth({ network: { flowLogs: { retentionDays: 30 } }, nodeGroups: { web: {} } });
  expect(cluster.locals.protected_resources).toEqual([
    "aws_cloudwatch_log_group.cluster",
    "aws_cloudwatch_log_group.flow_logs",
    "aws_eip.nat",
    "aws_kms_key.secrets",
  ]);
});

test("a second plan is asked about again if a value differs from that of the first", () => {
  const scaledTo = (after: unknown) => [
    {
      stack: "kube",
      address: "a",
      name: "a",
      effect: "destroys" as const,
      why: "",
      risks: [],
      fields: [{ path: ["spec", "replicas"], before: 10, after, risks: [] }],
    },
  ];
  expect(isAlreadyApproved(scaledTo(9), scaledTo(9))).toBe(true);
  expect(isAlreadyApproved(scaledTo(0), scaledTo("(known after deploy)"))).toBe(true);
  expect(isAlreadyApproved(scaledTo(0), scaledTo(9))).toBe(false);
});
