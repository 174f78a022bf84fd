import type { Construct } from "constructs";
import { rawResource, terraformName } from "../hcl/blocks";
import { type Block, tf } from "../hcl/expression";
import { literals } from "../hcl/text";
import type { Cluster } from "./cluster";
import { Component } from "./component";

/** An OIDC provider, as EKS names its settings. */
export interface IdentityProviderOptions {
  readonly issuerUrl: string;
  readonly clientId: string;
  readonly usernameClaim?: string;
  readonly usernamePrefix?: string;
  readonly groupsClaim?: string;
  readonly groupsPrefix?: string;
  readonly requiredClaims?: Readonly<Record<string, string>>;
}

export interface IdentityProvidersProps {
  readonly cluster: Cluster;
  /** The providers, by name. EKS accepts only one. */
  readonly providers: Readonly<Record<string, IdentityProviderOptions>>;
  /**
   * The resources that need the cluster to be ACTIVE, and so are applied first. The cluster is UPDATING while a
   * provider is being associated.
   * @default nothing
   */
  readonly dependsOn?: readonly Block[];
}

/** Lets the users of an OIDC provider call the Kubernetes API. */
export class IdentityProviders extends Component {
  constructor(scope: Construct, id: string, { cluster, providers, dependsOn = [] }: IdentityProvidersProps) {
    super(scope, id);
    // The address does not depend on the name, so that Terraform removes the old provider before it adds the new one.
    for (const [index, [name, provider]] of Object.entries(providers).entries()) {
      rawResource(
        this,
        "aws_eks_identity_provider_config",
        terraformName("oidc", String(index)),
        {
          cluster_name: tf`${cluster.cluster}.name`,
          oidc: literals({
            identity_provider_config_name: name,
            issuer_url: provider.issuerUrl,
            client_id: provider.clientId,
            required_claims: provider.requiredClaims,
            username_claim: provider.usernameClaim,
            username_prefix: provider.usernamePrefix,
            groups_claim: provider.groupsClaim,
            groups_prefix: provider.groupsPrefix,
          }),
        },
        { dependsOn: [...dependsOn] },
      );
    }
  }
}
