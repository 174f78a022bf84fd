import { DataAwsAmi } from "@cdktf/provider-aws/lib/data-aws-ami";
import { DataAwsSsmParameter } from "@cdktf/provider-aws/lib/data-aws-ssm-parameter";
import type { Construct } from "constructs";
import { amiSsmParameter } from "../../../src/eks/node-groups";
import type { NodeGroup } from "../../../src/eks/resolve-node-group";
import { recordOnce, terraformName } from "../../hcl/blocks";
import { type Expr, tf } from "../../hcl/expression";
import { text } from "../../hcl/text";
import type { ClusterBlock } from "../cluster";
import { Component } from "../component";

/** The AMI of one node group. */
export class NodeImage extends Component {
  /** Absent where EKS chooses the image. */
  readonly id?: Expr;
  /** AWS's newest release, for a managed group that has `amiRefresh`. */
  readonly newestRelease?: Expr;
  readonly rootDevice: Expr;

  constructor(scope: Construct, id: string, { group, cluster }: { group: NodeGroup; cluster: ClusterBlock }) {
    super(scope, id);
    this.rootDevice = tf`${group.os === "windows" ? "/dev/sda1" : "/dev/xvda"}`;
    const name = terraformName("image", group.key) as `image_${string}`;
    const lookUpNewest = (field: "id" | "release"): { parameter: Expr; value: Expr } => {
      const [pathPrefix, pathSuffix] = amiSsmParameter(group.image, field, group.amiType);
      const parameter = tf`join("", ${[pathPrefix, group.version ?? tf`${cluster}.version`, pathSuffix]})`;
      const ssmParameter = new DataAwsSsmParameter(this, `parameter.${name}`, { name: parameter.text });
      return { parameter, value: tf`${ssmParameter}.insecure_value` };
    };

    if (group.ami) {
      const arch = group.image.arch === "arm64" ? "arm64" : "x86_64";
      const postcondition = {
        condition: tf`self.architecture == ${arch}`.text,
        errorMessage: text`nodeGroups.${group.key}.ami is for ${tf`self.architecture`}, but its instance types are ${arch}. Change one of them.`,
      };
      const image = new DataAwsAmi(this, `ami.${name}`, {
        filter: [{ name: "image-id", values: [group.ami] }],
        includeDeprecated: true,
        lifecycle: { postcondition: [postcondition] },
      });
      this.id = tf`${group.ami}`;
      this.rootDevice = tf`${image}.root_device_name`;
    } else if (group.type === "selfManaged") {
      const { parameter, value } = lookUpNewest("id");
      this.id = tf`${recordOnce(this, name, value, [parameter, group.amiRefresh ?? ""])}.input`;
    } else if (group.amiRefresh) {
      this.newestRelease = lookUpNewest("release").value;
    }
  }
}
