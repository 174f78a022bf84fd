import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { tf } from "../hcl/expression";
import { Component } from "./component";

/** How a provider of this stack reaches the cluster. */
export interface Connection {
  readonly host: string;
  /** The certificate authority, in PEM. */
  readonly certificate: string;
  /** `certificate` under the name that providers use, so that the whole connection can be passed to a provider. */
  readonly clusterCaCertificate: string;
  /** The token is ephemeral, so it can be used only in a provider's settings. */
  readonly token: string;
}

export interface KubernetesProvidersProps {
  readonly clusterName: string;
  readonly endpoint: string;
  /** In base64, as EKS reports it. */
  readonly certificateAuthority: string;
  /** Also set up the provider that `Objects` needs. @default true */
  readonly kubectl?: boolean;
  /** How many times the kubectl provider retries an object, as it must while a chart's webhook starts. @default 1 */
  readonly retries?: number;
}

/**
 * Connects with an ephemeral token, which Terraform fetches anew for each plan and apply and never stores. The data
 * source would freeze a 15-minute token into a saved plan, and `exec` would need the AWS CLI on the runner.
 */
export class KubernetesProviders extends Component {
  readonly connection: Connection;

  constructor(scope: Construct, id: string, props: KubernetesProvidersProps) {
    super(scope, id);
    const stack = TerraformStack.of(this);
    // CDKTF has no construct for ephemeral resources.
    stack.addOverride("ephemeral.aws_eks_cluster_auth.this", { name: props.clusterName });
    const host = props.endpoint;
    const token = tf`ephemeral.aws_eks_cluster_auth.this.token`.text;
    const certificate = tf`base64decode(${props.certificateAuthority})`.text;
    this.connection = { host, certificate, clusterCaCertificate: certificate, token };
    new KubernetesProvider(this, "kubernetes", this.connection);
    if (props.kubectl === false) return;
    // The provider is pinned to an exact version, because it receives an admin's token and is not HashiCorp's.
    stack.addOverride("terraform.required_providers.kubectl", { source: "alekc/kubectl", version: "2.1.3" });
    stack.addOverride("provider.kubectl", [
      { host, cluster_ca_certificate: certificate, token, load_config_file: false, apply_retry_count: props.retries },
    ]);
  }
}
