// A first deploy that is stopped while it creates the NAT gateway and the control plane.
import { testInterruptedDeploys } from "../support/interrupted-deploys";

testInterruptedDeploys([
  ['aws_nat_gateway.this["ap-northeast-1a"]: Creating', "ekstack", "a power cut", "s3"],
  ["aws_eks_cluster.this: Creating", "cdktf", "SIGKILL", "local"],
  ["aws_eks_cluster.this: Creating", "ekstack", "SIGKILL", "s3"],
]);
