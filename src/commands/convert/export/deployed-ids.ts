import { existsSync } from "node:fs";
import type { AppOptions } from "../../../clients/terraform/app";
import { Interrupted } from "../../../clients/terraform/interrupt";
import { Failure } from "../../../diagnostics/failure";
import type { Project } from "../../../project/project";
import { localStatePath } from "../../../project/state";
import { parseState, type StateFile } from "../../../project/state-file";
import { readTextFile } from "../../../yaml/text-file";

/** The ids that are known only after a deploy. */
export interface DeployedIds {
  vpcId: string;
  subnets: Record<"private" | "public", { id: string; zone?: string }[]>;
  securityGroup?: string;
  secretsKeyArn?: string;
}

interface StateAttributes {
  id?: string;
  availability_zone?: string;
  encryption_config?: { provider: { key_arn: string }[] }[];
}

/** Reads the ids from the Terraform state of the `cluster` stack. Local state needs neither Terraform nor AWS. */
export async function readDeployedIds(project: Project, options: AppOptions): Promise<DeployedIds | undefined> {
  if (project.config.state.backend === "local") {
    const path = localStatePath(project, "cluster");
    const text = existsSync(path) ? readTextFile(path) : "";
    return text ? parseDeployedIds(text) : undefined;
  }
  const { synthesize } = await import("../../../clients/terraform/synthesize");
  const { Terraform } = await import("../../../clients/terraform/terraform");
  try {
    const terraform = new Terraform((await synthesize(options)).cluster);
    return parseDeployedIds(await terraform.run("state", "pull"));
  } catch (error) {
    if (!(error instanceof Failure) || error instanceof Interrupted) throw error;
    throw new Failure(error.message, "fix that, or add --offline to export without the deployed ids.");
  }
}

function parseDeployedIds(text: string): DeployedIds | undefined {
  let state: StateFile;
  try {
    state = parseState(text);
  } catch {
    throw new Failure("The cluster's state is incomplete.", "wait for the deploy to end, or add --offline.");
  }
  const readOutput = <T>(name: string): T | undefined => (state.outputs[name]?.value as T) || undefined;
  const resourcesOfType = (resourceType: string): StateAttributes[] =>
    state.resources
      .filter(({ type }) => type === resourceType)
      .flatMap(({ instances }) => instances.map(({ attributes = {} }) => attributes));
  const subnetsOfTier = (tier: string): DeployedIds["subnets"]["private"] =>
    (readOutput<string[]>(`${tier}_subnet_ids`) ?? []).map((id) => ({
      id,
      zone: resourcesOfType("aws_subnet").find((subnet) => subnet.id === id)?.availability_zone,
    }));
  const vpcId = readOutput<string>("vpc_id");
  if (!vpcId) return undefined;
  return {
    vpcId,
    subnets: { private: subnetsOfTier("private"), public: subnetsOfTier("public") },
    securityGroup: readOutput("node_security_group_id"),
    secretsKeyArn: resourcesOfType("aws_eks_cluster")[0]?.encryption_config?.[0]?.provider[0]?.key_arn,
  };
}
