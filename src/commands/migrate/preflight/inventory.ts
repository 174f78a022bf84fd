import { EC2 } from "@aws-sdk/client-ec2";
import { paginateListPodIdentityAssociations } from "@aws-sdk/client-eks";
import { allPages } from "../../../clients/aws/aws";
import { policiesOf } from "../../../clients/aws/role-policies";
import { ifMissing } from "../../../clients/errors";
import {
  BUDGETS,
  ENI_CONFIGS,
  INGRESSES,
  type LiveObject,
  PLACEMENT_KINDS,
  SERVICES,
} from "../../../clients/kubernetes/objects";
import { TEMPLATED_KINDS } from "../fargate";
import type { Run, State } from "../run";

/** The data that the preflight reads in addition to the `MigrationSnapshot`. It never includes Secrets. */
export interface Inventory {
  objects: LiveObject[];
  /** The zones of the cluster's subnets. */
  zones: string[];
  /** `NAMESPACE/NAME` of each service account with a Pod Identity association. */
  identities: string[];
  /** The policies of each node group's role, if the config names one. That role may be adopted or managed elsewhere. */
  givenRoles: Record<string, string[]>;
}

const KINDS = {
  ...PLACEMENT_KINDS,
  ...TEMPLATED_KINDS,
  PodDisruptionBudget: BUDGETS,
  Ingress: INGRESSES,
  IngressClass: "/apis/networking.k8s.io/v1/ingressclasses",
  NetworkPolicy: "/apis/networking.k8s.io/v1/networkpolicies",
  Service: SERVICES,
  ServiceAccount: "/api/v1/serviceaccounts",
  ConfigMap: "/api/v1/configmaps",
  ENIConfig: ENI_CONFIGS,
};
export type InventoryKind = keyof typeof KINDS;

export async function takeInventory({ aws, kube }: Run, { survey, scope }: State): Promise<Inventory> {
  const roles = scope.keys.map(async (key): Promise<[string, string[]]> => {
    const { roleArn, roleName = roleArn?.replace(/.*\//, "") } = survey.config.nodeGroups[key] ?? {};
    const policies = roleName ? await policiesOf(aws, roleName).catch(ifMissing) : undefined;
    return [key, policies ? [...policies.attached, ...policies.inline] : []];
  });
  const pages = paginateListPodIdentityAssociations({ client: aws.eks }, { clusterName: aws.target.name });
  const [objects, { Subnets = [] }, associations, givenRoles] = await Promise.all([
    kube.listKinds(KINDS),
    aws.client(EC2).describeSubnets({ SubnetIds: survey.cluster.resourcesVpcConfig?.subnetIds }),
    allPages(pages, (page) => page.associations),
    Promise.all(roles),
  ]);
  return {
    objects,
    zones: [...new Set(Subnets.flatMap(({ AvailabilityZone }) => AvailabilityZone ?? []))].sort(),
    identities: associations.map(({ namespace, serviceAccount }) => `${namespace}/${serviceAccount}`),
    givenRoles: Object.fromEntries(givenRoles),
  };
}
