import type { TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import type { RecordName } from "../../../src/eks/terraform-addresses";
import { DEFAULTS } from "../../../src/eks/defaults";
import { DRAIN_STEP_ENV, type DrainStepInput } from "../../../src/eks/drain-step";
import type { ClusterId } from "../../../src/eks/names";
import { terraformData } from "../../hcl/blocks";
import { type Block, Expr, tf } from "../../hcl/expression";
import { Component } from "../component";
import type { NodeGroupResource } from "./group-resource";

export interface DrainOptions {
  /** How long to wait for new nodes, or for the pods of one old node. @default 900 */
  readonly timeoutSeconds?: number;
  /** Move pods even if security groups or routes would cut them off. @default false */
  readonly skipReachabilityCheck?: boolean;
  /** The command that runs `ekstack drain` in the stack's folder. @default "npx --no ekstack drain" */
  readonly command?: string;
  /** The account and role of the stack's AWS provider. @default any account, as whoever runs Terraform */
  readonly accountId?: string;
  readonly assumeRole?: DrainStepInput["target"]["assumeRole"];
}

export interface DrainStepProps extends DrainOptions {
  cluster: ClusterId;
  managed: NodeGroupResource;
  selfManaged: NodeGroupResource;
  /** The AWS names of the node groups that are kept. */
  keptGroupNames: Expr;
  owner: Expr;
  /** True in the first deploy of a stack without groups, which thus needs neither Node nor the cluster's API. */
  isSkipped: Expr;
  /** What the drain needs besides the groups: the deployer's access, and other capacity. */
  dependsOn: Block[];
}

/**
 * Runs `ekstack drain` once the new node groups are up. Terraform deletes the old groups only if it succeeds. The step
 * also makes the changes to the remaining groups that the provider cannot make safely: it shrinks them, and rolls those
 * that are held at a Kubernetes version.
 */
export class DrainStep extends Component {
  constructor(scope: Construct, id: string, props: DrainStepProps) {
    super(scope, id);
    const target = { name: props.cluster.name, region: props.cluster.region };
    const drainWorkOf = ({ resource, instances }: NodeGroupResource, attribute: string): object[] =>
      instances.map(({ key, drainWork }) => ({ ...drainWork, name: tf`${resource}[${key}].${new Expr(attribute)}` }));
    const groups = this.local(
      "group_work",
      tf`${[...drainWorkOf(props.managed, "node_group_name"), ...drainWorkOf(props.selfManaged, "name")]}`,
    );
    const triggers = [props.managed, props.selfManaged].flatMap(({ instances }) =>
      instances.flatMap((each) => each.triggers),
    );
    const triggers_replace = this.local(
      "drain_triggers",
      tf`concat(${props.keptGroupNames}, [for trigger in ${triggers} : trigger if trigger != ""])`,
    );
    const {
      owner,
      accountId,
      assumeRole,
      skipReachabilityCheck,
      timeoutSeconds = DEFAULTS.drainSeconds,
      command = "npx --no ekstack drain",
    } = props;
    const addDrainRecord = (name: RecordName, dependsOn: Block[]): TerraformResource => {
      const localExec = {
        command: tf`${props.isSkipped} ? "exit 0" : ${command}`,
        environment: {
          [DRAIN_STEP_ENV]: tf`jsonencode(${{ target: { ...target, accountId, assumeRole }, owner, groups, timeoutSeconds, skipReachabilityCheck }})`,
        },
        quiet: true,
      };
      return terraformData(this, name, { triggers_replace, provisioner: [{ "local-exec": localExec }] }, { dependsOn });
    };
    // Terraform saves a resource as created before its provisioner has run. If Terraform is killed during the first
    // step, the second step keeps the next deploy from deleting the old groups undrained.
    addDrainRecord("drain_confirmed", [addDrainRecord("drain", props.dependsOn)]);
  }
}
