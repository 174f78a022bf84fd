import type { DrainStepInput } from "./drain-step";

/** How a deploy tells `ekstack check-upgrade` what to check. Its value is an `UpgradeCheckInput` in JSON. */
export const UPGRADE_CHECK_ENV = "EKSTACK_UPGRADE_CHECK";

export interface UpgradeCheckInput {
  target: DrainStepInput["target"];
  version: string;
  /** The add-ons of the config, each with the version that it is pinned to, or "". */
  addons: Record<string, string>;
  waivers: { rule: string; object?: string }[];
}
