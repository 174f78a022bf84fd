import { DEFAULTS } from "../../src/eks/defaults";
import type { HybridNodesOptions } from "../../src/eks/hybrid-nodes";
import { type ClusterId, defaultRoleNames } from "../../src/eks/names";
import type { Network } from "./network";
import type { IamSettings } from "./role";

export interface EndpointOptions {
  /** Who reaches the API from the internet: everyone, no one, or these ranges. @default true */
  readonly public?: boolean | readonly string[];
  /** Serve the API inside the VPC too. @default true */
  readonly private?: boolean;
  /** Ranges, besides the nodes, that may reach the private endpoint. @default none */
  readonly privateCidrs?: readonly string[];
  /** Groups of your own for the control plane's network interfaces. @default none */
  readonly securityGroups?: readonly string[];
}

export interface ControlPlaneProps extends ClusterId {
  /** The Kubernetes version, such as "1.36". */
  readonly version: string;
  readonly network: Network;
  /** EKS Auto Mode, and the built-in pools that EKS creates and owns. @default on, with both pools */
  readonly autoMode?: boolean | { readonly builtInPools: readonly string[] };
  /** Fixed once deployed. The network must have the same. @default "ipv4" */
  readonly ipFamily?: "ipv4" | "ipv6";
  /** The range of IPv4 Services. Fixed once deployed. @default chosen by EKS */
  readonly serviceCidr?: string;
  /** @default public and private */
  readonly endpoint?: EndpointOptions;
  /** `true` creates a KMS key; an ARN uses yours. @default true */
  readonly secretsEncryption?: boolean | string;
  /** Whether to grant the cluster's role permissions on the key of `secretsEncryption`. @default true */
  readonly grantSecretsKey?: boolean;
  /** The KMS keys that NodeClasses and StorageClasses name. @default none */
  readonly volumeKeys?: readonly string[];
  /** @default the api, audit and authenticator logs, for 90 days */
  readonly logging?: { readonly types?: readonly string[]; readonly retentionDays?: number };
  /** @default "extended" */
  readonly upgradePolicy?: "extended" | "standard";
  /** @default "API" */
  readonly authenticationMode?: "API" | "API_AND_CONFIG_MAP";
  /** Refuse to delete or replace the cluster, or to drop Auto Mode or a built-in pool. @default true */
  readonly protect?: boolean;
  /** What may be deleted despite `protect`: `autoMode`, or `NodePool/NAME`. @default nothing */
  readonly allowLoss?: readonly string[];
  /** The settings for every IAM role of the cluster. @default the path `/`, and no boundary */
  readonly iam?: IamSettings;
  /** @default `<name>-<region>-cluster` */
  readonly roleName?: string;
  /** The ARN of an existing role to use, in which case none is created. @default a new role */
  readonly roleArn?: string;
  /** Grants the role the permissions that the control plane needs to assign IPs to Windows pods. @default false */
  readonly hasWindowsNodes?: boolean;
  /** @default false */
  readonly zonalShift?: boolean;
  /** `standard`, or a provisioned tier such as `tier-xl`. @default left as it is */
  readonly controlPlaneTier?: string;
  /** The networks of hybrid nodes. @default none */
  readonly hybridNodes?: HybridNodesOptions;
  /** The role of the built-in pools. @default `<name>-<region>-builtin-nodes` */
  readonly builtInNodeRoleName?: string;
  /** Tags for the security group that EKS creates, which the provider's default tags do not reach. @default none */
  readonly securityGroupTags?: Record<string, string>;
}

type PropsWithoutDefault =
  "serviceCidr" | "roleArn" | "hasWindowsNodes" | "zonalShift" | "controlPlaneTier" | "hybridNodes";

/** The props with every default filled in. */
export interface ControlPlaneSettings
  extends
    Required<Omit<ControlPlaneProps, PropsWithoutDefault | "autoMode" | "endpoint" | "logging">>,
    Pick<ControlPlaneProps, PropsWithoutDefault> {
  autoMode: Exclude<ControlPlaneProps["autoMode"], true | undefined>;
  endpoint: Required<EndpointOptions>;
  logging: Required<NonNullable<ControlPlaneProps["logging"]>>;
}

export function controlPlaneSettings(props: ControlPlaneProps): ControlPlaneSettings {
  const { autoMode = true, endpoint = {}, logging = {} } = props;
  const roleNames = defaultRoleNames(props);
  return {
    ...props,
    autoMode: autoMode && { builtInPools: (autoMode === true ? DEFAULTS : autoMode).builtInPools.toSorted() },
    ipFamily: props.ipFamily ?? DEFAULTS.ipFamily,
    endpoint: {
      public: endpoint.public ?? true,
      private: endpoint.private ?? true,
      privateCidrs: endpoint.privateCidrs ?? [],
      securityGroups: endpoint.securityGroups ?? [],
    },
    secretsEncryption: props.secretsEncryption ?? true,
    grantSecretsKey: props.grantSecretsKey ?? true,
    volumeKeys: props.volumeKeys ?? [],
    logging: {
      types: logging.types ?? DEFAULTS.logTypes,
      retentionDays: logging.retentionDays ?? DEFAULTS.logRetentionDays,
    },
    upgradePolicy: props.upgradePolicy ?? DEFAULTS.upgradePolicy,
    authenticationMode: props.authenticationMode ?? DEFAULTS.authenticationMode,
    protect: props.protect ?? true,
    allowLoss: props.allowLoss ?? [],
    iam: props.iam ?? {},
    roleName: props.roleName ?? roleNames.cluster,
    builtInNodeRoleName: props.builtInNodeRoleName ?? roleNames.builtInNodes,
    securityGroupTags: props.securityGroupTags ?? {},
  };
}
