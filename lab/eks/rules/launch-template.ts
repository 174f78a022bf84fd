import type { ResponseLaunchTemplateData } from "@aws-sdk/client-ec2";
import { parse as parseToml } from "smol-toml";
import { AMI_TYPES, type ImageKind } from "../../aws/images";
import { boundaryOf, decodeUserData } from "../../join/user-data";
import { invalidParameter } from "../errors";

function checkUserData(encoded: string, { family }: ImageKind): void {
  const userData = decodeUserData(encoded);
  if (family === "al2023") {
    if (!boundaryOf(userData)) throw invalidParameter("User data was not in the MIME multipart format.");
    return;
  }
  try {
    parseToml(userData);
  } catch {
    throw invalidParameter("User data was not in the TOML format.");
  }
}

/** Refuses what EKS sets itself for a managed group, and user data that it could not merge with its own. */
export function checkTemplate(data: ResponseLaunchTemplateData, amiType: string): void {
  const forbidden = {
    "an instance profile": data.IamInstanceProfile,
    "a subnet": data.NetworkInterfaces?.some(({ SubnetId }) => SubnetId),
    "a shutdown behavior": data.InstanceInitiatedShutdownBehavior,
    hibernation: data.HibernationOptions?.Configured,
    "instance requirements": data.InstanceRequirements,
    "market options": data.InstanceMarketOptions,
  };
  const [what] = Object.entries(forbidden).find(([, value]) => value) ?? [];
  if (what) throw invalidParameter(`The launch template of a node group must not specify ${what}.`);
  const kind = AMI_TYPES[amiType];
  if (kind && data.UserData) checkUserData(data.UserData, kind);
}
