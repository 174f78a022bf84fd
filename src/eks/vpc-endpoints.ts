/**
 * The services that a node calls to join the cluster, pull from ECR, send logs and give pods their credentials. Image
 * layers come from S3.
 */
const NODE_SERVICES = ["s3", "ec2", "ecr.api", "ecr.dkr", "eks", "eks-auth", "elasticloadbalancing", "logs", "sts"];

export function endpointServices(extra: readonly string[]): string[] {
  return [...new Set([...NODE_SERVICES, ...extra])];
}

/** Whether the service has a gateway endpoint, which is a free route. Others need a network interface in each zone. */
export function hasGatewayEndpoint(service: string): boolean {
  return ["s3", "dynamodb"].includes(service);
}
