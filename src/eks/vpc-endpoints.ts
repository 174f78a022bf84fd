/** What a node calls to join, pull from ECR, log, and give pods their credentials. Image layers come from S3. */
const NODE_SERVICES = ["s3", "ec2", "ecr.api", "ecr.dkr", "eks", "eks-auth", "elasticloadbalancing", "logs", "sts"];

export function endpointServices(extra: readonly string[]): string[] {
  return [...new Set([...NODE_SERVICES, ...extra])];
}

/** Such an endpoint is a route, and is free. Any other is an interface in each zone. */
export function isGateway(service: string): boolean {
  return ["s3", "dynamodb"].includes(service);
}
