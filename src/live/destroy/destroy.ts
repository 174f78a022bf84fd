import { Failure } from "../../source/failure";
import type { Terraform } from "../../terraform/terraform";
import { CLUSTER_ADDRESS } from "./refusals";
import { refreshFlags, type Survey } from "./survey";
import { obstacles, sweep } from "./sweep";
import { closeLoadBalancers, deleteBudgets, withoutBudgets } from "./vacate";

/** Resources that do not outlive their cluster. */
const INSIDE_CLUSTER = /^(kubernetes_|kubectl_|helm_|aws_eks_|terraform_data$)/;

type Log = (line: string) => void;

function destroyStack(terraform: Terraform, ...flags: string[]): Promise<void> {
  return terraform.change("destroy", "-auto-approve", ...flags);
}

/** Destroys what `survey` found. Each step is safe to repeat, so a run that was cut short is finished by the next. */
export async function destroy(survey: Survey, log: Log): Promise<void> {
  if (survey.config.existingCluster) await destroyAdditions(survey, log);
  else await destroyOwnCluster(survey, log);
  log("Destroying stack cluster");
  await destroyStack(survey.terraform.cluster, ...refreshFlags(survey));
}

async function destroyAdditions(survey: Survey, log: Log): Promise<void> {
  if (!survey.cluster) return forgetKube(survey, log);
  if (survey.states.kube.isEmpty) return;
  log("Destroying stack kube");
  await destroyStack(survey.terraform.kube);
}

async function destroyOwnCluster(survey: Survey, log: Log): Promise<void> {
  const { aws, cluster, kube, terraform, states, vpc, inState } = survey;
  if (kube) {
    log("Deleting Ingresses and LoadBalancer Services");
    await closeLoadBalancers(kube);
    if (!states.kube.isEmpty) {
      log("Destroying stack kube, with the nodes of its pools");
      await withoutBudgets(kube, () => destroyStack(terraform.kube));
    }
    await deleteBudgets(kube);
  }
  if (cluster) {
    log("Deleting the node groups and the control plane");
    await destroyStack(terraform.cluster, `-target=${CLUSTER_ADDRESS}`);
  }
  if (!kube) await forgetKube(survey, log);
  if (!vpc) return;

  log(`Looking in ${vpc.id} for what the cluster left`);
  const site = { aws, vpcId: vpc.id, inState };
  await sweep(site, log);
  const inTheWay = vpc.isOurs ? await obstacles(site) : [];
  if (inTheWay.length === 0) return;
  throw new Failure(
    [
      `The cluster has gone, but ${vpc.id} stays, and any NAT gateway in it still costs money. It holds what is not ours to delete:`,
      ...inTheWay.map(({ kind, name }) => `  ${kind} ${name}`),
    ].join("\n"),
    "delete these and destroy again. If a resource of your own in the cluster stack made them, run `cdktf destroy cluster --ignore-missing-stack-dependencies`.",
    1,
  );
}

/** `kube` cannot be planned without its cluster, and its objects went with it. */
async function forgetKube({ terraform, states }: Survey, log: Log): Promise<void> {
  const { resources } = states.kube;
  const gone = resources.filter(({ type }) => INSIDE_CLUSTER.test(type));
  if (gone.length > 0) {
    log("Removing the objects of stack kube from its state: they went with the cluster");
    await terraform.kube.run("state", "rm", ...new Set(gone.map(({ address }) => address)));
  }
  if (gone.length === resources.length) return;
  log("Destroying the rest of stack kube");
  await destroyStack(terraform.kube, "-refresh=false");
}
