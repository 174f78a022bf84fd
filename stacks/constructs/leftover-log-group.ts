import type { Construct } from "constructs";
import { addBlocks, forEach, onlyIf, rawDataSource } from "../hcl/blocks";
import { EACH_KEY, type Expr, tf } from "../hcl/expression";
import { Component } from "./component";
import type { ControlPlane } from "./control-plane";

export interface LeftoverLogGroupImportProps {
  readonly controlPlane: ControlPlane;
  readonly isFirstDeploy: Expr;
}

/**
 * EKS recreates a deleted cluster's log group to deliver its last logs, and the next cluster of that name would fail
 * with "already exists". So a first deploy imports such a log group: one that has no retention and no tags, and is so
 * recent that the config's retention deletes nothing in it.
 */
export class LeftoverLogGroupImport extends Component {
  constructor(scope: Construct, id: string, { controlPlane, isFirstDeploy }: LeftoverLogGroupImportProps) {
    super(scope, id);
    const { logGroup, isRunning } = controlPlane;
    const name = String(logGroup.nameInput);
    const retentionDays = Number(logGroup.retentionInDaysInput);
    const logGroupListing = onlyIf(
      tf`${isFirstDeploy} && !${isRunning}`,
      rawDataSource(this, "aws_cloudwatch_log_groups", "remade", { log_group_name_prefix: name }),
    );
    const existingLogGroups = forEach(
      tf`toset([for name in flatten([for list in ${logGroupListing} : tolist(list.log_group_names)]) : name if name == ${name}])`,
      rawDataSource(this, "aws_cloudwatch_log_group", "remade", { name: EACH_KEY }),
    );
    const createdAt = tf`timeadd("1970-01-01T00:00:00Z", format("%dms", group.creation_time))`;
    const isWithinRetention = retentionDays
      ? tf`timecmp(timeadd(${createdAt}, ${`${retentionDays * 24}h`}), plantimestamp()) > 0`
      : tf`true`;
    const leftoverLogGroups = this.local(
      "remade_log_groups",
      tf`toset([for name, group in ${existingLogGroups} : name
        if coalesce(group.retention_in_days, 0) == 0 && try(length(group.tags), 0) == 0 && ${isWithinRetention}])`,
    );
    addBlocks(this, "import", [{ for_each: leftoverLogGroups, to: tf`${logGroup}`.source, id: EACH_KEY }]);
  }
}
