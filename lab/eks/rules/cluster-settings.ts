// Validation of the cluster settings that CreateCluster and the update calls share.
import type {
  AuthenticationMode,
  ControlPlaneScalingConfig,
  EncryptionConfig,
  Logging,
  LogType,
  UpgradePolicyRequest,
} from "@aws-sdk/client-eks";
import { invalidParameter } from "../errors";

const LOG_TYPES: LogType[] = ["api", "audit", "authenticator", "controllerManager", "scheduler"];

/** The authentication modes, in the only order in which a cluster can move through them. */
export const AUTHENTICATION_MODES: AuthenticationMode[] = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"];

export function checkOneOf(field: string, value: string | undefined, allowed: readonly string[]): void {
  if (value === undefined || !allowed.includes(value)) {
    throw invalidParameter(`${field} must be one of [${allowed.join(", ")}], not ${value}.`);
  }
}

/**
 * Returns the logging config after the request. EKS reports every log type, in one enabled list and one disabled list.
 * Types that `request` omits stay unchanged.
 */
export function validateLogging(current: Logging | undefined, request: Logging | undefined): Logging {
  const setups = [...(current?.clusterLogging ?? []), ...(request?.clusterLogging ?? [])];
  for (const type of setups.flatMap(({ types = [] }) => types)) checkOneOf("A log type", type, LOG_TYPES);
  const isOn = (type: LogType): boolean => setups.findLast(({ types }) => types?.includes(type))?.enabled ?? false;
  return {
    clusterLogging: [true, false]
      .map((enabled) => ({ enabled, types: LOG_TYPES.filter((type) => isOn(type) === enabled) }))
      .filter(({ types }) => types.length > 0),
  };
}

export function validateUpgradePolicy({ supportType = "EXTENDED" }: UpgradePolicyRequest = {}): UpgradePolicyRequest {
  checkOneOf("supportType", supportType, ["STANDARD", "EXTENDED"]);
  return { supportType };
}

export function validateControlPlaneTier({
  tier = "standard",
}: ControlPlaneScalingConfig = {}): ControlPlaneScalingConfig {
  checkOneOf("tier", tier, ["standard", "tier-xl", "tier-2xl", "tier-4xl", "tier-8xl"]);
  return { tier };
}

export function validateEncryptionConfig(configs: EncryptionConfig[]): EncryptionConfig[] {
  const [config] = configs;
  if (configs.length !== 1 || config?.resources?.join() !== "secrets") {
    throw invalidParameter("encryptionConfig must hold one item, whose resources are [secrets].");
  }
  if (!/^arn:aws[a-z-]*:kms:[a-z0-9-]+:\d{12}:(key|alias)\/./.test(config.provider?.keyArn ?? "")) {
    throw invalidParameter("The keyArn for encryptionConfig is invalid.");
  }
  return configs;
}
