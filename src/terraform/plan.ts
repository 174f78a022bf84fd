import type { StackName } from "../config/names";
import { DEPLOY_CLUSTER_FIRST } from "../project/state";
import { valueAt } from "../source/data";
import { Failure } from "../source/failure";
import type { Step } from "../source/step";
import type { SynthesizedStack } from "./app";
import { labelOf } from "./effects";
import { type LabelledChange, NEW } from "./label";
import { type Diagnostic, type PlanJson, type ResourceChange, Terraform } from "./terraform";
import { CLASS_DRIFT } from "./update-effects";

/** What Terraform cannot see in a plan. */
export interface Foresight {
  /** Present when the plan raises the Kubernetes version. */
  upgrade?: { version: string; obstacles: string[] };
  warnings: string[];
}

export interface Plan extends Foresight {
  changes: LabelledChange[];
}

/** Plans both stacks. Where `kube` cannot be planned until `cluster` is deployed, it says what can be known. */
export async function planStacks(
  { cluster, kube }: Record<StackName, SynthesizedStack>,
  step: Step,
  foresee?: (changes: ResourceChange[]) => Promise<Foresight>,
): Promise<Plan> {
  const warnings = [...cluster.warnings, ...kube.warnings];
  const planOf = (stack: SynthesizedStack): Promise<PlanJson | undefined> =>
    step(`Planning ${stack.name}`, async () => {
      const terraform = new Terraform(stack);
      await terraform.init();
      const { plan, diagnostics } = await terraform.plan();
      const errors = diagnostics.filter(({ severity }) => severity === "error");
      if (errors.some(({ detail }) => detail.includes(DEPLOY_CLUSTER_FIRST))) return undefined;
      if (!plan) throw refusal(stack.name, errors);
      warnings.push(...diagnostics.map(diagnosticText));
      return plan;
    });

  const clusterPlan = (await planOf(cluster)) ?? {};
  refuseNameClashes(clusterPlan);
  const foresight = await foresee?.(clusterPlan.resource_changes ?? []);
  warnings.push(...(foresight?.warnings ?? []));
  const changes = labelled(cluster, clusterPlan);
  const isFirst = changes.some(({ address, why }) => address === "aws_eks_cluster.this" && why === NEW);
  const kubePlan = isFirst ? undefined : await planOf(kube);

  if (kubePlan) {
    const kubeChanges = labelled(kube, kubePlan);
    const planned = new Set(kubeChanges.filter(({ effect }) => effect !== "harmless").map(({ address }) => address));
    const later = followingOutputs(kube, clusterPlan).filter(({ address }) => !planned.has(address));
    changes.push(...kubeChanges.filter(({ address }) => !later.some((change) => change.address === address)), ...later);
  } else if (isFirst) {
    changes.push(
      ...resourcesOf(kube).map(([address]): LabelledChange => ({
        stack: "kube",
        address,
        effect: "harmless",
        why: NEW,
      })),
    );
  } else {
    warnings.push("The kube stack was not planned: it can be once the changes of the cluster stack are deployed.");
  }
  return { upgrade: foresight?.upgrade, changes, warnings };
}

export function isDestructive({ effect }: LabelledChange): boolean {
  return effect === "replaces" || effect === "destroys";
}

/** The attribute that AWS lets only one resource of each type have. */
const UNIQUE: Record<string, string> = {
  aws_eks_cluster: "name",
  aws_eks_addon: "addon_name",
  aws_eks_access_entry: "principal_arn",
};

/** Terraform makes a new group before it deletes the old one, and so does the same for all that groups depend on. */
function refuseNameClashes({ resource_changes: changes = [] }: PlanJson): void {
  const clashes = changes.filter(({ type, change: { actions, replace_paths } }) => {
    const unique = UNIQUE[type];
    return unique && actions.join() === "create,delete" && !replace_paths?.some(([field]) => field === unique);
  });
  if (clashes.length === 0) return;
  const addresses = clashes.map(({ address }) => address).join(", ");
  throw new Failure(
    `${addresses} would be made again while it still exists, which EKS refuses. Nothing was changed.`,
    "if it works, run `terraform untaint` on it in the stack's folder. If not, delete it with the AWS CLI and deploy.",
    1,
  );
}

function labelled(
  { name: stack, json }: SynthesizedStack,
  { resource_changes: changes = [] }: PlanJson,
): LabelledChange[] {
  const around = { changes, drains: Boolean(json.resource?.terraform_data?.drain) };
  return changes.flatMap((change) => {
    const label = labelOf(change, around);
    return label ? [{ stack, address: change.address, effect: label[0], why: label[1] }] : [];
  });
}

function resourcesOf({ json }: SynthesizedStack): [address: string, body: object][] {
  return Object.entries(json.resource ?? {})
    .filter(([type]) => type !== "terraform_data")
    .flatMap(([type, named]) =>
      Object.entries(named).map(([name, body]): [string, object] => [`${type}.${name}`, body]),
    );
}

/** `kube` is planned on today's outputs, so what follows from new ones is missing from its plan. */
function followingOutputs(kube: SynthesizedStack, clusterPlan: PlanJson): LabelledChange[] {
  const changing = Object.entries(clusterPlan.output_changes ?? {}).filter(([, { actions }]) =>
    actions.includes("update"),
  );
  return resourcesOf(kube).flatMap(([address, body]): LabelledChange[] => {
    const used = changing
      .map(([name]) => name)
      .filter((name) => new RegExp(`(outputs|_values)\\.${name}\\b`).test(JSON.stringify(body)));
    if (used.length === 0) return [];
    const cause = `${used.join(", ")} changes in the cluster stack`;
    return valueAt(body, ["manifest", "kind"]) === "NodeClass"
      ? [{ stack: "kube", address, effect: "rolls-nodes", why: `${cause}: ${CLASS_DRIFT}` }]
      : [{ stack: "kube", address, effect: "harmless", why: cause }];
  });
}

/** Our own conditions say all there is to say; Terraform's headline adds nothing to them. */
function isCondition({ summary }: Diagnostic): boolean {
  return /^(Resource (pre|post)condition|Check block assertion) failed/.test(summary);
}

function diagnosticText(diagnostic: Diagnostic): string {
  const { summary, detail, address } = diagnostic;
  return isCondition(diagnostic)
    ? detail
    : [address ? `${address}: ${summary}` : summary, detail].filter(Boolean).join("\n");
}

function refusal(stack: StackName, errors: Diagnostic[]): Failure {
  const message = `The ${stack} stack cannot be planned. Nothing was changed.\n\n${[...new Set(errors.map(diagnosticText))].join("\n\n")}`;
  if (errors.some(({ summary }) => summary === "Instance cannot be destroyed")) {
    const fix =
      "`protect` stops this plan from replacing the cluster. If its first deploy was interrupted, run `terraform untaint aws_eks_cluster.this` in the stack's folder; otherwise undo the edit.";
    return new Failure(message, fix, 1);
  }
  if (errors.some(({ summary }) => /credential/i.test(summary))) {
    return new Failure(
      message,
      "sign in to AWS. To plan in the lab, put `npx ekstack lab exec --` before the command.",
    );
  }
  return new Failure(message, undefined, errors.every(isCondition) ? 1 : 2);
}
