// Edits to the keys of the config, and what a plan has to show of each.
import { config, role } from "./builders";

/** What the lab's account has, for keys that name something that exists. */
export interface Existing {
  vpcId: string;
  subnets: string[];
  endpoint: string;
  otherVpc: object;
  securityGroup: string;
  image: string;
  template: string;
  /** Has the chart web 1.0.0. */
  repository: string;
}

export const policy = (name: string) => `arn:aws:iam::aws:policy/${name}`;
export const allow = (Action: string) => [{ Action, Resource: "*" }];
export const KEY = "arn:aws:kms:ap-northeast-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab";
export const TRUST_ALL = { Effect: "Allow", Principal: { AWS: "*" }, Action: "sts:AssumeRole" };
const PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGb9ECWmEzf6FQbrBZ9w7lshQhqowtrbLDFw4rXAxZuE";

export const DEPLOYED = config({
  version: "1.35",
  tags: { team: "a" },
  network: { zones: 2 },
  endpoint: { public: ["203.0.113.0/24"] },
  autoMode: { builtInPools: ["system"] },
  authenticationMode: "API_AND_CONFIG_MAP",
  variables: { size: "small" },
  access: [
    { principal: role("dev"), policy: "view", namespaces: ["a"] },
    { principal: role("admin"), policy: "cluster-admin" },
  ],
  serviceAccounts: { "default/api": { statements: allow("s3:GetObject") } },
  addons: { "metrics-server": {}, "aws-efs-csi-driver": {} },
  nodeGroups: { web: { size: { min: 1, desired: 1, max: 2 } }, own: { type: "selfManaged", size: 0 } },
  fargateProfiles: { old: { selectors: [{ namespace: "old" }] } },
  capabilities: { ack: { type: "ACK" } },
});

/** For each key: the path that the plan shows, where it is not the key, and the risks of that edit. */
type Shown = Record<string, [risks: string, path?: string]>;

export interface Round {
  title: string;
  /** The role that plans it, if not the creator. */
  caller?: string;
  edit(existing: Existing): object;
  shows: Shown;
}

export const ofGroup = (key: string, shows: Shown): Shown =>
  Object.fromEntries(
    Object.entries(shows).map(([name, [risks, path = name]]) => [
      `nodeGroups.*.${name}`,
      [risks, `nodeGroups.${key}.${path}`],
    ]),
  );

/** Each is planned against `DEPLOYED`. */
export const ROUNDS: Round[] = [
  {
    title: "the control plane and the network",
    edit: ({ securityGroup }) => ({
      tags: { team: "b" },
      protect: false,
      network: { zones: 3, nat: "perZone", endpoints: true },
      endpoint: { public: true, privateCidrs: ["10.9.0.0/16"], securityGroups: [securityGroup] },
      logging: { types: ["api"], retentionDays: 7 },
      upgradePolicy: "standard",
      autoMode: { builtInPools: [] },
      authenticationMode: "API",
      iam: { oidcProvider: true, permissionsBoundary: policy("PowerUserAccess") },
      drain: false,
      variables: { size: "large" },
    }),
    shows: {
      tags: ["", "tags.team"],
      protect: ["protection"],
      "network.zones": [""],
      "network.nat": [""],
      "network.endpoints": [""],
      "endpoint.public": ["exposure"],
      "endpoint.privateCidrs": ["exposure"],
      "endpoint.securityGroups": ["exposure"],
      "logging.types": ["audit"],
      "logging.retentionDays": ["audit"],
      upgradePolicy: [""],
      "autoMode.builtInPools": ["capacity"],
      authenticationMode: [""],
      "iam.oidcProvider": [""],
      "iam.permissionsBoundary": [""],
      drain: ["protection"],
      variables: ["", "data.size"],
    },
  },
  {
    title: "access, service accounts and add-ons",
    edit: () => ({
      endpoint: { public: true, private: false },
      allowLoss: ["Namespace/shop"],
      access: [
        { principal: role("dev"), policy: "view", namespaces: ["a", "b"], groups: ["devs"], username: "dev" },
        { principal: role("ops"), policies: [{ policy: "cluster-admin" }, { policy: "edit", namespaces: ["c"] }] },
      ],
      serviceAccounts: {
        "default/api": { statements: allow("s3:*"), policies: [policy("ReadOnlyAccess")], roleName: "api" },
        "default/old": { roleArn: role("old"), create: false },
        "default/new": { policies: [policy("ReadOnlyAccess")] },
      },
      addons: {
        "metrics-server": {
          version: "v0.8.0-eksbuild.1",
          configuration: { replicas: 1 },
          serviceAccountRoleArn: role("x"),
        },
        "aws-efs-csi-driver": {
          role: { policies: [policy("ReadOnlyAccess")], statements: allow("kms:*"), serviceAccount: "efs" },
        },
        "external-dns": { podIdentityRoles: { "external-dns": role("dns") } },
      },
    }),
    shows: {
      "endpoint.private": ["lockout"],
      allowLoss: ["protection"],
      "access.principal": ["access"],
      "access.policy": ["access"],
      "access.namespaces": ["access"],
      "access.groups": ["access"],
      "access.username": ["access"],
      "access.policies.policy": ["access", "access.policy"],
      "access.policies.namespaces": ["access", "access.namespaces"],
      "serviceAccounts.*.statements": ["access", "serviceAccounts.default/api.statements"],
      "serviceAccounts.*.policies": ["access", "serviceAccounts.default/api.policies"],
      "serviceAccounts.*.roleName": ["", "serviceAccounts.default/api.roleName"],
      "serviceAccounts.*.roleArn": ["access", "serviceAccounts.default/old.roleArn"],
      "serviceAccounts.*.create": ["", "metadata.name"],
      "addons.*.version": ["", "addons.metrics-server.version"],
      "addons.*.configuration": ["unknown", "addons.metrics-server.configuration.replicas"],
      "addons.*.serviceAccountRoleArn": ["access", "addons.metrics-server.serviceAccountRoleArn"],
      "addons.*.podIdentityRoles": ["access", "addons.external-dns.podIdentityRoles"],
      "addons.*.role.policies": ["access", "addons.aws-efs-csi-driver.role.policies"],
      "addons.*.role.statements": ["access", "addons.aws-efs-csi-driver.role.statements"],
      "addons.*.role.serviceAccount": ["access", "addons.aws-efs-csi-driver.podIdentityRoles.efs"],
    },
  },
  {
    title: "a managed group that is rolled",
    caller: "admin",
    edit: ({ securityGroup }) => ({
      creatorAdmin: false,
      serviceAccounts: { "default/api": { statements: allow("s3:GetObject"), identity: "irsa" } },
      nodeGroups: {
        own: { type: "selfManaged", size: 0 },
        web: {
          instanceTypes: ["t3.small"],
          size: { min: 2, desired: 3, max: 4 },
          amiRefresh: "today",
          disk: { sizeGiB: 20, iops: 4000, throughput: 200, kmsKeyArn: KEY },
          labels: { a: "b" },
          taints: [{ key: "k", value: "v", effect: "NoSchedule" }],
          tags: { cost: "web" },
          maxPods: 9,
          kubelet: { cpuManagerPolicy: "static" },
          policies: [policy("ReadOnlyAccess")],
          statements: allow("s3:*"),
          securityGroups: [securityGroup],
          userData: "echo hello",
          metadataHopLimit: 2,
          ssm: true,
          ssh: { publicKey: PUBLIC_KEY, cidrs: ["10.1.0.0/16"], securityGroups: [securityGroup] },
          update: { maxUnavailable: 2, force: true },
          nodeRepair: true,
        },
      },
    }),
    shows: {
      creatorAdmin: [""],
      "serviceAccounts.*.identity": ["access", "serviceAccounts.default/api.identity"],
      ...ofGroup("web", {
        instanceTypes: ["capacity"],
        "size.min": [""],
        "size.desired": [""],
        "size.max": [""],
        amiRefresh: [""],
        "disk.sizeGiB": ["capacity"],
        "disk.iops": [""],
        "disk.throughput": [""],
        "disk.kmsKeyArn": [""],
        labels: [""],
        "taints.key": ["capacity", "taints"],
        "taints.value": ["capacity", "taints"],
        "taints.effect": ["capacity", "taints"],
        tags: [""],
        maxPods: ["capacity"],
        kubelet: ["unknown"],
        policies: ["access"],
        statements: ["access"],
        securityGroups: ["exposure"],
        userData: ["unknown"],
        metadataHopLimit: ["access"],
        ssm: ["access"],
        "ssh.publicKey": ["access"],
        "ssh.cidrs": ["exposure"],
        "ssh.securityGroups": ["exposure"],
        "update.maxUnavailable": [""],
        "update.force": ["protection"],
        nodeRepair: [""],
      }),
    },
  },
  {
    title: "groups that are replaced",
    edit: ({ image }) => ({
      nodeGroups: {
        web: {
          size: { min: 1, desired: 1, max: 2 },
          capacityType: "spot",
          os: "bottlerocket",
          amiType: "BOTTLEROCKET_x86_64_FIPS",
          subnets: "public",
          disk: { type: "gp2" },
          roleName: "web-nodes",
          ssh: { keyName: "mine" },
          update: { maxUnavailablePercentage: 50 },
        },
        own: {
          type: "selfManaged",
          size: 0,
          ami: image,
          zones: ["ap-northeast-1a"],
          roleArn: role("theirs"),
          labels: { a: "b" },
        },
      },
    }),
    shows: {
      ...ofGroup("web", {
        capacityType: ["capacity"],
        os: [""],
        amiType: [""],
        subnets: ["exposure"],
        "disk.type": [""],
        roleName: [""],
        "ssh.keyName": ["access"],
        "update.maxUnavailablePercentage": [""],
      }),
      ...ofGroup("own", { ami: [""], zones: ["", "subnets"], roleArn: ["access"], labels: [""] }),
    },
  },
  {
    title: "an upgrade",
    edit: ({ template }) => ({
      version: "1.36",
      nodeGroups: {
        web: { size: { min: 1, desired: 1, max: 2 }, version: "1.36" },
        own: { type: "managed", size: 1, launchTemplate: { id: template, version: 1 } },
      },
    }),
    shows: {
      version: ["upgrade"],
      ...ofGroup("web", { version: [""] }),
      ...ofGroup("own", { type: [""], "launchTemplate.id": ["unknown"], "launchTemplate.version": ["unknown"] }),
    },
  },
  {
    title: "charts, secrets, a permission set and a folder's namespace",
    edit: ({ repository }) => ({
      access: [
        { permissionSet: "Admin", policy: "cluster-admin" },
        { principal: role("admin"), policy: "cluster-admin" },
      ],
      manifests: [{ path: "manifests", namespace: "shop" }],
      charts: {
        web: {
          chart: "web",
          repository,
          version: "1.0.0",
          namespace: "shop",
          valuesFiles: ["values.yaml"],
          values: { image: "web:2" },
        },
        slow: { chart: "web", repository, version: "1.0.0", timeoutSeconds: 60 },
      },
      secrets: {
        "shop/db": {
          data: { a: { secretsManager: "db", jsonKey: "a" }, b: { ssm: "/b" } },
          type: "example.com/db",
          labels: { a: "b" },
        },
      },
    }),
    shows: {
      "access.permissionSet": ["access", "access.principal"],
      "manifests.path": ["", "data.size"],
      "manifests.namespace": ["", "data.size"],
      ...Object.fromEntries(
        ["chart", "repository", "version", "namespace", "values"].map((key) => [
          `charts.*.${key}`,
          ["", `charts.web.${key}`],
        ]),
      ),
      "charts.*.timeoutSeconds": ["", "charts.slow.timeoutSeconds"],
      "charts.*.valuesFiles": ["", "charts.web.values.fromFile"],
      "secrets.*.data.*.secretsManager": ["", "secrets.shop/db.data.a.secretsManager"],
      "secrets.*.data.*.jsonKey": ["", "secrets.shop/db.data.a.jsonKey"],
      "secrets.*.data.*.ssm": ["", "secrets.shop/db.data.b.ssm"],
      "secrets.*.type": ["", "secrets.shop/db.type"],
      "secrets.*.labels": ["", "secrets.shop/db.labels"],
    },
  },
  {
    title: "an adopted role, and no manifests",
    edit: ({ endpoint, securityGroup }) => ({
      manifests: false,
      allowLoss: ["Namespace/shop"],
      adopted: {
        endpoint,
        roles: { "demo-ap-northeast-1-cluster": { trust: [TRUST_ALL], policies: [] } },
        resources: { "aws_security_group.adopted_nodes": securityGroup },
      },
    }),
    shows: {
      "adopted.resources": [""],
      manifests: ["", "data.size"],
      "adopted.roles.*.trust": ["access", "trust"],
      "adopted.roles.*.policies": ["", "policies"],
    },
  },
];

/** A cluster in a VPC that exists is deployed on its first two subnets, and planned with this. */
export const ON_EXISTING_NETWORK: Round = {
  title: "the subnets of a VPC that exists",
  edit: ({ vpcId, subnets }) => ({
    network: { vpcId, privateSubnets: subnets.slice(2), controlPlaneSubnets: subnets, podSubnets: subnets.slice(0, 2) },
    fargateProfiles: { jobs: { selectors: [{ namespace: "jobs" }], subnets: subnets.slice(2) } },
  }),
  shows: {
    "network.controlPlaneSubnets": [""],
    "network.podSubnets": ["exposure", "spec.podSubnetSelectorTerms"],
    "fargateProfiles.*.subnets": ["", "fargateProfiles.jobs.subnets"],
    "network.privateSubnets": ["exposure", "spec.subnetSelectorTerms"],
  },
};
