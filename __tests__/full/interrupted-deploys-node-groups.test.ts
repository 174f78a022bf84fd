// A first deploy that is stopped while it creates the node groups.
import { testInterruptedDeploys } from "../support/interrupted-deploys";

testInterruptedDeploys([
  ["aws_launch_template.web: Creating", "ekstack", "a power cut", "local"],
  ['aws_eks_node_group.group["web"]: Creating', "cdktf", "SIGKILL", "s3"],
  ['aws_eks_node_group.group["web"]: Creating', "ekstack", "SIGINT", "local"],
]);
