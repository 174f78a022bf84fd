// The fields of Auto Mode's custom resources that the lab's controllers use, with the API server's defaults applied.
import type { Requirement, Taint } from "../../../src/eks/kubernetes/requirements";

type StringMap = Record<string, string>;
type Quantities = Record<string, string | number>;

export interface StatusCondition {
  type: string;
  status: "True" | "False" | "Unknown";
  reason: string;
  message: string;
  lastTransitionTime: string;
  observedGeneration?: number;
}

export interface SelectorTerm {
  id?: string;
  name?: string;
  tags?: StringMap;
}

export interface NodeClassSpec {
  role?: string;
  instanceProfile?: string;
  subnetSelectorTerms: SelectorTerm[];
  securityGroupSelectorTerms: SelectorTerm[];
  capacityReservationSelectorTerms?: SelectorTerm[];
  podSubnetSelectorTerms?: SelectorTerm[];
  podSecurityGroupSelectorTerms?: SelectorTerm[];
  ephemeralStorage: { size: string };
  advancedCompute?: { kubelet?: { maxPods?: number } };
}

export interface NodeClassStatus {
  capacityReservations?: {
    id: string;
    instanceType: string;
    availabilityZone: string;
    availableInstanceCount: number;
  }[];
  conditions?: StatusCondition[];
  instanceProfile?: string;
  subnets?: { id: string; zone: string; zoneID?: string }[];
  securityGroups?: { id: string; name?: string }[];
}

export interface NodeClaimSpec {
  nodeClassRef: { group: string; kind: string; name: string };
  requirements: Requirement[];
  taints?: Taint[];
  startupTaints?: Taint[];
  expireAfter: string;
  terminationGracePeriod?: string;
}

export interface NodeClaimStatus {
  conditions?: StatusCondition[];
  nodeName?: string;
  providerID?: string;
  capacity?: Quantities;
  allocatable?: Quantities;
}

export interface NodePoolSpec {
  template: { metadata?: { labels?: StringMap; annotations?: StringMap }; spec: NodeClaimSpec };
  disruption: {
    consolidateAfter: string;
    budgets: { nodes: string; reasons?: string[]; schedule?: string; duration?: string }[];
  };
  limits?: Quantities;
  weight?: number;
  replicas?: number;
}

export interface NodePoolStatus {
  conditions?: StatusCondition[];
  nodes?: number;
  resources?: Quantities;
}

export interface IngressClassParamsSpec {
  scheme?: "internal" | "internet-facing";
  group?: { name: string };
  tags?: { key: string; value: string }[];
  subnets?: { ids?: string[]; matchTags?: { key: string; values?: string[] }[] };
}
