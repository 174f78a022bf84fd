import fc from "fast-check";
import { stringify as toml } from "smol-toml";

const { boolean, constant, constantFrom, dictionary, integer, oneof, subarray, uniqueArray } = fc;
const some = <T>(model: { [K in keyof T]: fc.Arbitrary<T[K]> }, ...requiredKeys: (keyof T)[]) =>
  fc.record(model, { requiredKeys, noNullPrototype: true });
const mapOf = <T>(key: fc.Arbitrary<string>, value: fc.Arbitrary<T>, minKeys = 0) =>
  dictionary(key, value, { minKeys, maxKeys: 3, noNullPrototype: true });
const merged = (...parts: fc.Arbitrary<object>[]) => fc.tuple(...parts).map((all) => Object.assign({}, ...all));
const pick = <T>(...items: T[]) => subarray(items, { minLength: 1 });

const ACCOUNT = "111122223333";
const KEY = `arn:aws:kms:ap-northeast-1:${ACCOUNT}:key/1234abcd`;
const ZONES = ["ap-northeast-1a", "ap-northeast-1c", "ap-northeast-1d"];
const PRIVATE = ["subnet-0000000a", "subnet-0000000b"];
const PUBLIC = ["subnet-0000000c", "subnet-0000000d"];
const role = (name: string) => `arn:aws:iam::${ACCOUNT}:role/${name}`;

const word = oneof(fc.stringMatching(/^[a-z][a-z0-9]{0,8}$/), constantFrom("yes", "no", "on", "null", "007", "1e3"));
const text = oneof(word, fc.string({ minLength: 1 }), constantFrom('${HOME} %{x} $${y} \\n "q"', "a: b # c", "1.30"));
const tags = mapOf(word, oneof(word, constantFrom("", "a: b", "1.30", "@é/+=")));
const policies = subarray(["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess", `arn:aws:iam::${ACCOUNT}:policy/x/own`]);
const statement = some(
  {
    Effect: constantFrom("Allow", "Deny"),
    Action: oneof(
      word.map((each) => `s3:${each}`),
      pick("s3:Get*", "s3:List*"),
    ),
    Resource: text.map((key) => `arn:aws:s3:::${key.replace("HOME", "aws:username")}`),
  },
  "Action",
  "Resource",
);
const statements = uniqueArray(statement, { maxLength: 2, selector: ({ Action }) => String(Action) });
const ownRole = some({ policies, statements, roleName: word });
const rights = oneof(ownRole, some({ roleArn: word.map(role) }, "roleArn"));

const size = oneof(
  integer({ min: 0, max: 5 }),
  fc
    .tuple(integer({ min: 0, max: 3 }), integer({ min: 0, max: 3 }), integer({ min: 1, max: 3 }))
    .chain(([min, a, b]) => some({ min: constant(min), desired: constant(min + a), max: constant(min + a + b) })),
);
const taint = some({ key: word, value: word, effect: constantFrom("NoSchedule", "NoExecute") }, "key", "effect");
const disk = oneof(
  some({ sizeGiB: integer({ min: 20, max: 999 }), throughput: constant(250), kmsKeyArn: constant(KEY) }),
  constant({ type: "io2", iops: 4000 }),
);
const kind = oneof(
  constant({ type: "selfManaged" }),
  some({ nodeRepair: boolean(), update: constantFrom({ maxUnavailable: 1 }, { maxUnavailablePercentage: 50 }) }),
);
const image = oneof(
  some({ userData: text.map((line) => `echo ${line}\nexit 0\n`), kubelet: mapOf(word, oneof(text, integer())) }),
  some({ os: constant("bottlerocket"), userData: text.map((motd) => toml({ settings: { motd } })) }, "os"),
);
const key = constantFrom<object>({ keyName: "ops" }, { publicKey: "ssh-ed25519 AAAAC3Nz ops@example.com" });
const fromGroups = merged(key, constant({ securityGroups: ["sg-0000000a"] }));
const placement = (hasIds: boolean) =>
  oneof(
    some({ subnets: constant("private"), zones: pick(...ZONES), ssh: oneof(key, fromGroups, constant("ops")) }),
    some(
      { subnets: constant("public"), ssh: oneof(merged(key, constant({ cidrs: ["0.0.0.0/0"] })), fromGroups) },
      "subnets",
    ),
    hasIds ? some({ subnets: oneof(pick(...PRIVATE), pick(...PUBLIC)) }) : constant({}),
  );

const group = (hasIds: boolean) =>
  merged(
    kind,
    image,
    placement(hasIds),
    oneof(rights, merged(ownRole, some({ ssm: boolean() }))),
    some({
      size,
      disk,
      tags,
      labels: mapOf(word, word),
      maxPods: integer({ min: 1, max: 250 }),
      instanceTypes: pick("m5.large", "c6i.xlarge", "t3.medium"),
      capacityType: constantFrom("spot", "onDemand"),
      ami: constant("ami-0123456789abcdef0"),
      taints: uniqueArray(taint, { maxLength: 2, selector: (each) => each.key }),
      securityGroups: subarray(["sg-0000000b", "sg-0000000c"]),
      metadataHopLimit: constantFrom(1, 2),
    }),
  );

const grant = some({ policy: constantFrom("admin", "edit", "view"), namespaces: pick("a", "dev-*") }, "policy");
const entry = merged(
  some({ principal: word.map(role), groups: subarray(["ops", "dev"]), username: word }, "principal"),
  oneof(grant, constant({ policies: [{ policy: "view" }, { policy: "edit", namespaces: ["shop"] }] })),
);
const addon = some({ version: constant("v1.2.3-eksbuild.1"), configuration: mapOf(word, oneof(text, boolean())) });
const addonRole = constant({ role: { policies: [`arn:aws:iam::${ACCOUNT}:policy/own`] } });

const common = some({
  tags,
  access: uniqueArray(entry, { maxLength: 2, selector: ({ principal }) => principal }),
  serviceAccounts: mapOf(
    word.map((name) => `shop/${name}`),
    merged(rights, some({ identity: constantFrom("irsa", "podIdentity"), create: boolean() })),
  ),
  addons: some({
    "metrics-server": addon,
    "vpc-cni": addon,
    "aws-ebs-csi-driver": merged(addon, oneof(addonRole, constant({}))),
  }),
});

const controlPlane = some(
  {
    secretsEncryption: constantFrom<unknown>(false, KEY),
    autoMode: oneof(boolean(), some({ builtInPools: subarray(["general-purpose", "system"]) })),
    creatorAdmin: boolean(),
    authenticationMode: constantFrom("API", "API_AND_CONFIG_MAP"),
    endpoint: some({ public: oneof(boolean(), pick("203.0.113.0/24", "198.51.100.7/32")) }),
    logging: some({ types: pick("api", "audit", "scheduler"), retentionDays: constantFrom(0, 7, 365) }),
    upgradePolicy: constantFrom("standard", "extended"),
    serviceCidr: constant("172.20.0.0/16"),
    iam: some({ oidcProvider: boolean(), permissionsBoundary: constant(`arn:aws:iam::${ACCOUNT}:policy/limit`) }),
  },
  "secretsEncryption",
);
const madeNetwork = oneof(
  some(
    {
      network: some(
        { cidr: constant("10.8.0.0/18"), zones: constant(ZONES), nat: constantFrom("single", "perZone") },
        "zones",
      ),
    },
    "network",
  ),
  constant({ network: { zones: ZONES, nat: "none", endpoints: ["ssm"] }, endpoint: { public: false } }),
);
const theirNetwork = constant({ network: { vpcId: "vpc-0000000a", privateSubnets: PRIVATE, publicSubnets: PUBLIC } });
// One group that can run add-ons, as `check` demands.
const groups = (hasIds: boolean) =>
  mapOf(word, group(hasIds)).map((all) => ({ nodeGroups: { ...all, "system-nodes": {} } }));

/** Configs that use only what eksctl can say. */
export const sayableConfigs = merged(
  some({ name: word, region: constant("ap-northeast-1") }, "name", "region"),
  common,
  oneof(
    merged(constant({ version: "1.36" }), controlPlane, madeNetwork, groups(false)),
    merged(constant({ version: "1.35" }), controlPlane, theirNetwork, groups(true)),
    merged(constant({ version: "1.35", addons: { "vpc-cni": false } }), controlPlane, theirNetwork, groups(true)),
    merged(constant({ existingCluster: true }), groups(true)),
  ),
);
