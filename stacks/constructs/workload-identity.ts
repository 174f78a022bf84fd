import type { Construct } from "constructs";
import { Failure } from "../../src/diagnostics/failure";
import type { ResolvedAddon } from "../../src/eks/addon-options";
import { addonRoleName, serviceAccountRoleName } from "../../src/eks/names";
import type { IamPermissions } from "../../src/eks/policies";
import { EksPodIdentityAssociation, IamOpenidConnectProvider } from "../hcl/aws-resources";
import { terraformName } from "../hcl/blocks";
import { crossStackValue } from "../hcl/cross-stack";
import { tf } from "../hcl/expression";
import { literals } from "../hcl/text";
import type { Cluster } from "./cluster";
import { Component } from "./component";
import { Role, trustService } from "./role";

const POD_IDENTITY_TRUST = trustService("pods.eks.amazonaws.com", "sts:TagSession");

/** AWS permissions for the pods of one service account. */
export interface ServiceAccountOptions extends IamPermissions {
  /** How pods get the role: EKS Pod Identity, or the cluster's OIDC provider. @default "podIdentity" */
  readonly identity?: "podIdentity" | "irsa";
  /** @default `<cluster>-<region>-pod-<namespace>_<name>` */
  readonly roleName?: string;
  /** The ARN of an existing role to use, in which case none is created. @default a new role */
  readonly roleArn?: string;
  /** With Pod Identity: a second role that the pods assume through the first (role chaining). @default none */
  readonly targetRoleArn?: string;
  /** With Pod Identity: whether to turn off session tags. @default false */
  readonly disableSessionTags?: boolean;
}

export interface ServiceAccountRole {
  /** The ARN, which can be used in any stack. With IRSA, the ServiceAccount must be annotated with it. */
  readonly roleArn: string;
  /** Absent if the role was given by its ARN. */
  readonly role?: Role;
  /** Absent with IRSA. */
  readonly association?: EksPodIdentityAssociation;
}

export interface WorkloadIdentityProps {
  readonly cluster: Cluster;
  /** The service accounts, by `NAMESPACE/NAME`. @default none */
  readonly serviceAccounts?: Readonly<Record<string, ServiceAccountOptions>>;
  /** Create the OIDC provider even if nothing uses it. @default false */
  readonly oidcProvider?: boolean;
}

/** The roles of service accounts, and what binds them to pods. */
export class WorkloadIdentity extends Component {
  /** By `NAMESPACE/NAME`. */
  readonly serviceAccounts = new Map<string, ServiceAccountRole>();
  private readonly cluster: Cluster;
  private provider?: IamOpenidConnectProvider;

  constructor(scope: Construct, id: string, props: WorkloadIdentityProps) {
    super(scope, id);
    this.cluster = props.cluster;
    if (props.oidcProvider) void this.oidcProvider;
    for (const [key, options] of Object.entries(props.serviceAccounts ?? {})) this.addServiceAccount(key, options);
  }

  /** The cluster's OIDC provider in IAM. It is created on first use. */
  get oidcProvider(): IamOpenidConnectProvider {
    return (this.provider ??= new IamOpenidConnectProvider(this, "cluster", {
      url: tf`${this.cluster.cluster}.identity[0].oidc[0].issuer`.text,
      clientIdList: ["sts.amazonaws.com"],
    }));
  }

  /** Gives the service account `key` (`NAMESPACE/NAME`) a role. This creates no ServiceAccount in the cluster. */
  addServiceAccount(key: string, options: ServiceAccountOptions = {}): ServiceAccountRole {
    if (this.serviceAccounts.has(key)) {
      throw new Failure(`Service account ${key} has a role already.`, "give it all its permissions in one place.");
    }
    const { cluster } = this;
    const [namespace = "", name = ""] = key.split("/");
    const id = terraformName("pod", namespace, name);
    const { targetRoleArn, disableSessionTags } = options;
    const provider = options.identity === "irsa" && this.oidcProvider;
    const role = options.roleArn
      ? undefined
      : new Role(this, id, {
          ...cluster.iam,
          name: options.roleName ?? serviceAccountRoleName(cluster, key),
          description: `Pods of service account ${key}`,
          trust: provider ? irsaTrust(provider, namespace, name) : POD_IDENTITY_TRUST,
          policies: options.policies,
          inline: {
            statements: options.statements ?? [],
            "target-role": targetRoleArn
              ? [{ Action: ["sts:AssumeRole", "sts:TagSession"], Resource: targetRoleArn }]
              : [],
          },
        });
    const roleArn = role
      ? crossStackValue(this, `${id}_role_arn`, tf`${role.resource}.arn`).text
      : String(options.roleArn);
    const binding = {
      clusterName: cluster.cluster.name,
      namespace,
      serviceAccount: name,
      ...literals({ roleArn, targetRoleArn }),
      disableSessionTags,
    };
    const association = provider ? undefined : new EksPodIdentityAssociation(this, `association.${id}`, binding);
    const account = { roleArn, role, association };
    this.serviceAccounts.set(key, account);
    return account;
  }
}

/** Creates an add-on's IAM role. Returns undefined for an add-on that has no role of its own. */
export function createAddonRole(scope: Construct, cluster: Cluster, { name, role }: ResolvedAddon): Role | undefined {
  if (!role) return undefined;
  return new Role(scope, terraformName("addon", name), {
    ...cluster.iam,
    name: addonRoleName(cluster, name),
    description: `Pods of add-on ${name}`,
    trust: POD_IDENTITY_TRUST,
    policies: role.policies,
    inline: { statements: role.statements },
  });
}

function irsaTrust(provider: IamOpenidConnectProvider, namespace: string, name: string): object {
  const claim = (key: string): unknown => tf`format("%s:%s", trimprefix(${provider}.url, "https://"), ${key})`;
  const subject = `system:serviceaccount:${namespace}:${name}`;
  return {
    Effect: "Allow",
    Principal: { Federated: tf`${provider}.arn` },
    Action: "sts:AssumeRoleWithWebIdentity",
    Condition: { StringEquals: tf`{(${claim("sub")}) = ${subject}, (${claim("aud")}) = "sts.amazonaws.com"}` },
  };
}
