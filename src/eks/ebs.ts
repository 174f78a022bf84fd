// The bounds of EBS volumes, from the EC2 API reference for CreateVolume and the EBS user guide.

export interface EbsVolume {
  type: string;
  sizeGiB?: number;
  iops?: number;
  /** In MiB/s. */
  throughput?: number;
}

export interface EbsLimitViolation {
  key: "sizeGiB" | "iops" | "throughput";
  /** The limit that is exceeded, as a clause for use in a longer message. */
  why: string;
  fix: string;
}

export const GP3_BASELINE = { iops: 3000, throughput: 125 };
const IOPS_PER_MIBPS = 4;

const EBS_LIMITS: Record<string, { mostGiB: number; iops?: [least: number, most: number, perGiB: number] }> = {
  gp2: { mostGiB: 16_384 },
  gp3: { mostGiB: 65_536, iops: [GP3_BASELINE.iops, 80_000, 500] },
  io1: { mostGiB: 16_384, iops: [100, 64_000, 50] },
  io2: { mostGiB: 65_536, iops: [100, 256_000, 1000] },
};

export function* ebsLimitViolations({ type, sizeGiB, iops, throughput }: EbsVolume): Iterable<EbsLimitViolation> {
  const bounds = EBS_LIMITS[type];
  if (bounds && sizeGiB && sizeGiB > bounds.mostGiB)
    yield { key: "sizeGiB", why: `${type} volumes hold at most ${bounds.mostGiB} GiB`, fix: "use gp3, or less." };
  if (bounds?.iops && iops) {
    const [minIops, maxIops, maxIopsPerGiB] = bounds.iops;
    const isBaseline = type === "gp3" && iops === minIops;
    if (iops < minIops || iops > maxIops) {
      yield { key: "iops", why: `${type} takes ${minIops} to ${maxIops} IOPS`, fix: "write a number in that range." };
    } else if (sizeGiB && !isBaseline && iops > sizeGiB * maxIopsPerGiB) {
      const fix = `lower iops, or raise the size to ${Math.ceil(iops / maxIopsPerGiB)} GiB.`;
      yield { key: "iops", why: `${type} gives at most ${maxIopsPerGiB} IOPS for each GiB`, fix };
    }
  }
  const provisionedIops = iops ?? GP3_BASELINE.iops;
  if (type === "gp3" && throughput && throughput * IOPS_PER_MIBPS > provisionedIops) {
    yield {
      key: "throughput",
      why: `gp3 gives 0.25 MiB/s for each IOPS, so ${provisionedIops} IOPS allow ${Math.floor(provisionedIops / IOPS_PER_MIBPS)} MiB/s`,
      fix: `lower throughput, or set iops to ${throughput * IOPS_PER_MIBPS}.`,
    };
  }
}
