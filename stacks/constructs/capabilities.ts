import type { Construct } from "constructs";
import { accessPolicyArn, policyGrantsOf, type ScopedPolicy } from "../../src/eks/access";
import { accountWideName } from "../../src/eks/names";
import type { IamPermissions } from "../../src/eks/policies";
import { partitionOf } from "../../src/eks/regions";
import { rawResource, terraformName } from "../hcl/blocks";
import { type Block, tf } from "../hcl/expression";
import { literals } from "../hcl/text";
import type { Cluster } from "./cluster";
import { Component } from "./component";
import { Role, trustService } from "./role";

export interface ArgoCdOptions {
  /** The IAM Identity Center instance that users sign in with. */
  readonly idcInstanceArn: string;
  /** @default the cluster's region */
  readonly idcRegion?: string;
  /** @default "argocd" */
  readonly namespace?: string;
  /** @default none */
  readonly rbacRoleMappings?: readonly { role: string; identities: readonly { type: string; id: string }[] }[];
  /** @default a public endpoint */
  readonly vpceIds?: readonly string[];
}

export interface CapabilityOptions extends IamPermissions {
  readonly type: "ACK" | "ARGOCD" | "KRO";
  /** Required for the type `ARGOCD`. */
  readonly argoCd?: ArgoCdOptions;
  /** The ARN of an existing role to use, in which case none is created. @default a new role */
  readonly roleArn?: string;
  /** The capability's permissions in the cluster, in addition to those that EKS gives it. @default none */
  readonly accessPolicies?: readonly ScopedPolicy[];
  /** @default none */
  readonly tags?: Readonly<Record<string, string>>;
}

export interface CapabilitiesProps {
  readonly cluster: Cluster;
  /** The capabilities, by name. */
  readonly capabilities: Readonly<Record<string, CapabilityOptions>>;
}

/** Controllers that EKS runs for the cluster, each with its role. */
export class Capabilities extends Component {
  readonly resources: Block[] = [];

  constructor(scope: Construct, id: string, { cluster, capabilities }: CapabilitiesProps) {
    super(scope, id);
    for (const [name, options] of Object.entries(capabilities)) this.add(cluster, name, options);
  }

  private add(cluster: Cluster, name: string, options: CapabilityOptions): void {
    const id = terraformName("capability", name);
    const role = options.roleArn
      ? undefined
      : new Role(this, id, {
          ...cluster.iam,
          name: accountWideName(cluster, `capability-${name}`),
          description: `EKS capability ${name}`,
          trust: trustService("capabilities.eks.amazonaws.com", "sts:TagSession"),
          policies: options.policies,
          inline: { statements: options.statements ?? [] },
        });
    const cluster_name = tf`${cluster.cluster}.name`;
    const arn = role ? tf`${role.resource}.arn` : tf`${options.roleArn}`;
    const attributes = {
      cluster_name,
      capability_name: name,
      type: options.type,
      role_arn: arn,
      configuration: options.argoCd && { argo_cd: literals(argoCdBlockOf(options.argoCd)) },
      // EKS supports only this policy: the resources that the capability created are kept when it is deleted.
      delete_propagation_policy: "RETAIN",
      tags: Object.keys(options.tags ?? {}).length ? literals(options.tags) : undefined,
    };
    const capability = rawResource(this, "aws_eks_capability", id, attributes, { dependsOn: role?.resources });
    this.resources.push(capability);

    for (const { policyName, namespaces } of policyGrantsOf({ policies: options.accessPolicies })) {
      const grant = {
        cluster_name,
        principal_arn: arn,
        policy_arn: accessPolicyArn(partitionOf(cluster.region), policyName),
        access_scope: { type: namespaces ? "namespace" : "cluster", namespaces },
      };
      // EKS creates the role's access entry together with the capability.
      rawResource(this, "aws_eks_access_policy_association", `${id}_${policyName}`, grant, {
        dependsOn: [capability],
      });
    }
  }
}

function argoCdBlockOf({ idcInstanceArn, idcRegion, namespace, rbacRoleMappings, vpceIds }: ArgoCdOptions): object {
  return {
    namespace,
    aws_idc: { idc_instance_arn: idcInstanceArn, idc_region: idcRegion },
    rbac_role_mapping: rbacRoleMappings?.map(({ role, identities }) => ({ role, identity: identities })),
    network_access: vpceIds && { vpce_ids: vpceIds },
  };
}
