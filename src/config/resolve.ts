import type { z } from "zod";
import { DEFAULTS } from "../eks/defaults";
import { partitionOf } from "../eks/regions";
import { permissionSetStandIn } from "../eks/stand-ins";
import type { AccessEntry } from "./access";
import type { configSchema } from "./schema";

type Parsed = z.output<typeof configSchema>;

/** The config with each shorthand expanded, so that later code has to handle only one form. */
export interface Config extends Omit<Parsed, "extends" | "access" | "autoMode" | "assumeRole" | "creatorAdmin"> {
  /** For a permission set, `principal` is a placeholder ARN. The real one is looked up at plan time. */
  access: AccessEntry[];
  partition: string;
  /** The requested Auto Mode settings. `false` for an existing cluster, whose settings are unknown until the plan. */
  autoMode: false | Exclude<Parsed["autoMode"], boolean>;
  assumeRole?: Exclude<Parsed["assumeRole"], string>;
  creatorAdmin: boolean;
}

export function resolveConfig(parsed: Parsed): Config {
  const { existingCluster, assumeRole } = parsed;
  const partition = partitionOf(parsed.region);
  const autoMode = !existingCluster && parsed.autoMode;
  return {
    ...parsed,
    partition,
    access: parsed.access.map((entry) => ({
      ...entry,
      principal: entry.principal ?? permissionSetStandIn(partition, entry.permissionSet ?? ""),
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
