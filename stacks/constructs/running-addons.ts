import { DataKubernetesResources } from "@cdktf/provider-kubernetes/lib/data-kubernetes-resources";
import type { ResolvedAddon } from "../../src/eks/addon-options";
import { KNOWN_ADDONS } from "../../src/eks/addons";
import { NODE_LABEL } from "../../src/eks/kubernetes/labels";
import { recordOnce, terraformName } from "../hcl/blocks";
import { type Expr, tf } from "../hcl/expression";
import { Component } from "./component";

/**
 * Detects the add-ons that an existing cluster already runs. It queries Kubernetes, because EKS does not know what a
 * cluster's bootstrap or a Helm chart installed.
 */
export class RunningAddons extends Component {
  private otherNodes?: DataKubernetesResources;

  /**
   * Returns whether the add-on is missing, and so should be installed, or undefined if that cannot be detected. The
   * first result is kept in the state.
   */
  isMissing({ name, isImplied }: ResolvedAddon): Expr | undefined {
    const workload = KNOWN_ADDONS[name]?.workload;
    if (!workload) return undefined;
    const liveWorkloads = new DataKubernetesResources(this, terraformName(name), {
      apiVersion: "apps/v1",
      kind: workload.kind,
      namespace: "kube-system",
      fieldSelector: `metadata.name=${workload.name}`,
    });
    let isMissing = tf`length(${liveWorkloads}.objects) == 0`;
    if (isImplied && ["vpc-cni", "kube-proxy"].includes(name)) {
      // Nodes that work without these add-ons use another network plugin, such as Cilium, which they would break.
      this.otherNodes ??= new DataKubernetesResources(this, "other_nodes", {
        apiVersion: "v1",
        kind: "Node",
        labelSelector: `${NODE_LABEL.computeType} notin (auto,fargate)`,
        limit: 1,
      });
      isMissing = tf`${isMissing} && length(${this.otherNodes}.objects) == 0`;
    }
    const wasMissing = tf`${recordOnce(this, `addon_missing_${terraformName(name)}`, isMissing)}.input`;
    if (!isImplied) {
      const message = `The cluster already runs ${name}, so it is left alone and its settings under addons do nothing.`;
      this.warnUnless(`addon_${terraformName(name)}`, wasMissing, message);
    }
    return wasMissing;
  }
}
