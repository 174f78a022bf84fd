// What the examples of single features need in a lab, and how each one's run ends.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { object, workloadSpec } from "./builders";
import { labPrograms } from "./charts";
import { type Checkout, ok } from "./checkout";
import { until } from "./lab";

/** Settings that take a chart from the disk: its archive in EKSTACK_CHARTS, or else a chart with only this DaemonSet. */
export async function localChart(checkout: Checkout, name: string) {
  await labPrograms();
  const archives = process.env.EKSTACK_CHARTS;
  const archive = archives && readdirSync(archives).find((file) => file.startsWith(`${name}-`));
  if (archive) return { chart: join(archives, archive), repository: null };

  const pod = { hostNetwork: true, affinity: "AFFINITY", tolerations: "TOLERATIONS" };
  const daemonSet = JSON.stringify(object("apps/v1", "DaemonSet", name, { spec: workloadSpec(name, pod) }), null, 1);
  checkout.write({
    [`charts/${name}/Chart.yaml`]: { apiVersion: "v2", name, version: "1.0.0" },
    [`charts/${name}/values.yaml`]: { affinity: {}, tolerations: [{ operator: "Exists" }] },
    [`charts/${name}/templates/daemonset.yaml`]: `# The pods.\n${daemonSet}`
      .replace('"AFFINITY"', "{{ toJson .Values.affinity }}")
      .replace('"TOLERATIONS"', "{{ toJson .Values.tolerations }}"),
  });
  return { chart: `./charts/${name}`, repository: null, version: null };
}

export async function transitGateway(checkout: Checkout): Promise<string> {
  return (await checkout.aws("ec2", "create-transit-gateway")).TransitGateway.TransitGatewayId;
}

export async function reservation(checkout: Checkout, type: string, count: number, purpose = "tests") {
  const { CapacityReservation: made } = await checkout.aws(
    "ec2",
    "create-capacity-reservation",
    "--instance-type",
    type,
    "--instance-count",
    String(count),
    "--instance-platform",
    "Linux/UNIX",
    "--availability-zone",
    "ap-northeast-1a",
    "--tag-specifications",
    `ResourceType=capacity-reservation,Tags=[{Key=purpose,Value=${purpose}}]`,
  );
  return made.CapacityReservationId as string;
}

/** Buys a Capacity Block for one p5.48xlarge, and returns its id. */
export async function capacityBlock(checkout: Checkout): Promise<string> {
  const asked = ["--instance-type", "p5.48xlarge", "--instance-count", "1", "--capacity-duration-hours", "24"];
  const [offering] = (await checkout.aws("ec2", "describe-capacity-block-offerings", ...asked)).CapacityBlockOfferings;
  const chosen = [
    "--capacity-block-offering-id",
    offering.CapacityBlockOfferingId,
    "--instance-platform",
    "Linux/UNIX",
  ];
  return (await checkout.aws("ec2", "purchase-capacity-block", ...chosen)).CapacityReservation.CapacityReservationId;
}

export async function roleFor(checkout: Checkout, name: string, service: string, policy?: string): Promise<string> {
  const Statement = [
    { Effect: "Allow", Principal: { Service: service }, Action: ["sts:AssumeRole", "sts:TagSession"] },
  ];
  const trust = ["--assume-role-policy-document", JSON.stringify({ Version: "2012-10-17", Statement })];
  const { Role } = await checkout.aws("iam", "create-role", "--role-name", name, ...trust);
  const arn = `arn:aws:iam::aws:policy/${policy}`;
  if (policy) await checkout.aws("iam", "attach-role-policy", "--role-name", name, "--policy-arn", arn);
  return Role.Arn;
}

export async function applyPods(checkout: Checkout) {
  await until("the pods to be accepted", async () => ok(await checkout.kubectl(["apply", "-f", "pods.yaml"])));
}

/** What the account holds that a cluster could leave behind. */
export async function holdings(checkout: Checkout) {
  const queries = [
    ["eks", "list-clusters", "clusters"],
    ["ec2", "describe-vpcs", "Vpcs[].VpcId"],
    ["ec2", "describe-instances", "Reservations[].Instances[?State.Name=='running'].InstanceId[]"],
    ["ec2", "describe-launch-templates", "LaunchTemplates[].LaunchTemplateName"],
    ["ec2", "describe-placement-groups", "PlacementGroups[].GroupName"],
    ["ec2", "describe-flow-logs", "FlowLogs[].FlowLogId"],
    ["ec2", "describe-transit-gateway-vpc-attachments", "TransitGatewayVpcAttachments[?State!='deleted'].VpcId"],
    ["logs", "describe-log-groups", "logGroups[].logGroupName"],
    ["iam", "list-roles", "Roles[?Path=='/'].RoleName"],
  ];
  const lists = queries.map(([service, call, query]) => checkout.aws(service, call, "--query", query));
  return (await Promise.all(lists)).flat().sort();
}
