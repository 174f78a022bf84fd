// A first deploy that is stopped while it creates the key and the VPC.
import { testInterruptedDeploys } from "../support/interrupted-deploys";

testInterruptedDeploys([
  ["aws_kms_key.secrets: Creating", "cdktf", "SIGKILL", "s3"],
  ["aws_vpc.this: Creating", "ekstack", "SIGINT", "local"],
  ['aws_subnet.private["ap-northeast-1a"]: Creating', "cdktf", "SIGINT", "local"],
]);
