import type { LaunchTemplateEbsBlockDevice, ResponseLaunchTemplateData } from "@aws-sdk/client-ec2";
import { parse as parseToml } from "smol-toml";
import { AMI_TYPES, DATA_DEVICE, type ImageKind } from "../../aws/images";
import { mimeBoundaryOf, decodeUserData } from "../../join/user-data";
import { invalidParameter } from "../errors";

function checkUserData(encodedUserData: string, { family }: ImageKind): void {
  const userData = decodeUserData(encodedUserData);
  if (family === "al2023") {
    if (!mimeBoundaryOf(userData)) throw invalidParameter("User data was not in the MIME multipart format.");
    return;
  }
  if (family === "windows") {
    if (!/<powershell>[^]*<\/powershell>/i.test(userData))
      throw invalidParameter("User data has no <powershell> block.");
    return;
  }
  try {
    parseToml(userData);
  } catch {
    throw invalidParameter("User data was not in the TOML format.");
  }
}

const IOPS_LIMITS = { gp3: [3000, 80_000, 500], io1: [100, 64_000, 50], io2: [100, 256_000, 1000] } as const;

/** Refuses the EBS settings that RunInstances refuses in the dry run that EKS performs. */
function checkVolume(ebs: LaunchTemplateEbsBlockDevice, snapshotGiB: number): void {
  const { VolumeType: type = "gp3", VolumeSize: size = snapshotGiB, Iops: iops, Throughput: throughput } = ebs;
  if (size < snapshotGiB)
    throw invalidParameter(`Volume of size ${size}GB is smaller than snapshot, expect size >= ${snapshotGiB}GB`);
  if (size > (["gp3", "io2"].includes(type) ? 65_536 : 16_384))
    throw invalidParameter(`Volume of ${size}GiB is too large`);
  if (type in IOPS_LIMITS ? !iops && type !== "gp3" : iops)
    throw invalidParameter(`The parameter iops is ${iops ? "not supported" : "required"} for ${type} volumes`);
  if (throughput && type !== "gp3")
    throw invalidParameter(`The parameter throughput is not supported for ${type} volumes`);
  if (iops) {
    const [minIops, maxIops, maxIopsPerGiB] = IOPS_LIMITS[type as keyof typeof IOPS_LIMITS];
    if (iops < minIops || iops > maxIops) throw invalidParameter(`Volume iops of ${iops} is out of range for ${type}`);
    if (iops > Math.max(size * maxIopsPerGiB, type === "gp3" ? minIops : 0))
      throw invalidParameter(`Iops to volume size ratio is too high; maximum is ${maxIopsPerGiB}`);
  }
  if (throughput && throughput / (iops ?? 3000) > 0.25)
    throw invalidParameter("Throughput (MiBps) to iops ratio is too high; maximum is 0.250000 MiBps per iops");
}

/**
 * Refuses launch template settings that EKS itself controls in a managed node group, and user data that EKS could not
 * merge with its own.
 */
export function checkLaunchTemplate(data: ResponseLaunchTemplateData, amiType: string, capacityType?: string): void {
  const forbiddenSettings = {
    "an instance profile": data.IamInstanceProfile,
    "a subnet": data.NetworkInterfaces?.some(({ SubnetId }) => SubnetId),
    "a shutdown behavior": data.InstanceInitiatedShutdownBehavior,
    hibernation: data.HibernationOptions?.Configured,
    "instance requirements": data.InstanceRequirements,
    "market options": data.InstanceMarketOptions && capacityType !== "CAPACITY_BLOCK",
  };
  const reservationId = data.CapacityReservationSpecification?.CapacityReservationTarget?.CapacityReservationId;
  if (
    capacityType === "CAPACITY_BLOCK" &&
    !(reservationId && data.InstanceMarketOptions?.MarketType === "capacity-block")
  )
    throw invalidParameter("A Capacity Block needs a launch template with its id and the market type capacity-block.");
  const [forbiddenSetting] = Object.entries(forbiddenSettings).find(([, value]) => value) ?? [];
  if (forbiddenSetting)
    throw invalidParameter(`The launch template of a node group must not specify ${forbiddenSetting}.`);
  const kind = AMI_TYPES[amiType];
  if (kind && data.UserData) checkUserData(data.UserData, kind);
  for (const { DeviceName, Ebs } of data.BlockDeviceMappings ?? [])
    if (Ebs)
      checkVolume(Ebs, kind && DeviceName === DATA_DEVICE[kind.family] ? (kind.family === "windows" ? 50 : 20) : 1);
}
