import type { Construct } from "constructs";
import { UPGRADE_CHECKED_VARIABLE } from "../../../src/eks/terraform-addresses";
import { UPGRADE_CHECK_ENV, type UpgradeCheckInput } from "../../../src/eks/upgrade-check";
import { NamedBlock, terraformData } from "../../hcl/blocks";
import { addressOf, tf } from "../../hcl/expression";
import { Component, referenceTo } from "../component";
import type { ControlPlane } from "../control-plane";

export interface UpgradeGuardProps {
  controlPlane: ControlPlane;
  input: UpgradeCheckInput;
  /** The command that runs `ekstack check-upgrade` in the stack's folder. Absent where Terraform runs without Node. */
  command?: string;
}

/**
 * Blocks an upgrade of the control plane while an upgrade insight is in error, or an add-on would not support the new
 * version. EKS enforces neither, and the provider can read neither, so a program has to check them.
 */
export class UpgradeGuard extends Component {
  constructor(scope: Construct, id: string, { controlPlane: { cluster, live }, input, command }: UpgradeGuardProps) {
    super(scope, id);
    const { version } = input;
    const staysAtVersion = this.local("stays_at_version", tf`${live.get("version", version)} == ${version}`);
    if (command) {
      const environment = { [UPGRADE_CHECK_ENV]: tf`jsonencode(${input})` };
      const localExec = { command: tf`${staysAtVersion} ? "exit 0" : ${command}`, environment, quiet: true };
      const checkRecord = terraformData(this, "upgrade_checked", {
        triggers_replace: version,
        provisioner: [{ "local-exec": localExec }],
      });
      cluster.dependsOn?.push(addressOf(checkRecord));
      return;
    }
    const description = "Whoever runs the plan has asked EKS what stands in the way of the upgrade";
    const upgradeCheckedVariable = new NamedBlock(this, "variable", UPGRADE_CHECKED_VARIABLE, {
      type: "bool",
      default: false,
      description,
    });
    cluster.lifecycle?.precondition?.push({
      condition: tf`${staysAtVersion} || ${referenceTo(upgradeCheckedVariable)}`.text,
      errorMessage: `A run on Terraform Cloud cannot read EKS's upgrade insights. Upgrade with \`npx ekstack deploy\`, which does. Or read them in \`npx ekstack plan\`, and add to the config:\n  waivers: [{rule: upgrade-unchecked, object: Version/${version}, reason: the plan was read}]`,
    });
  }
}
