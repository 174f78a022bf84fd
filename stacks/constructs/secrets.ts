import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { type TerraformResource, TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { SECRET_PREFIX, SECRET_TYPE, SECRET_VERSIONS } from "../../src/eks/addresses";
import { partitionOf } from "../../src/eks/regions";
import { parameterArn, type SecretOptions, type SecretSource, SOURCES_ANNOTATION } from "../../src/eks/secrets";
import { LazyBlocks, plainData, plainResource, terraformName } from "../hcl/blocks";
import { type Block, Expr, tf } from "../hcl/expression";
import { literals } from "../hcl/text";
import { Component } from "./component";

export interface SecretsProps {
  /** By `NAMESPACE/NAME`. */
  readonly secrets: Readonly<Record<string, SecretOptions>>;
  readonly region: string;
  readonly accountId: string;
  /** What makes the namespaces. @default nothing */
  readonly dependsOn?: (namespace: string) => Block[];
}

/** Kubernetes Secrets whose values go from AWS to the cluster through Terraform's memory alone. */
export class Secrets extends Component {
  readonly resources: TerraformResource[];
  /** The address of what reads each value, with its Secret, its key and its name in AWS. */
  readonly reads: { address: string; secret: string; key: string; id: string }[] = [];

  constructor(
    scope: Construct,
    id: string,
    private readonly props: SecretsProps,
  ) {
    super(scope, id);
    // For write-only arguments.
    TerraformStack.of(this).addOverride("terraform.required_version", ">= 1.11.0");
    const all = Object.entries(props.secrets).map(([secret, options]) => {
      const read = Object.entries(options.data).map(([key, source]) => ({ key, ...this.read(secret, key, source) }));
      return { secret, options, read };
    });
    const versions = this.kept(
      Object.fromEntries(
        all.map(({ secret, read }) => [
          secret,
          tf`sha256(jsonencode(${Object.fromEntries(read.map(({ key, version }) => [key, version]))}))`,
        ]),
      ),
    );
    this.resources = all.map(({ secret, options: { data, type, labels = {} }, read }) => {
      const [namespace = "", name = ""] = secret.split("/");
      const sources = tf`jsonencode(${data})`;
      const attributes = {
        metadata: {
          ...literals({ name, namespace }),
          labels: tf`${labels}`,
          annotations: tf`${{ [SOURCES_ANNOTATION]: sources }}`,
        },
        type: literals(type),
        data_wo: tf`${Object.fromEntries(read.map(({ key, value }) => [key, value]))}`,
        // Terraform cannot compare a value that it does not keep. It writes when this number changes.
        data_wo_revision: tf`1 + parseint(substr(sha256(join("", [${versions}[${secret}], ${sources}])), 0, 7), 16)`,
      };
      return plainResource(this, SECRET_TYPE, SECRET_PREFIX + terraformName(namespace, name), attributes, {
        dependsOn: props.dependsOn?.(namespace),
      });
    });
  }

  private read(
    secret: string,
    key: string,
    { secretsManager, ssm = "", jsonKey }: SecretSource,
  ): Record<"value" | "version", Expr> {
    const { region, accountId: account } = this.props;
    const id = secretsManager ?? parameterArn(ssm, { partition: partitionOf(region), region, account });
    const [type, argument, value, version] = secretsManager
      ? ["aws_secretsmanager_secret_version", "secret_id", "secret_string", "version_id"]
      : ["aws_ssm_parameter", "arn", "value", "version"];
    const name = terraformName(...secret.split("/"), key);
    const address = `ephemeral.${type}.${name}`;
    const valueOf = (read: string): Expr => {
      const whole = new Expr(`${read}.${value}`);
      return jsonKey
        ? tf`try(tostring(jsondecode(${whole})[${jsonKey}]), jsonencode(jsondecode(${whole})[${jsonKey}]))`
        : whole;
    };
    const lack = jsonKey ? `is not a JSON object with the key "${jsonKey}"` : "is empty, or binary";
    // Terraform's own error for text that is not JSON would quote from it.
    const postcondition = [
      {
        condition: tf`try(${valueOf("self")} != null, false) && ${new Expr(`self.${value}`)} != ""`,
        error_message: literals(`secrets.${secret}.data.${key}: ${secretsManager ?? ssm} ${lack}.`),
      },
    ];
    const body = {
      [argument]: literals(id),
      region: /^arn:[^:]*:[^:]*:([^:]+)/.exec(id)?.[1],
      lifecycle: { postcondition },
    };
    new LazyBlocks(this, () => ({ ephemeral: { [type]: { [name]: body } } }));
    this.reads.push({ address, secret, key, id: secretsManager ?? ssm });
    return { value: valueOf(address), version: new Expr(`${address}.${version}`) };
  }

  /**
   * The versions as values that Terraform may keep. Every data source that has a parameter's version has its value too,
   * and would put that in the state. An ephemeral value may only go into a provider's settings, from where this reads it back.
   */
  private kept(versions: Record<string, Expr>): Expr {
    const provider = new AwsProvider(TerraformStack.of(this), SECRET_VERSIONS, {
      alias: SECRET_VERSIONS,
      region: this.props.region,
      skipCredentialsValidation: true,
      skipRequestingAccountId: true,
    });
    provider.addOverride("default_tags", [{ tags: tf`${versions}` }]);
    return tf`${plainData(this, "aws_default_tags", SECRET_VERSIONS, { provider: `aws.${SECRET_VERSIONS}` })}.tags`;
  }
}
