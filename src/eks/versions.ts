/** When a Kubernetes version leaves each tier of EKS support, as ISO dates. */
export interface SupportDates {
  standardEnds: string;
  extendedEnds: string;
}

/** From the EKS user guide's release calendar, autumn 2026. Newest first. */
export const EKS_VERSIONS: Readonly<Record<string, SupportDates>> = {
  "1.36": { standardEnds: "2027-08-02", extendedEnds: "2028-08-02" },
  "1.35": { standardEnds: "2027-03-27", extendedEnds: "2028-03-27" },
  "1.34": { standardEnds: "2026-12-02", extendedEnds: "2027-12-02" },
  "1.33": { standardEnds: "2026-07-29", extendedEnds: "2027-07-29" },
  "1.32": { standardEnds: "2026-03-23", extendedEnds: "2027-03-23" },
  "1.31": { standardEnds: "2025-11-26", extendedEnds: "2026-11-26" },
};

export const OLDEST_AUTO_MODE_MINOR = 29;

/** 36 for "1.36". */
export function minorVersionOf(version: string): number {
  return Number(version.split(".")[1]);
}

export const NEWEST_VERSION = `1.${Math.max(...Object.keys(EKS_VERSIONS).map(minorVersionOf))}`;
