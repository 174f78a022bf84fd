import { Clock } from "../../lab/clock";
import { AccessEntries } from "../../lab/eks/access-entries";
import {
  checkAccessEntriesEnabled,
  type AccessEntryRequest,
  validatePolicyAssociation,
  validateAccessEntry,
  accessPolicyArnOf,
} from "../../lab/eks/rules/access";

const principalArn = "arn:aws:iam::123456789012:role/teams/shop";
const foreign = "arn:aws:iam::111122223333:role/teams/shop";
const newEntries = () =>
  new AccessEntries({ name: "demo", arn: "arn:aws:eks:us-east-1:123456789012:cluster/demo" }, new Clock());

test.each<[string, Partial<AccessEntryRequest>]>([
  ["system:masters is invalid", { kubernetesGroups: ["system:masters"] }],
  ["cannot start with eks:", { username: "eks:me" }],
  ["not the ARN of an IAM role or user", { principalArn: "arn:aws:sts::123456789012:assumed-role/shop/me" }],
  ["service-linked role", { principalArn: "arn:aws:iam::123456789012:role/aws-service-role/x.amazonaws.com/X" }],
  ["own account", { type: "EC2", principalArn: foreign }],
  ["neither a username nor", { type: "EC2_LINUX", kubernetesGroups: ["nodes"] }],
  ["type must be one of", { type: "AUTO" }],
])("CreateAccessEntry refuses with: %s", (message, request) => {
  expect(() => validateAccessEntry({ principalArn, ...request }, true)).toThrow(message);
});

test("a principal must exist, unless it is in another account", () => {
  expect(() => validateAccessEntry({ principalArn }, false)).toThrow("invalid principal");
  expect(validateAccessEntry({ principalArn: foreign }, false).username).toBe(
    "arn:aws:sts::111122223333:assumed-role/shop/{{SessionName}}",
  );
});

test("a cluster in CONFIG_MAP mode has no entry calls", () => {
  expect(() => checkAccessEntriesEnabled({ accessConfig: { authenticationMode: "CONFIG_MAP" } })).toThrow(
    "must be set to one of",
  );
});

test("of the node types only EC2 takes a policy, and only the Auto Mode one", () => {
  const associate = (type: string, policy: Parameters<typeof accessPolicyArnOf>[1]) => () =>
    validatePolicyAssociation({ principalArn, type }, accessPolicyArnOf("aws", policy), { type: "cluster" });
  expect(associate("EC2", "AmazonEKSAutoNodePolicy")()).toEqual({ type: "cluster", namespaces: [] });
  expect(associate("EC2", "AmazonEKSViewPolicy")).toThrow('type of "STANDARD"');
  expect(associate("EC2_LINUX", "AmazonEKSAutoNodePolicy")).toThrow('type of "STANDARD"');
});

test("an association needs a known policy and a scope that agrees with itself", () => {
  const entry = { principalArn, type: "STANDARD" };
  const view = accessPolicyArnOf("aws", "AmazonEKSViewPolicy");
  expect(() => validatePolicyAssociation(entry, `${view}2`, { type: "cluster" })).toThrow("could not be found");
  expect(() => validatePolicyAssociation(entry, view, { type: "namespace" })).toThrow("lists namespaces");
  expect(() => validatePolicyAssociation(entry, view, { type: "cluster", namespaces: ["shop"] })).toThrow(
    "lists namespaces",
  );
});

test("an entry that EKS made cannot be declared again, and EKS reuses it", () => {
  const entries = newEntries();
  const ensure = () => entries.ensure({ arn: principalArn, id: "ID" }, "EC2", "AmazonEKSAutoNodePolicy");
  ensure();
  ensure();
  expect(entries.all()).toHaveLength(1);
  expect(() => entries.add({ principalArn }, "ID")).toThrow("already in use");
});

test("a role made again under its old name is not admitted", () => {
  const entries = newEntries();
  const record = entries.add({ principalArn }, "FIRST");
  const arn = "arn:aws:sts::123456789012:assumed-role/shop/me";
  expect(entries.findForCaller({ arn, id: "FIRST" })).toBe(record);
  expect(entries.findForCaller({ arn, id: "SECOND" })).toBeUndefined();
});

test("a role of another account is admitted by account and name", () => {
  const entries = newEntries();
  const record = entries.add({ principalArn: foreign });
  expect(entries.findForCaller({ arn: "arn:aws:sts::111122223333:assumed-role/shop/me", id: "ANY" })).toBe(record);
  expect(entries.findForCaller({ arn: "arn:aws:sts::123456789012:assumed-role/shop/me", id: "ANY" })).toBeUndefined();
});

test("a new entry, and then a new policy, each take some seconds to hold", () => {
  let seconds = 0;
  const entries = new AccessEntries({ name: "demo", arn: "arn" }, { now: () => new Date(seconds * 1000) } as Clock);
  const policiesAt = (time: number) => {
    seconds = time;
    return entries.findPropagated({ arn: principalArn, id: "ID" })?.policies.size;
  };
  entries.add({ principalArn, type: "STANDARD" }, "ID");
  expect([policiesAt(9), policiesAt(10)]).toEqual([undefined, 0]);
  entries.associate(principalArn, accessPolicyArnOf("aws", "AmazonEKSViewPolicy"), { type: "cluster" });
  expect([policiesAt(19), policiesAt(20)]).toEqual([0, 1]);
});
