export { type AddedServiceAccount, ClusterStack, type ClusterStackOptions } from "./cluster";
export { KubeStack, type KubeStackOptions } from "./kube";

export type { AccessEntryOptions } from "../src/eks/access";
export type { AddonOptions } from "../src/eks/addon-options";
export type { FargateProfileOptions } from "../src/eks/fargate";
export type { ClusterId } from "../src/eks/names";
export type { NodeGroupOptions } from "../src/eks/node-group-options";
export type { PolicyStatement } from "../src/eks/policies";
export { Access, type AccessProps } from "./constructs/access";
export { Addons, type AddonsProps } from "./constructs/addons";
export { AutoMode, type AutoModeProps } from "./constructs/auto-mode";
export { Capabilities, type CapabilitiesProps } from "./constructs/capabilities";
export type { ChartOptions } from "./constructs/chart-options";
export { Charts, type ChartsProps } from "./constructs/charts";
export type { Cluster } from "./constructs/cluster";
export { ClusterOutputs, type OutputName } from "./constructs/cluster-outputs";
export { ControlPlane } from "./constructs/control-plane";
export type { ControlPlaneProps } from "./constructs/control-plane-props";
export { ExistingCluster, type ExistingClusterProps } from "./constructs/existing-cluster";
export { ExistingNetwork, type ExistingNetworkProps } from "./constructs/existing-network";
export { FargateProfiles, type FargateProfilesProps } from "./constructs/fargate-profiles";
export { Guard, type GuardProps } from "./constructs/guards/destroy-guard";
export { HybridNodes, type HybridNodesProps } from "./constructs/hybrid-nodes";
export { IdentityProviders, type IdentityProvidersProps } from "./constructs/identity-providers";
export { type Connection, KubernetesProviders, type KubernetesProvidersProps } from "./constructs/kubernetes-providers";
export { MadeNetwork, type MadeNetworkProps } from "./constructs/made-network";
export type { Network } from "./constructs/network";
export { NodeGroupInstance } from "./constructs/node-groups/group-instance";
export { NodeGroups, type NodeGroupsProps } from "./constructs/node-groups/node-groups";
export { Objects, type ObjectsProps } from "./constructs/objects/objects";
export { type IamSettings, Role, type RoleProps, trustService } from "./constructs/role";
export {
  type ServiceAccountOptions,
  type ServiceAccountRole,
  WorkloadIdentity,
  type WorkloadIdentityProps,
} from "./constructs/workload-identity";
export { Expr, tf } from "./hcl/expression";
export { literals } from "./hcl/text";
