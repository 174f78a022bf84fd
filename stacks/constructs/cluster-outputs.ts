import { DataAwsEksClusters } from "@cdktf/provider-aws/lib/data-aws-eks-clusters";
import { TerraformOutput, TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { valueAt } from "../../src/data/values";
import type { ClusterId } from "../../src/eks/names";
import { DEPLOY_CLUSTER_FIRST } from "../../src/eks/refusal-messages";
import type { StateLocation } from "../../src/eks/state-location";
import { CLUSTER_OWNER_TAG } from "../../src/eks/tags";
import { onlyIf, rawDataSource } from "../hcl/blocks";
import { Expr, tf } from "../hcl/expression";
import { remoteState } from "../hcl/remote-state";
import { text } from "../hcl/text";
import type { AutoMode } from "./auto-mode";
import type { Cluster } from "./cluster";
import { Component } from "./component";

/**
 * The outputs of stack `cluster`. All are always declared, so that stack `kube` can start to use one without a deploy
 * of `cluster`.
 */
const OUTPUTS = {
  cluster_name: "The cluster's name",
  cluster_endpoint: "The URL of the Kubernetes API",
  cluster_ca: "The API's certificate authority, in base64",
  cluster_version: "The Kubernetes version",
  vpc_id: "The cluster's VPC",
  private_subnet_ids: "The subnets for nodes",
  public_subnet_ids: "The subnets for internet-facing load balancers",
  node_role_name: "The role for your NodeClasses; empty while Auto Mode is off",
  node_role_arn: "The ARN of that role",
  node_security_group_id: "The security group for your NodeClasses",
};

export type OutputName = keyof typeof OUTPUTS;

export function declareOutputs(
  stack: TerraformStack,
  { cluster, network, securityGroupId }: Cluster,
  autoMode: AutoMode,
): void {
  const values: Record<OutputName, Expr> = {
    cluster_name: tf`${cluster}.name`,
    cluster_endpoint: tf`${cluster}.endpoint`,
    cluster_ca: tf`${cluster}.certificate_authority[0].data`,
    cluster_version: tf`${cluster}.version`,
    vpc_id: network.vpcId,
    private_subnet_ids: network.privateSubnetIds,
    public_subnet_ids: network.publicSubnetIds,
    node_role_name: autoMode.nodeRoleName,
    node_role_arn: autoMode.nodeRoleArn,
    node_security_group_id: securityGroupId,
  };
  for (const [name, description] of Object.entries(OUTPUTS)) {
    new TerraformOutput(stack, name, { value: values[name as OutputName].text, description });
  }
}

export interface ClusterOutputsProps {
  readonly cluster: ClusterId;
  /** Where stack `cluster` keeps its state. */
  readonly state: StateLocation;
  /** On Terraform Cloud, read with the tfe provider, which needs no shared state. @default false */
  readonly useTfeOutputs?: boolean;
  /** Refuse to plan until Auto Mode is on. @default false */
  readonly needsAutoMode?: boolean;
  /** Whether the cluster is adopted, and so exists before its state does. @default false */
  readonly isAdopted?: boolean;
  /** What a refusal tells the user to run. @default "cdktf deploy cluster kube" */
  readonly deployCommand?: string;
}

/** The outputs of `cluster`, as `kube` reads them. */
export class ClusterOutputs extends Component {
  private readonly values: Expr;
  private readonly sensitiveValues: Expr;
  private readonly deployHint: string;

  constructor(scope: Construct, id: string, props: ClusterOutputsProps) {
    super(scope, id);
    const { cluster, state, deployCommand = "cdktf deploy cluster kube" } = props;
    const clusterExists = tf`contains(${new DataAwsEksClusters(this, "all")}.names, ${cluster.name})`;
    this.deployHint = `${DEPLOY_CLUSTER_FIRST}: ${deployCommand}`;

    let dataSource;
    let outputsAttribute;
    if (props.useTfeOutputs) {
      const { hostname, organization } = state.settings;
      const stack = TerraformStack.of(this);
      stack.addOverride("terraform.required_providers.tfe", { source: "hashicorp/tfe", version: "~> 0.70" });
      stack.addOverride("provider.tfe", [{ hostname }]);
      dataSource = rawDataSource(this, "tfe_outputs", "cluster", {
        organization,
        workspace: valueAt(state.settings, ["workspaces", "name"]),
      });
      outputsAttribute = new Expr("nonsensitive_values");
      this.values = tf`${dataSource}.${outputsAttribute}`;
      this.sensitiveValues = tf`${dataSource}.values`;
    } else {
      dataSource = remoteState(this, "cluster", state);
      outputsAttribute = new Expr("outputs");
      this.values = this.sensitiveValues = new Expr(
        `data.terraform_remote_state.${dataSource.friendlyUniqueId}.outputs`,
      );
    }

    const hasOutputs = tf`can(self.${outputsAttribute}.cluster_endpoint)`;
    dataSource.addOverride("lifecycle", {
      // Only a precondition comes before Terraform's own "Unable to find remote state".
      precondition: [
        {
          condition: clusterExists,
          error_message: text`Cluster ${cluster.name} does not exist in ${cluster.region}, so its objects cannot be planned. ${this.deployHint}`,
        },
        ...(props.isAdopted ? [this.adoptedPrecondition(cluster.name, clusterExists)] : []),
      ],
      postcondition: [
        {
          condition: hasOutputs,
          error_message: `The cluster stack has no outputs: its deploy did not finish, or a destroy erased them. ${this.deployHint}`,
        },
        ...(props.needsAutoMode
          ? [
              {
                condition: tf`try(self.${outputsAttribute}.node_role_name != "", true)`,
                error_message: `Auto Mode is not on yet, so the cluster does not have its CRDs. ${this.deployHint}`,
              },
            ]
          : []),
      ],
    });
  }

  /**
   * Returns a precondition that the adopted cluster has the owner tag, which the first deploy adds. An adopted cluster
   * exists before its state does, so its existence proves nothing.
   */
  private adoptedPrecondition(name: string, clusterExists: Expr): object {
    const liveCluster = onlyIf(clusterExists, rawDataSource(this, "aws_eks_cluster", "adopted", { name }));
    return {
      condition: tf`alltrue([for cluster in ${liveCluster} : can(cluster.tags[${CLUSTER_OWNER_TAG}])])`,
      error_message: `Cluster ${name} is not adopted yet. ${this.deployHint}`,
    };
  }

  /** An output of the cluster stack. Use `.text` or `.list` to pass it to a resource. */
  get(name: OutputName): Expr {
    return tf`${this.values}.${new Expr(name)}`;
  }

  /** Returns any output, for CDKTF's cross-stack references. CDKTF marks the outputs that it generates as sensitive. */
  getString(name: string): string {
    return tf`${name.startsWith("cross-stack-output") ? this.sensitiveValues : this.values}.${new Expr(name)}`.text;
  }
}
