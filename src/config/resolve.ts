import type { z } from "zod";
import { DEFAULTS } from "../eks/defaults";
import { partitionOf } from "../eks/regions";
import { permissionSetPlaceholderArn } from "../eks/placeholders";
import type { AccessEntry } from "./access";
import type { configSchema } from "./schema";

type ParsedConfig = z.output<typeof configSchema>;

/** The config with each shorthand expanded, so that later code has to handle only one form. */
export interface Config extends Omit<ParsedConfig, "extends" | "access" | "autoMode" | "assumeRole" | "creatorAdmin"> {
  /** For a permission set, `principal` is a placeholder ARN. The real one is looked up at plan time. */
  access: AccessEntry[];
  partition: string;
  /** The requested Auto Mode settings. `false` for an existing cluster, whose settings are unknown until the plan. */
  autoMode: false | Exclude<ParsedConfig["autoMode"], boolean>;
  assumeRole?: Exclude<ParsedConfig["assumeRole"], string>;
  creatorAdmin: boolean;
}

export function resolveConfig(parsed: ParsedConfig): Config {
  const { existingCluster, assumeRole } = parsed;
  const partition = partitionOf(parsed.region);
  const autoMode = !existingCluster && parsed.autoMode;
  return {
    ...parsed,
    partition,
    access: parsed.access.map((entry) => ({
      ...entry,
      principal: entry.principal ?? permissionSetPlaceholderArn(partition, entry.permissionSet ?? ""),
    })),
    autoMode: autoMode && {
      builtInPools: autoMode === true ? [...DEFAULTS.builtInPools] : [...new Set(autoMode.builtInPools)].sort(),
    },
    assumeRole: typeof assumeRole === "string" ? { arn: assumeRole } : assumeRole,
    // The first caller on Terraform Cloud may be the plan role, which must not become an admin.
    creatorAdmin: parsed.creatorAdmin ?? (parsed.state.backend !== "cloud" && !existingCluster),
  };
}

export function builtInPools(config: Config): string[] {
  return config.autoMode ? config.autoMode.builtInPools : [];
}
