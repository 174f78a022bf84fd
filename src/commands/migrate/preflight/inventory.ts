import { paginateListPodIdentityAssociations } from "@aws-sdk/client-eks";
import { allPages } from "../../../clients/aws/aws";
import { type NodeNetwork, readNodeNetwork } from "../../../clients/aws/network";
import { listRolePolicies } from "../../../clients/aws/role-policies";
import { ignoreNotFound } from "../../../clients/errors";
import {
  POD_DISRUPTION_BUDGETS,
  ENI_CONFIGS,
  INGRESSES,
  type LiveObject,
  FIT_OBJECT_PATHS,
  SERVICES,
} from "../../../clients/kubernetes/objects";
import { controlPlanePeer } from "../../../eks/reachability";
import { POD_TEMPLATE_KINDS } from "../fargate";
import type { MigrationRun, MigrationState } from "../run";

/** The data that the preflight reads in addition to the `MigrationSnapshot`. It never includes Secrets. */
export interface PreflightInventory {
  objects: LiveObject[];
  network: NodeNetwork;
  /** The zones of the cluster's subnets. */
  zones: string[];
  /** `NAMESPACE/NAME` of each service account with a Pod Identity association. */
  identities: string[];
  /** The policies of each node group's role, if the config names one. That role may be adopted or managed elsewhere. */
  givenRoles: Record<string, string[]>;
}

const INVENTORY_KINDS = {
  ...FIT_OBJECT_PATHS,
  ...POD_TEMPLATE_KINDS,
  PodDisruptionBudget: POD_DISRUPTION_BUDGETS,
  Ingress: INGRESSES,
  IngressClass: "/apis/networking.k8s.io/v1/ingressclasses",
  NetworkPolicy: "/apis/networking.k8s.io/v1/networkpolicies",
  Service: SERVICES,
  ServiceAccount: "/api/v1/serviceaccounts",
  ConfigMap: "/api/v1/configmaps",
  ENIConfig: ENI_CONFIGS,
};
export type InventoryKind = keyof typeof INVENTORY_KINDS;

export async function readPreflightInventory(
  { aws, kube }: MigrationRun,
  { snapshot, scope }: MigrationState,
): Promise<PreflightInventory> {
  const rolePolicyLookups = scope.keys.map(async (key): Promise<[string, string[]]> => {
    const { roleArn, roleName = roleArn?.replace(/.*\//, "") } = snapshot.config.nodeGroups[key] ?? {};
    const policies = roleName ? await listRolePolicies(aws, roleName).catch(ignoreNotFound) : undefined;
    return [key, policies ? [...policies.attached, ...policies.inline] : []];
  });
  const pages = paginateListPodIdentityAssociations({ client: aws.eks }, { clusterName: aws.target.name });
  const [objects, network, associations, givenRoles] = await Promise.all([
    kube.listKinds(INVENTORY_KINDS),
    readNodeNetwork(aws, snapshot.cluster),
    allPages(pages, (page) => page.associations),
    Promise.all(rolePolicyLookups),
  ]);
  return {
    objects,
    network,
    zones: [
      ...new Set(controlPlanePeer(network).subnets.flatMap(({ AvailabilityZone }) => AvailabilityZone ?? [])),
    ].sort(),
    identities: associations.map(({ namespace, serviceAccount }) => `${namespace}/${serviceAccount}`),
    givenRoles: Object.fromEntries(givenRoles),
  };
}
