import { Lazy, type TerraformCondition, TerraformOutput, type TerraformResource, TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { PROTECTION_RECORDS, PROTECTED_OUTPUT, recordAddress } from "../../../src/eks/terraform-addresses";
import { isResourceAddress, normalizeLossNames, parseObjectLossName } from "../../../src/eks/kubernetes/loss-names";
import { formatLossMessage } from "../../../src/eks/refusal-messages";
import { addBlocks, forEach, NamedBlock, terraformData } from "../../hcl/blocks";
import { type Expr, tf } from "../../hcl/expression";
import { Component, referenceTo } from "../component";

export interface LossPolicy {
  /** Refuse to delete whatever is not known to be disposable. @default true */
  readonly protect?: boolean;
  /** What may be deleted despite `protect`, named as the refusal names it. @default nothing */
  readonly allowLoss?: readonly string[];
  /** What is removed from the stack but left running. @default nothing */
  readonly retain?: readonly string[];
}

export interface LossGuardProps extends LossPolicy {
  /** The outputs of the stack's last deploy. Without them, a refusal is Terraform's own `prevent_destroy` error. */
  readonly deployedOutputs?: Expr;
  /** Whether Auto Mode is being turned off, which deletes its NodePools in any case. */
  readonly losesAutoMode?: boolean;
}

type RecordKind = keyof typeof PROTECTION_RECORDS;

const LOSS_MESSAGE_FORMAT_ARGS = { lines: "%[1]s", allowLoss: "%[2]s", flags: "%[3]s", retain: "%[4]s" };

/**
 * Refuses a plan that would delete something protected. `prevent_destroy` has no effect once its resource is removed
 * from the stack, so everything protected also has an instance in a `terraform_data` record that is always declared.
 * `allowLoss` and `retain` move an instance to an undeclared address, where nothing protects it.
 *
 * An output repeats the protected names, so that the next plan can fail with our message before Terraform fails with
 * its own. A refused destroy erases the outputs, and then only the records refuse the plan.
 */
export class LossGuard extends Component {
  readonly protect: boolean;
  readonly allowLoss: readonly string[];
  readonly retain: readonly string[];
  /** The names that are listed under `allowLoss` or `retain`. */
  readonly unprotectedNames: readonly string[];

  /** Each item maps a protected name to a hash of the settings that cannot change without a replacement. */
  private readonly protectedHashes: Expr[] = [];
  private readonly deployedHashes: Expr[] = [];
  private readonly exemptNames: Expr[] = [];
  private readonly check?: TerraformResource;

  constructor(
    scope: Construct,
    id: string,
    readonly props: LossGuardProps,
  ) {
    super(scope, id);
    this.protect = props.protect ?? true;
    this.allowLoss = normalizeLossNames(props.allowLoss ?? []);
    this.retain = normalizeLossNames(props.retain ?? []);
    this.unprotectedNames = normalizeLossNames([...this.allowLoss, ...this.retain]);
    if (props.deployedOutputs) this.check = this.compareWith(props.deployedOutputs);
  }

  /**
   * Protects the keys of `hashes`, and returns their record. The protected resources should depend on the record, so
   * that a failed deploy cannot leave them unguarded. A changed hash counts as a replacement.
   */
  record(scope: Construct, kind: RecordKind, hashes: Expr, preventDestroy = this.protect): TerraformResource {
    const releasedNames = this.unprotectedNames.filter((name) => recordKindOf(name) === kind);
    const attributes = kind === "profiles" ? { triggers_replace: tf`each.value` } : {};
    const meta = { lifecycle: { preventDestroy }, dependsOn: this.check && [this.check] };
    const record = terraformData(scope, PROTECTION_RECORDS[kind], attributes, meta);
    const movedBlocks = releasedNames.map((name) => ({
      from: tf`${record}[${name}]`.source,
      to: recordAddress("allowed_loss") + tf`[${name}]`.source,
    }));
    addBlocks(record, "moved", movedBlocks);
    const allHashes = this.local(`protected_${kind}_hashes`, hashes);
    this.protectedHashes.push(allHashes);
    return forEach(tf`{for name, hash in ${allHashes} : name => hash if !contains(${releasedNames}, name)}`, record);
  }

  /** Adds to what the last deploy is known to have protected. */
  addDeployed(hashes: Expr): void {
    this.deployedHashes.push(hashes);
  }

  /** Adds a list of names that may be removed from the stack, because removing them deletes nothing. */
  addExempt(names: Expr): void {
    this.exemptNames.push(names);
  }

  /** Returns a precondition that fails if `names` has a name that `allowLoss` does not list. */
  lossPrecondition(id: string, names: Expr, { canBeRetained = true } = {}): TerraformCondition {
    const lostNames = this.local(`${id}_losses`, tf`sort(setsubtract(${names}, ${this.allowLoss}))`);
    const retainableNames = tf`[for name in ${lostNames} : name if ${canBeRetained} && !startswith(name, "FargateProfile/")]`;
    const nameLists = ["\n  ", ", ", " --allow-loss "].map((separator) => tf`join(${separator}, ${lostNames})`);
    const messageWithRetain = tf`format(${formatLossMessage(LOSS_MESSAGE_FORMAT_ARGS)}, concat(${nameLists}, [join(", ", ${retainableNames})])...)`;
    const messageWithoutRetain = tf`format(${formatLossMessage({ ...LOSS_MESSAGE_FORMAT_ARGS, retain: undefined })}, ${nameLists}...)`;
    return {
      condition: tf`length(${lostNames}) == 0`.text,
      errorMessage: tf`length(${retainableNames}) > 0 ? ${messageWithRetain} : ${messageWithoutRetain}`.text,
    };
  }

  private compareWith(outputs: Expr): TerraformResource {
    const lazyLocal = (name: string, produce: () => Expr): Expr =>
      referenceTo(new NamedBlock(this, "locals", name, Lazy.anyValue({ produce })));
    this.deployedHashes.push(tf`try(${outputs}[${PROTECTED_OUTPUT}], {})`);
    const currentHashes = lazyLocal("protected_now", () => tf`merge(${this.protectedHashes}...)`);
    new TerraformOutput(TerraformStack.of(this), PROTECTED_OUTPUT, {
      description: "What the next deploy may not delete unless it is told to",
      value: currentHashes.text,
      // This only keeps the list out of what a deploy prints.
      sensitive: true,
    });
    const removedNames = lazyLocal(
      "protected_removed",
      () => tf`[for name, hash in merge(${this.deployedHashes}...) : name
        if try(${currentHashes}[name], null) != hash && !contains(flatten(${[this.retain, ...this.exemptNames]}), name)
        && !(${this.props.losesAutoMode ?? false} && startswith(name, "NodePool/"))]`,
    );
    const precondition = this.protect ? [this.lossPrecondition("recorded", removedNames)] : undefined;
    return terraformData(this, "loss_check", {}, { lifecycle: { precondition } });
  }
}

/** Returns the names with empty hashes, for a `LossGuard.record` in which only a removal counts as a loss. */
export function withEmptyHashes(names: readonly string[] | Expr): Expr {
  return tf`{for name in distinct(${names}) : name => ""}`;
}

function recordKindOf(name: string): RecordKind | undefined {
  if (name.startsWith("chart/")) return "charts";
  if (name.startsWith("FargateProfile/")) return "profiles";
  if (name.startsWith("NodePool/")) return "pools";
  if (isResourceAddress(name)) return "resources";
  return parseObjectLossName(name) && "objects";
}
