import type { TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { PROTECTED_OBJECTS, PROTECTED_POOLS, recordAddress, type RecordName } from "../../../src/eks/addresses";
import { isProtected, lossNameOf } from "../../../src/eks/kubernetes/loss";
import type { KubernetesObject } from "../../../src/eks/kubernetes/object";
import { addBlocks, forEach, terraformData } from "../../hcl/blocks";
import { tf } from "../../hcl/expression";
import { Component } from "../component";

export interface LossGuardProps {
  objects: readonly KubernetesObject[];
  protect: boolean;
  allowLoss: readonly string[];
  /** Auto Mode is being turned off, with `allowLoss`, so its pools go in any case. */
  losesAutoMode: boolean;
}

/**
 * Refuses a plan that would delete what holds data or carries workloads. `prevent_destroy` vanishes with the resource
 * that has it, so each such object also has an instance of a resource that always stays. `allowLoss` moves an instance
 * to an address that is not declared, where nothing protects it.
 */
export class LossGuard extends Component {
  private readonly records: Record<"objects" | "pools", TerraformResource>;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: LossGuardProps,
  ) {
    super(scope, id);
    const names = props.objects.filter((object) => this.guards(object)).map(lossNameOf);
    const record = (name: RecordName, ofPools: boolean, preventDestroy: boolean): TerraformResource => {
      const own = (all: readonly string[]): string[] =>
        [...new Set(all)].filter((each) => each.startsWith("NodePool/") === ofPools).sort();
      return lossRecord(this, name, {
        names: own(names),
        going: own(props.allowLoss.filter((each) => /^[A-Z].*\//.test(each))),
        preventDestroy,
      });
    };
    this.records = {
      objects: record(PROTECTED_OBJECTS, false, props.protect),
      pools: record(PROTECTED_POOLS, true, props.protect && !props.losesAutoMode),
    };
  }

  private guards(object: KubernetesObject): boolean {
    return isProtected(object) && !this.props.allowLoss.includes(lossNameOf(object));
  }

  /** What the object's resource must come after, so that no failed deploy leaves it unguarded. */
  recordOf(object: KubernetesObject): TerraformResource[] {
    return this.guards(object) ? [this.records[object.kind === "NodePool" ? "pools" : "objects"]] : [];
  }

  /** An interrupt can taint a resource, and Terraform would then delete the object to make it again. */
  preventsReplacing(object: KubernetesObject): boolean {
    return this.props.protect && (this.guards(object) || object.kind === "NodeClass");
  }
}

/** A record with an instance for each of `names`. Those of `going` are let go. */
export function lossRecord(
  scope: Construct,
  name: RecordName,
  { names, going, preventDestroy }: { names: string[]; going: string[]; preventDestroy: boolean },
): TerraformResource {
  const resource = terraformData(scope, name, {}, { lifecycle: { preventDestroy } });
  const moved = [...new Set(going)].map((key) => ({
    from: tf`${resource}[${key}]`.source,
    to: recordAddress("allowed_loss") + tf`[${key}]`.source,
  }));
  addBlocks(resource, "moved", moved);
  return forEach(tf`toset(${names})`, resource);
}
