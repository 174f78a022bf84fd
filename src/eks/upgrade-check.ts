import type { DrainStepInput } from "./drain-step";

/** The environment variable in which a deploy passes an `UpgradeCheckInput`, as JSON, to `ekstack check-upgrade`. */
export const UPGRADE_CHECK_ENV = "EKSTACK_UPGRADE_CHECK";

export interface UpgradeCheckInput {
  target: DrainStepInput["target"];
  version: string;
  /** The add-ons of the config, each with the version that it is pinned to, or "". */
  addons: Record<string, string>;
  waivers: { rule: string; object?: string }[];
}
