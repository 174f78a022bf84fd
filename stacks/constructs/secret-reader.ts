import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { type KeyPath, formatKeyPath } from "../../src/data/values";
import { SECRET_VERSIONS_DATA_SOURCE } from "../../src/eks/terraform-addresses";
import { partitionOf } from "../../src/eks/regions";
import { parameterArn, type SecretSource } from "../../src/eks/secrets";
import { type Block, Expr, tf } from "../hcl/expression";
import { LazyBlocks, rawDataSource } from "../hcl/blocks";
import { literals } from "../hcl/text";
import { Component } from "./component";

export interface SecretReaderProps {
  readonly region: string;
  readonly accountId: string;
}

/** A secret's value and version. Both are ephemeral. */
export type SecretRead = Record<"value" | "version", Expr>;

/** Reads values from Secrets Manager and Parameter Store without storing them. A stack has at most one reader. */
export class SecretReader extends Component {
  /** The address of the ephemeral resource that reads each value, with its path in the config and its name in AWS. */
  readonly reads: { address: string; path: KeyPath; id: string }[] = [];

  private readonly versions: Record<string, Expr> = {};
  private versionSource?: { provider: AwsProvider; data: Block };

  constructor(
    scope: Construct,
    id: string,
    private readonly props: SecretReaderProps,
  ) {
    super(scope, id);
  }

  /** Reads one value. `name` names the ephemeral resource, and `path` is where the config refers to the value. */
  read(name: string, path: KeyPath, { secretsManager, ssm = "", jsonKey }: SecretSource): SecretRead {
    // Write-only arguments need Terraform 1.11.
    TerraformStack.of(this).addOverride("terraform.required_version", ">= 1.11.0");
    const { region, accountId: account } = this.props;
    const id = secretsManager ?? parameterArn(ssm, { partition: partitionOf(region), region, account });
    const [type, idArgument, valueAttribute, versionAttribute] = secretsManager
      ? ["aws_secretsmanager_secret_version", "secret_id", "secret_string", "version_id"]
      : ["aws_ssm_parameter", "arn", "value", "version"];
    const address = `ephemeral.${type}.${name}`;
    const valueOf = (resourceAddress: string): Expr => {
      const rawValue = new Expr(`${resourceAddress}.${valueAttribute}`);
      return jsonKey
        ? tf`try(tostring(jsondecode(${rawValue})[${jsonKey}]), jsonencode(jsondecode(${rawValue})[${jsonKey}]))`
        : rawValue;
    };
    const problem = jsonKey ? `is not a JSON object with the key "${jsonKey}"` : "is empty, or binary";
    // Terraform's own error for text that is not JSON would quote from it.
    const postcondition = [
      {
        condition: tf`try(${valueOf("self")} != null, false) && ${new Expr(`self.${valueAttribute}`)} != ""`,
        error_message: literals(`${formatKeyPath(path)}: ${secretsManager ?? ssm} ${problem}.`),
      },
    ];
    const body = {
      [idArgument]: literals(id),
      region: /^arn:[^:]*:[^:]*:([^:]+)/.exec(id)?.[1],
      lifecycle: { postcondition },
    };
    new LazyBlocks(this, () => ({ ephemeral: { [type]: { [name]: body } } }));
    this.reads.push({ address, path, id: secretsManager ?? ssm });
    return { value: valueOf(address), version: new Expr(`${address}.${versionAttribute}`) };
  }

  /**
   * Returns a hash of these versions as a value that Terraform may store. Every data source that has a parameter's
   * version has its value too, and would put that in the state. An ephemeral value can be passed to a provider's
   * settings, so the hash is set as a default tag of an aliased provider, and read back from there.
   */
  hashOfVersions(key: string, versions: object): Expr {
    this.versions[key] = tf`sha256(jsonencode(${versions}))`;
    this.versionSource ??= {
      provider: new AwsProvider(TerraformStack.of(this), SECRET_VERSIONS_DATA_SOURCE, {
        alias: SECRET_VERSIONS_DATA_SOURCE,
        region: this.props.region,
        skipCredentialsValidation: true,
        skipRequestingAccountId: true,
      }),
      data: rawDataSource(this, "aws_default_tags", SECRET_VERSIONS_DATA_SOURCE, {
        provider: `aws.${SECRET_VERSIONS_DATA_SOURCE}`,
      }),
    };
    this.versionSource.provider.addOverride("default_tags", [{ tags: tf`${this.versions}` }]);
    return tf`${this.versionSource.data}.tags[${key}]`;
  }
}
