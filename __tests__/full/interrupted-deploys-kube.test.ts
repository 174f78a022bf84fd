// A first deploy that is stopped while it creates the objects and add-ons of stack `kube`.
import { testInterruptedDeploys } from "../support/interrupted-deploys";

testInterruptedDeploys([
  ["kubectl_manifest.nodeclass_general: Creating", "cdktf", "SIGINT", "s3"],
  ["aws_eks_addon.coredns: Creating", "ekstack", "a power cut", "local"],
]);
