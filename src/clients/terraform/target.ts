import { valueAt } from "../../data/values";
import { ADDRESS } from "../../eks/addresses";
import type { Target } from "../aws/aws";
import type { SynthesizedStack } from "./app";

interface Provider {
  region: string;
  allowed_account_ids?: string[];
  assume_role?: Record<string, string>[];
}

/** Reads the cluster's name, region and account from the synthesized stack, since main.ts may define the config. */
export function targetOf({ json }: SynthesizedStack): Target {
  const provider = valueAt(json, ["provider", "aws", 0]) as Provider;
  const [{ role_arn: arn = "", session_name: sessionName, external_id: externalId } = {}] = provider.assume_role ?? [];
  return {
    name: String(valueAt(json, ["resource", ...ADDRESS.guard.split("."), "input", "cluster"])),
    region: provider.region,
    accountId: provider.allowed_account_ids?.[0],
    assumeRole: arn ? { arn, sessionName, externalId } : undefined,
  };
}
