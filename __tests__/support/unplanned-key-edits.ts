// Edits that no plan shows: they are refused, or change no resource.
import { role } from "./builders";
import { DEPLOYED, type Existing, KEY, TRUST_ALL } from "./key-edits";

/** Edits that the stacks refuse, and the old value that the refusal names. */
export const REFUSED: Record<string, [edit: (existing: Existing) => object, says: RegExp]> = {
  name: [() => ({ name: "other" }), /named cluster demo/],
  region: [() => ({ region: "eu-west-1" }), /in ap-northeast-1 before/],
  ipFamily: [() => ({ ipFamily: "ipv6" }), /ipFamily cannot change: the running cluster has ipv4/],
  serviceCidr: [() => ({ serviceCidr: "192.168.0.0/16" }), /serviceCidr cannot change: the running cluster has \d/],
  secretsEncryption: [
    () => ({ secretsEncryption: KEY }),
    /secretsEncryption cannot change: the running cluster has true/,
  ],
  "network.cidr": [
    () => ({ network: { zones: 2, cidr: "10.1.0.0/16" } }),
    /network.cidr cannot change: the running cluster has 10.0.0.0/,
  ],
  "iam.clusterRoleName": [
    () => ({ iam: { clusterRoleName: "x" } }),
    /clusterRoleName .* has \/demo-ap-northeast-1-cluster/,
  ],
  "iam.clusterRoleArn": [
    () => ({ iam: { clusterRoleArn: role("x") } }),
    /clusterRoleArn cannot change: .*role\/demo-ap-northeast-1-cluster/,
  ],
  "iam.builtInNodeRoleName": [() => ({ iam: { builtInNodeRoleName: "x" } }), /builtInNodeRoleName .* has \/demo/],
  "iam.nodeRoleName": [() => ({ iam: { nodeRoleName: "x" } }), /demo-ap-northeast-1-nodes cannot become \/x/],
  "iam.path": [() => ({ iam: { path: "/x/" } }), /iam.path\) cannot change/],
  "network.vpcId": [
    ({ otherVpc }) => ({ network: otherVpc }),
    /network.vpcId cannot change: the running cluster has vpc-|cannot be destroyed/,
  ],
  existingCluster: [
    () => ({
      ...Object.fromEntries(
        Object.keys(DEPLOYED)
          .slice(2)
          .map((key) => [key, undefined]),
      ),
      variables: { size: "small" },
      existingCluster: true,
    }),
    /existingCluster/,
  ],
  "adopted.roles.*.path": [
    ({ endpoint }) => ({
      adopted: { endpoint, roles: { "demo-ap-northeast-1-cluster": { path: "/x/", trust: [TRUST_ALL] } } },
      // The guard of adopted roles would refuse first. Even with its permission, the cluster cannot change its role.
      allowLoss: ["aws_iam_role.cluster"],
    }),
    /iam.path\) cannot change/,
  ],
};

const S3 = { backend: "s3", bucket: "state" };
const CLOUD = { backend: "cloud", organization: "acme", applyRole: role("apply") };
const VPC = {
  vpcId: "vpc-0123456789abcdef0",
  privateSubnets: ["subnet-0123456789abcdef0", "subnet-0123456789abcdef1"],
};
const CHART = { chart: "oci://127.0.0.1/a", version: "1.0.0" };
const ADOPTED = { endpoint: "https://a" };

const within = (section: string, base: object, edits: object): Record<string, [object, object]> =>
  Object.fromEntries(
    Object.entries(edits).map(([key, value]) => [
      `${section}.${key}`,
      [{ [section]: base }, { [section]: { ...base, [key]: value } }],
    ]),
  );
const withLogin = (login: object) => ({
  charts: { a: { ...CHART, credentials: { username: "a", password: { ssm: "/a" }, ...login } } },
});
const loginEdits = (key: string): Record<string, [object, object]> => ({
  [`charts.*.credentials.${key}.secretsManager`]: [withLogin({}), withLogin({ [key]: { secretsManager: "b" } })],
  [`charts.*.credentials.${key}.ssm`]: [withLogin({}), withLogin({ [key]: { ssm: "/b" } })],
  [`charts.*.credentials.${key}.jsonKey`]: [withLogin({}), withLogin({ [key]: { ssm: "/a", jsonKey: "b" } })],
});
const waiver = (more: object): [object, object] => [
  {},
  { waivers: [{ rule: "upgrade-insight", reason: "a", ...more }] },
];

/** Keys that say where and how Terraform runs, each with a config before and after its edit. No resource may differ. */
export const INERT: Record<string, [object, object]> = {
  extends: [{}, { extends: "base.yaml" }],
  "charts.*.after": [{ charts: { a: CHART, b: CHART } }, { charts: { a: CHART, b: { ...CHART, after: ["a"] } } }],
  ...loginEdits("username"),
  ...loginEdits("password"),
  accountId: [{}, { accountId: "123456789012" }],
  // It only has Terraform forget what it names.
  retain: [{}, { retain: ["aws_efs_file_system.uploads"] }],
  formerClusters: [{}, { formerClusters: ["eu-west-1/old"] }],
  // It only chooses the size at which a new group starts.
  "nodeGroups.*.renamedFrom": [{ nodeGroups: { web: {} } }, { nodeGroups: { web: { renamedFrom: "old" } } }],
  "drain.timeoutSeconds": [{}, { drain: { timeoutSeconds: 5 } }],
  "waivers.rule": waiver({}),
  "waivers.reason": waiver({ reason: "b" }),
  "waivers.object": waiver({ object: "Insight/a" }),
  ...within("assumeRole", { arn: role("a") }, { arn: role("b"), externalId: "id", sessionName: "me" }),
  "state.backend": [{}, { state: S3 }],
  ...within("state", S3, { bucket: "other", prefix: "a", region: "eu-west-1", kmsKeyArn: KEY, roleArn: role("state") }),
  ...within("state", CLOUD, {
    organization: "other",
    hostname: "tfe.example.com",
    project: "Platform",
    outputs: "tfe_outputs",
    runTrigger: true,
    terraformVersion: "1.14.0",
  }),
  "state.workspaces.cluster": [{ state: CLOUD }, { state: { ...CLOUD, workspaces: { cluster: "a" } } }],
  "state.workspaces.kube": [{ state: CLOUD }, { state: { ...CLOUD, workspaces: { kube: "a" } } }],
  ...within("network", VPC, { publicSubnets: ["subnet-0123456789abcdef2"] }),
  ...within("adopted", ADOPTED, {
    endpoint: "https://b",
    logGroup: true,
    fromTerraformState: true,
    oidcProvider: "arn",
    addons: { coredns: "{}" },
    accessEntries: { [role("a")]: [] },
    nodeGroups: { web: "web-1" },
    podIdentities: { "a/b": "a-1" },
    fargateProfiles: ["jobs"],
  }),
  // These matter only while the group has the settings of its template, which `offline/hand-over` tests.
  ...Object.fromEntries(
    ["id", "version", "settings"].map((key) => [
      `adopted.launchTemplates.*.${key}`,
      [
        { adopted: ADOPTED },
        { adopted: { ...ADOPTED, launchTemplates: { web: { id: "a", version: 1, settings: {} } } } },
      ],
    ]),
  ),
};

/** Keys that are another spelling of an entry under `access`. */
export const AS_ACCESS: Record<string, [object, object]> = {
  "state.applyRole": [
    { state: CLOUD, access: [{ principal: role("b"), policy: "cluster-admin" }] },
    { state: { ...CLOUD, applyRole: role("b") }, access: [{ principal: role("apply"), policy: "cluster-admin" }] },
  ],
  "state.planRole": [
    { state: CLOUD, access: [{ principal: role("b"), policy: "admin-view" }] },
    { state: { ...CLOUD, planRole: role("b") } },
  ],
};
