import type { AddonIssue, Cluster, FargateProfile, ResolveConflicts } from "@aws-sdk/client-eks";
import type { KubeConfig } from "@kubernetes/client-node";
import type { Taint } from "../src/eks/kubernetes/requirements";
import type { Account } from "./aws/account";
import type { Clock } from "./clock";

/**
 * What the simulated controllers of one cluster can see. It is the interface between the lab's AWS services and its
 * Kubernetes simulation.
 */
export interface ClusterView {
  /** The cluster's API server, as an administrator that needs no access entry. */
  readonly kubeConfig: KubeConfig;
  readonly account: Account;
  readonly clock: Clock;
  /** The cluster as DescribeCluster would return it now. */
  describe(): Cluster;
  /** Returns the access entry of this role. An entry bound to an earlier role of the same name does not count. */
  accessOfRole(roleName: string): Promise<{ type: string; policyArns: string[] } | undefined>;
  /** Returns the ARN of the role that Pod Identity associates with this service account. */
  podRoleOf(namespace: string, serviceAccount: string): string | undefined;
  /** Writes a line to the daemon's log. */
  readonly log: (message: string) => void;
}

export interface AddonSettings {
  name: string;
  version: string;
  namespace: string;
  values: Record<string, unknown>;
  /** The IAM role of the add-on's service account (IRSA). */
  roleArn?: string;
}

/** Installs and removes the Kubernetes objects of an add-on. */
export interface AddonInstaller {
  /** Resolves to the issues that prevented the install, or to an empty list. */
  install(addon: AddonSettings, conflicts: ResolveConflicts): Promise<AddonIssue[]>;
  /** Resolves to the issues that keep an installed add-on from being healthy. */
  issues(addon: AddonSettings): Promise<AddonIssue[]>;
  remove(addon: AddonSettings): Promise<void>;
}

export interface LabelsAndTaints {
  labels: Record<string, string>;
  taints: Taint[];
}

/** Operations on the Nodes of EC2 instances. Each method takes an instance id. */
export interface NodeOperations {
  hasNode(id: string): boolean;
  /** Returns why the node cannot take pods yet, or undefined once it can. */
  whyNotReady(id: string): string | undefined;
  setCordon(id: string, cordoned: boolean): Promise<void>;
  /** Runs one round of evictions. Resolves to whether the node is empty. */
  drain(id: string): Promise<boolean>;
  /** Sets these labels and taints on the Node, and removes the ones in `before` that they replace. */
  setLabelsAndTaints(id: string, marks: LabelsAndTaints, before?: LabelsAndTaints): Promise<void>;
}

/** The controllers and kubelets of one cluster. */
export interface Simulation extends Controllers {
  readonly addons: AddonInstaller;
  readonly groupNodes: NodeOperations;
  enforceProfiles(profiles: FargateProfile[]): Promise<void>;
  joinHybridNode(address: string, roleArn?: string): Promise<string>;
}

export interface Controllers {
  /**
   * Reconciles the CRDs, the built-in NodePools and the default NodeClass with the cluster's description. An EKS update
   * completes only after this.
   */
  sync(): Promise<void>;
  /** Stops the watches, and deletes the AWS resources that EKS deletes along with a cluster. */
  stop(): Promise<void>;
}
