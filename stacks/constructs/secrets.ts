import type { TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { mapValues } from "es-toolkit/object/mapValues";
import { SECRET_PREFIX, SECRET_RESOURCE_TYPE } from "../../src/eks/terraform-addresses";
import { type SecretOptions, SECRET_SOURCES_ANNOTATION } from "../../src/eks/secrets";
import { rawResource, terraformName } from "../hcl/blocks";
import { type Block, tf } from "../hcl/expression";
import { literals } from "../hcl/text";
import { Component } from "./component";
import type { SecretReader } from "./secret-reader";

export interface SecretsProps {
  /** The Secrets, by `NAMESPACE/NAME`. */
  readonly secrets: Readonly<Record<string, SecretOptions>>;
  readonly reader: SecretReader;
  /** Returns the resources that create a namespace. @default nothing */
  readonly dependsOn?: (namespace: string) => Block[];
}

/** Kubernetes Secrets whose values are copied from AWS to the cluster without being stored in the plan or the state. */
export class Secrets extends Component {
  readonly resources: TerraformResource[];

  constructor(scope: Construct, id: string, { secrets, reader, dependsOn }: SecretsProps) {
    super(scope, id);
    this.resources = Object.entries(secrets).map(([secret, { data, type, labels = {} }]) => {
      const [namespace = "", name = ""] = secret.split("/");
      const reads = mapValues(data, (source, key) =>
        reader.read(terraformName(namespace, name, key), ["secrets", secret, "data", key], source),
      );
      const versions = mapValues(reads, ({ version }) => version);
      const versionsHash = reader.hashOfVersions(secret, versions);
      const sources = tf`jsonencode(${data})`;
      const attributes = {
        metadata: {
          ...literals({ name, namespace }),
          labels: tf`${labels}`,
          annotations: tf`${{ [SECRET_SOURCES_ANNOTATION]: sources }}`,
        },
        type: literals(type),
        data_wo: tf`${mapValues(reads, ({ value }) => value)}`,
        // Terraform cannot compare a value that it does not store, so it writes the data whenever this number changes.
        data_wo_revision: tf`1 + parseint(substr(sha256(join("", [${versionsHash}, ${sources}])), 0, 7), 16)`,
      };
      return rawResource(this, SECRET_RESOURCE_TYPE, SECRET_PREFIX + terraformName(namespace, name), attributes, {
        dependsOn: dependsOn?.(namespace),
      });
    });
  }
}
