import type { Construct } from "constructs";
import { DEFAULTS } from "../../src/eks/defaults";
import { accountWideName, type ClusterId } from "../../src/eks/names";
import { rawResource } from "../hcl/blocks";
import { type Expr, tf } from "../hcl/expression";
import { literals } from "../hcl/text";
import { Component } from "./component";
import { type IamSettings, Role, trustService } from "./role";

export interface FlowLogOptions {
  /** @default "ALL" */
  readonly trafficType?: "ALL" | "ACCEPT" | "REJECT";
  /** How long CloudWatch Logs keeps the logs. @default 90 */
  readonly retentionDays?: number;
  /** An S3 bucket, or a folder in it. @default CloudWatch Logs */
  readonly bucketArn?: string;
}

export interface FlowLogsProps extends FlowLogOptions {
  cluster: ClusterId;
  iam?: IamSettings;
  vpcId: Expr;
}

/** The flow log of a VPC, with its log group and role. */
export class FlowLogs extends Component {
  constructor(scope: Construct, id: string, props: FlowLogsProps) {
    super(scope, id);
    const { cluster, vpcId, trafficType = "ALL", bucketArn } = props;
    const commonAttributes = { vpc_id: vpcId, traffic_type: trafficType, tags: { Name: cluster.name } };
    if (bucketArn) {
      const destination = { log_destination_type: "s3", log_destination: literals(bucketArn) };
      rawResource(this, "aws_flow_log", "this", { ...commonAttributes, ...destination });
      return;
    }
    const logGroup = rawResource(this, "aws_cloudwatch_log_group", "flow_logs", {
      name: `/aws/vpc/${cluster.name}/flow-logs`,
      retention_in_days: props.retentionDays ?? DEFAULTS.logRetentionDays,
    });
    // CreateLogGroup is left out, because with it AWS would recreate the log group after a destroy.
    const writeActions = ["logs:CreateLogStream", "logs:PutLogEvents", "logs:DescribeLogStreams"];
    const role = new Role(this, "flow_logs", {
      ...props.iam,
      name: accountWideName(cluster, "flow-logs"),
      description: "Flow logs of the cluster's VPC",
      reason: "The VPC writes its flow logs to CloudWatch as this role.",
      trust: trustService("vpc-flow-logs.amazonaws.com"),
      inline: {
        delivery: [
          { Action: writeActions, Resource: tf`format("%s:*", ${logGroup}.arn)` },
          { Action: "logs:DescribeLogGroups", Resource: "*" },
        ],
      },
    });
    const destination = { log_destination: tf`${logGroup}.arn`, iam_role_arn: tf`${role.resource}.arn` };
    rawResource(this, "aws_flow_log", "this", { ...commonAttributes, ...destination }, { dependsOn: role.resources });
  }
}
