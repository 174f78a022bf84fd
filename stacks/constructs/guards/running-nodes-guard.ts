import type { Construct } from "constructs";
import { NETWORK_ADDONS } from "../../../src/eks/addons";
import {
  type RecordName,
  REMOVED_SUBNETS_DATA_SOURCE,
  SKIP_NODE_GUARD_VARIABLE,
  zoneLossName,
} from "../../../src/eks/terraform-addresses";
import { allowLossHint, CUTS_OFF_NODES_MESSAGE } from "../../../src/eks/refusal-messages";
import { forEach, NamedBlock, rawDataSource, terraformData, terraformName } from "../../hcl/blocks";
import { EACH_KEY, type Expr, tf } from "../../hcl/expression";
import type { Cluster } from "../cluster";
import { Component, referenceTo } from "../component";
import { ControlPlane } from "../control-plane";
import { MadeNetwork } from "../made-network";
import { ZONE_LETTERS } from "../pod-subnets";

export interface RunningNodesGuardProps {
  cluster: Cluster;
  /** The names of the node groups in the config. */
  groups: readonly string[];
  /** The names of the add-ons in the config, including the implied ones. */
  addons: readonly string[];
  /** The names under `allowLoss` and `retain`. */
  allowLoss: readonly string[];
}

/** The types of network interface that Terraform deletes together with their subnet. */
const MANAGED_INTERFACE_TYPES = ["nat_gateway", "vpc_endpoint", "transit_gateway", "efs"];
/** AWS keeps these addresses of every subnet for itself. */
const RESERVED_ADDRESSES = 5;

/** Refuses a plan that would remove a zone that has running nodes, or a networking add-on that running nodes need. */
export class RunningNodesGuard extends Component {
  constructor(
    scope: Construct,
    id: string,
    private readonly props: RunningNodesGuardProps,
  ) {
    super(scope, id);
    const errorMessages = [...this.removedZoneErrors(), ...this.removedAddonErrors()];
    if (errorMessages.length === 0) return;
    const description = "Plan past the guard of running nodes, so that ekstack can name the workloads on them";
    const skipVariable = new NamedBlock(this, "variable", SKIP_NODE_GUARD_VARIABLE, {
      type: "bool",
      default: false,
      description,
    });
    this.refuseFor(
      "running_nodes",
      tf`[for reason in flatten(${errorMessages}) : reason if !${referenceTo(skipVariable)}]`,
    );
  }

  /**
   * Returns an error message for each removed zone that is still in use. EC2 may hide the instances and interfaces of
   * Auto Mode from the provider, but a subnet's count of free addresses reflects them. If no zone is removed, this
   * costs one API call.
   */
  private removedZoneErrors(): Expr[] {
    const { cluster, allowLoss } = this.props;
    const { network, name, region } = cluster;
    if (!(cluster instanceof ControlPlane && network instanceof MadeNetwork)) return [];
    const guardedZones = [...ZONE_LETTERS]
      .map((letter) => region + letter)
      .filter((zone) => !allowLoss.includes(zoneLossName(zone)));
    // The control plane's zones can never be removed, and it has its own precondition for that.
    const removedZones = this.local(
      "removed_zones",
      tf`setsubtract(${guardedZones}, setunion(${network.zones}, ${cluster.live.zones}))`,
    );
    const filter = [
      // An EC2 filter needs at least one value, and "-" matches nothing.
      { name: "vpc-id", values: [cluster.live.get("vpc_config[0].vpc_id", "-")] },
      { name: "availability-zone", values: tf`concat(["-"], sort(${removedZones}))` },
      { name: "tag:Name", values: ["private", "public", "pods"].map((tier) => `${name}-${tier}-*`) },
    ];
    const subnetIds = tf`toset(${rawDataSource(this, "aws_subnets", "removed", { filter })}.ids)`;
    const subnets = forEach(
      subnetIds,
      rawDataSource(this, "aws_subnet", REMOVED_SUBNETS_DATA_SOURCE, { id: EACH_KEY }),
    );
    const interfaceFilter = [
      { name: "subnet-id", values: [EACH_KEY] },
      { name: "interface-type", values: MANAGED_INTERFACE_TYPES },
    ];
    const managedInterfaces = forEach(
      subnetIds,
      rawDataSource(this, "aws_network_interfaces", "managed", { filter: interfaceFilter }),
    );
    const usableAddressCount = tf`pow(2, 32 - tonumber(split("/", subnet.cidr_block)[1])) - ${RESERVED_ADDRESSES}`;
    const occupiedSubnets = this.local(
      "occupied_subnets",
      tf`{for id, subnet in ${subnets} : subnet.availability_zone => id...
        if ${usableAddressCount} - subnet.available_ip_address_count > length(${managedInterfaces}[id].ids)}`,
    );
    const message = [
      `${CUTS_OFF_NODES_MESSAGE} It removes zone %[1]s, where nodes or load balancers still have addresses in %[2]s.`,
      "Restore network.zones, or move the pools, groups and load balancers out of the zone first.",
      `To remove it anyway, ${allowLossHint(zoneLossName("%[1]s"))}`,
    ].join("\n");
    return [tf`[for zone, ids in ${occupiedSubnets} : format(${message}, zone, join(", ", ids))]`];
  }

  private removedAddonErrors(): Expr[] {
    const { groups, addons, allowLoss } = this.props;
    if (groups.length === 0) return [];
    const message = [
      `${CUTS_OFF_NODES_MESSAGE} It removes add-on %[1]s, which the nodes of %[2]s need.`,
      `Restore addons.%[1]s. If something else has taken its place, ${allowLossHint("aws_eks_addon.%[1]s")}`,
      "To leave it running outside the stacks, add instead:\n  retain: [aws_eks_addon.%[1]s]",
    ].join("\n");
    return NETWORK_ADDONS.filter((addon) => !addons.includes(addon))
      .filter((addon) => !allowLoss.includes(`aws_eks_addon.${addon}`))
      .map((addon) => tf`${this.isInstalled(addon)} ? format(${message}, ${addon}, ${groups.join(", ")}) : ""`);
  }

  /**
   * Returns whether the stack installed the add-on. The provider cannot list add-ons, and fails when it reads a missing
   * one. But an add-on that the stack installed has a `terraform_data` record, and declaring that record again exposes
   * its value. If the record is new, the add-on was not installed.
   */
  private isInstalled(addon: string): Expr {
    const kind = this.props.cluster instanceof ControlPlane ? "addon_version" : "addon_missing";
    const name: RecordName = `${kind}_${terraformName(addon)}`;
    // The trigger causes the record to be replaced when the add-on is turned on.
    const attributes = { input: false, triggers_replace: "off" };
    const record = terraformData(this, name, attributes, {
      lifecycle: { ignoreChanges: ["input", "triggers_replace"] },
    });
    return tf`tostring(${record}.input) != "false"`;
  }
}
