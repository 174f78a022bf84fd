import { valueAt } from "../../data/values";
import { TERRAFORM_ADDRESS } from "../../eks/terraform-addresses";
import type { ClusterTarget } from "../aws/aws";
import type { SynthesizedStack } from "./app";

interface AwsProviderBlock {
  region: string;
  allowed_account_ids?: string[];
  assume_role?: Record<string, string>[];
}

/** Reads the cluster's name, region and account from the synthesized stack, since main.ts may define the config. */
export function clusterTargetOf({ json }: SynthesizedStack): ClusterTarget {
  const provider = valueAt(json, ["provider", "aws", 0]) as AwsProviderBlock;
  const [{ role_arn: arn = "", session_name: sessionName, external_id: externalId } = {}] = provider.assume_role ?? [];
  return {
    name: String(valueAt(json, ["resource", ...TERRAFORM_ADDRESS.guard.split("."), "input", "cluster"])),
    region: provider.region,
    accountId: provider.allowed_account_ids?.[0],
    assumeRole: arn ? { arn, sessionName, externalId } : undefined,
  };
}
