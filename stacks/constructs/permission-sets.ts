import type { Construct } from "constructs";
import { SSO_ROLE_PATH } from "../../src/eks/placeholders";
import { rawDataSource, terraformName } from "../hcl/blocks";
import { type Expr, tf } from "../hcl/expression";
import { literals } from "../hcl/text";
import { Component } from "./component";

/** Finds the roles that IAM Identity Center has created for permission sets in this account. */
export class PermissionSets extends Component {
  readonly roleArns: ReadonlyMap<string, Expr>;

  constructor(scope: Construct, id: string, { names }: { names: readonly string[] }) {
    super(scope, id);
    const roleArnOf = (name: string): Expr => {
      const message = `This account has no role of the permission set ${name}. Check its name, and that it is assigned to this account in IAM Identity Center.`;
      const roles = rawDataSource(this, "aws_iam_roles", terraformName("sso", name), {
        name_regex: `^AWSReservedSSO_${name.replace(/[.+]/g, "[$&]")}_[0-9a-f]{16}$`,
        path_prefix: SSO_ROLE_PATH,
        lifecycle: { postcondition: [{ condition: tf`length(self.arns) == 1`, error_message: literals(message) }] },
      });
      return tf`one(${roles}.arns)`;
    };
    this.roleArns = new Map([...new Set(names)].map((name) => [name, roleArnOf(name)]));
  }
}
