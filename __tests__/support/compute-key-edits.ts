// Edits to the keys of the pods' network, accelerators, Fargate and hybrid nodes. Each is planned against `DEPLOYED`.
import { pick } from "es-toolkit/object/pick";
import { ARGO_CD, role } from "./builders";
import { allow, DEPLOYED, ofGroup, policy, type Round } from "./key-edits";

/** The keys of one named item, which all have this risk. */
const ofItem = (section: string, name: string, risk: string, keys: string): Round["shows"] =>
  Object.fromEntries(keys.split(" ").map((key) => [`${section}.*.${key}`, [risk, `${section}.${name}.${key}`]]));

const OVERRIDE = { nodeMonitoringCondition: "KernelReady", nodeUnhealthyReason: "ForkFailed" };

export const COMPUTE_ROUNDS: Round[] = [
  {
    title: "a pod range, flow logs and hybrid nodes",
    edit: () => ({
      network: {
        zones: 2,
        podCidr: "100.64.0.0/16",
        ipv6: true,
        hostnameType: "resource-name",
        flowLogs: { trafficType: "REJECT", retentionDays: 7 },
      },
      zonalShift: true,
      controlPlaneTier: "tier-xl",
      hybridNodes: {
        remoteNodeNetworks: ["10.80.0.0/16"],
        remotePodNetworks: ["10.85.0.0/16"],
        gatewayId: "tgw-0123456789abcdef0",
        roleArn: role("machines"),
      },
    }),
    shows: {
      "network.podCidr": [""],
      // The CNI's values hold the ids of subnets that are yet to be made.
      "addons.*.configuration": ["unknown", "addons.vpc-cni.configuration"],
      "network.ipv6": [""],
      "network.hostnameType": [""],
      "network.flowLogs.trafficType": [""],
      "network.flowLogs.retentionDays": [""],
      zonalShift: [""],
      controlPlaneTier: [""],
      // The plan does not judge any add-on's values, so the agent's DaemonSet for hybrid nodes is unknown too.
      hybridNodes: ["unknown", "addons.eks-pod-identity-agent.configuration.daemonsets.hybrid.create"],
      "hybridNodes.remoteNodeNetworks": ["exposure"],
      "hybridNodes.remotePodNetworks": ["exposure"],
      "hybridNodes.gatewayId": ["exposure"],
      "hybridNodes.roleArn": ["access", "hybridNodes.principal"],
    },
  },
  {
    title: "what is attached to the control plane",
    edit: () => ({
      network: { zones: 2, flowLogs: { bucketArn: "arn:aws:s3:::logs" } },
      access: [...DEPLOYED.access, { principal: role("elsewhere"), type: "EC2_LINUX" }],
      fargateProfiles: {
        jobs: { selectors: [{ namespace: "jobs", labels: { a: "b" } }], roleArn: role("pods") },
        old: { selectors: [{ namespace: "old" }], tags: { profile: "b" } },
      },
      identityProviders: {
        sso: {
          issuerUrl: "https://sso.example.com",
          clientId: "eks",
          requiredClaims: { a: "b" },
          usernameClaim: "email",
          usernamePrefix: "sso:",
          groupsClaim: "groups",
          groupsPrefix: "sso:",
        },
      },
      capabilities: {
        ack: {
          type: "ACK",
          policies: [policy("ReadOnlyAccess")],
          statements: allow("s3:*"),
          tags: { capability: "b" },
          accessPolicies: [{ policy: "edit", namespaces: ["a"] }],
        },
        kro: { type: "KRO", roleArn: role("kro") },
        argo: { ...ARGO_CD, argoCd: pick(ARGO_CD.argoCd, ["idcInstanceArn", "vpceIds"]) },
      },
      serviceAccounts: {
        "default/api": {
          statements: allow("s3:GetObject"),
          targetRoleArn: role("target"),
          disableSessionTags: true,
          labels: { a: "b" },
          annotations: { c: "d" },
        },
      },
      addons: { "metrics-server": { tags: { addon: "b" } }, "aws-efs-csi-driver": {} },
      nodeGroups: {
        ...DEPLOYED.nodeGroups,
        web: {
          size: { min: 1, desired: 1, max: 2 },
          nodeRepair: { maxUnhealthyNodeThresholdPercentage: 20, maxParallelNodesRepairedPercentage: 50 },
        },
      },
    }),
    shows: {
      "network.flowLogs.bucketArn": ["exposure"],
      "access.type": [""],
      "fargateProfiles.*.selectors.namespace": ["", "fargateProfiles.jobs.selectors"],
      "fargateProfiles.*.selectors.labels": ["", "fargateProfiles.jobs.selectors"],
      ...ofItem("fargateProfiles", "jobs", "", "roleArn"),
      "fargateProfiles.*.tags": ["", "tags.profile"],
      ...ofItem("identityProviders", "sso", "access", "issuerUrl clientId requiredClaims"),
      ...ofItem("identityProviders", "sso", "access", "usernameClaim usernamePrefix groupsClaim groupsPrefix"),
      ...ofItem("capabilities", "ack", "access", "policies statements"),
      ...ofItem("capabilities", "kro", "access", "type"),
      ...ofItem("capabilities", "ack", "access", "accessPolicies.policy accessPolicies.namespaces"),
      ...ofItem("capabilities", "argo", "", "argoCd.vpceIds"),
      "capabilities.*.tags": ["", "tags.capability"],
      ...ofItem("capabilities", "kro", "", "roleArn"),
      ...ofItem("serviceAccounts", "default/api", "access", "targetRoleArn disableSessionTags"),
      "serviceAccounts.*.labels": ["", "metadata.labels"],
      "serviceAccounts.*.annotations": ["", "metadata.annotations"],
      "addons.*.tags": ["", "tags.addon"],
      ...ofGroup("web", {
        "nodeRepair.maxUnhealthyNodeThresholdPercentage": ["", "nodeRepair"],
        "nodeRepair.maxParallelNodesRepairedPercentage": ["", "nodeRepair"],
      }),
    },
  },
  {
    title: "security groups, an update strategy, an add-on's namespace and Argo CD",
    edit: ({ securityGroup }) => ({
      securityGroupRules: [
        { from: securityGroup, to: "cluster" },
        { from: "cluster", to: securityGroup, type: "egress", protocol: "tcp", ports: 5432 },
      ],
      addons: { ...DEPLOYED.addons, "external-dns": { namespace: "dns" } },
      capabilities: { ...DEPLOYED.capabilities, argo: ARGO_CD },
      nodeGroups: {
        own: { type: "selfManaged", size: 0, securityGroups: [securityGroup], clusterSecurityGroup: false },
        web: { size: { min: 1, desired: 1, max: 2 }, update: { updateStrategy: "MINIMAL" } },
      },
    }),
    shows: {
      ...Object.fromEntries(
        ["from", "to", "type", "protocol", "ports"].map((key) => [
          `securityGroupRules.${key}`,
          ["exposure", "securityGroupRules.from"],
        ]),
      ),
      "addons.*.namespace": ["", "addons.external-dns.namespace"],
      ...ofItem("capabilities", "argo", "access", "argoCd.idcInstanceArn"),
      ...ofItem("capabilities", "argo", "", "argoCd.idcRegion argoCd.namespace"),
      ...Object.fromEntries(
        ["role", "identities.type", "identities.id"].map((key) => [
          `capabilities.*.argoCd.rbacRoleMappings.${key}`,
          ["access", "capabilities.argo.argoCd.rbacRoleMappings"],
        ]),
      ),
      ...ofGroup("web", { "update.updateStrategy": ["capacity"] }),
      ...ofGroup("own", { clusterSecurityGroup: ["exposure", "securityGroups"] }),
    },
  },
  {
    title: "a group's hardware, purchase, repair and bootstrap",
    edit: ({ image }) => ({
      nodeGroups: {
        web: {
          size: { min: 1, desired: 1, max: 2 },
          instanceTypes: ["c6id.32xlarge"],
          zones: ["ap-northeast-1a"],
          efa: true,
          localNvme: true,
          placementGroup: true,
          capacityReservation: "cr-0123456789abcdef0",
          nodeRepair: {
            maxUnhealthyNodeThresholdCount: 2,
            maxParallelNodesRepairedCount: 1,
            nodeRepairConfigOverrides: [{ ...OVERRIDE, minRepairWaitTimeMins: 10, repairAction: "Reboot" }],
          },
        },
        own: {
          type: "selfManaged",
          size: 0,
          ami: image,
          bootstrapCommand: "/etc/eks/bootstrap.sh demo",
          instancesDistribution: {
            onDemandBaseCapacity: 1,
            onDemandPercentageAboveBaseCapacity: 50,
            spotAllocationStrategy: "lowest-price",
            spotInstancePools: 3,
            spotMaxPrice: 0.5,
          },
        },
      },
    }),
    shows: {
      ...ofItem("nodeGroups", "web", "", "efa localNvme placementGroup capacityReservation"),
      ...ofGroup("web", {
        "nodeRepair.maxUnhealthyNodeThresholdCount": ["", "nodeRepair"],
        "nodeRepair.maxParallelNodesRepairedCount": ["", "nodeRepair"],
        ...Object.fromEntries(
          [...Object.keys(OVERRIDE), "minRepairWaitTimeMins", "repairAction"].map((key) => [
            `nodeRepair.nodeRepairConfigOverrides.${key}`,
            ["", "nodeRepair"],
          ]),
        ),
      }),
      ...ofGroup("own", {
        bootstrapCommand: ["unknown"],
        "instancesDistribution.onDemandBaseCapacity": ["capacity"],
        "instancesDistribution.onDemandPercentageAboveBaseCapacity": ["capacity"],
        "instancesDistribution.spotAllocationStrategy": ["capacity"],
        "instancesDistribution.spotInstancePools": ["capacity"],
        "instancesDistribution.spotMaxPrice": ["capacity"],
      }),
    },
  },
];
