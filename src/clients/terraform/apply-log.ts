import {
  NODE_CLASS_WAIT_RECORDS,
  isBookkeepingResource,
  PROPAGATION_WAIT_RECORDS,
  recordAddress,
} from "../../eks/terraform-addresses";

const OPERATION_STARTED = /^(\S.*?)(?: \(deposed object \w+\))?: (Creating|Modifying|Destroying)\.\.\./;
const OPERATION_COMPLETED = /^(\S.*?)(?: \(deposed object \w+\))?: (Creation|Modifications|Destruction) complete/;
const DRAIN_PROVISIONER_LINE = new RegExp(`^${recordAddress("drain")}\\w* \\(local-exec\\): (?!local-exec: )(.*)`);
/** Matches the source snippet and expression values in an error. They are dropped: the resource and line are enough. */
const ERROR_SNIPPET = /^ +(\d+: |├|│)/;

/** Matches the box-drawing frame that a Terraform Cloud run puts around errors, even with `-no-color`. */
const ERROR_FRAME = /^[╷│╵] ?/;

const VERBS: Record<string, "created" | "changed" | "deleted"> = {
  Creation: "created",
  Modifications: "changed",
  Destruction: "deleted",
};

/** Formats a duration, such as `42s` or `11m05s`. */
export function durationText(ms: number): string {
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m${String(seconds % 60).padStart(2, "0")}s`;
}

/**
 * Parses the text output of `terraform apply` to track its progress. Unlike the JSON output, the text is also available
 * from Terraform Cloud runs and from OpenTofu.
 */
export class ApplyLog {
  private readonly completedCounts = { created: 0, changed: 0, deleted: 0 };
  private readonly inProgress = new Map<string, { verb: string; since: number }>();
  private readonly errorLines: string[] = [];

  /** Parses one line. If the drain's provisioner printed it, returns the message. */
  read(rawLine: string): string | undefined {
    const line = rawLine.replace(ERROR_FRAME, "");
    if (this.errorLines.length || line.startsWith("Error: ")) {
      if (!ERROR_SNIPPET.test(line)) this.errorLines.push(line);
      return undefined;
    }
    const drainMessage = DRAIN_PROVISIONER_LINE.exec(line)?.[1];
    if (drainMessage !== undefined) return drainMessage;
    const [, startedAddress, verb = ""] = OPERATION_STARTED.exec(line) ?? [];
    if (startedAddress) this.inProgress.set(startedAddress, { verb: verb.toLowerCase(), since: Date.now() });
    const [, completedAddress, operation = ""] = OPERATION_COMPLETED.exec(line) ?? [];
    const counter = VERBS[operation];
    if (
      completedAddress &&
      counter &&
      this.inProgress.delete(completedAddress) &&
      !isBookkeepingResource(completedAddress)
    )
      this.completedCounts[counter]++;
    return undefined;
  }

  /** The counts so far, such as `3 created, 1 deleted`. */
  get summary(): string {
    const counts = Object.entries(this.completedCounts).flatMap(([verb, count]) => (count ? `${count} ${verb}` : []));
    return counts.join(", ") || "no resource changed";
  }

  /** Describes the three operations in progress that have been running longest. */
  get waitingFor(): string[] {
    const name = (address: string, verb: string): string | undefined => {
      if (address === recordAddress("upgrade_checked")) return "asking EKS about the upgrade";
      if (address.startsWith(recordAddress("drain"))) return "draining and checking nodes";
      if (NODE_CLASS_WAIT_RECORDS.some((name) => address.startsWith(recordAddress(name))))
        return `waiting for NodeClass ${address.replace(/.*\[|\]/g, "")}`;
      if (PROPAGATION_WAIT_RECORDS.map(recordAddress).includes(address))
        return "waiting for new permissions to take effect";
      return isBookkeepingResource(address) ? undefined : `${verb} ${address}`;
    };
    const lines = [...this.inProgress].flatMap(([address, { verb, since }]) => {
      const description = name(address, verb);
      return description ? `${description} (${durationText(Date.now() - since)})` : [];
    });
    return lines.slice(0, 3);
  }

  /** Whether a resource is still being created. Terraform marks an interrupted one as tainted, and would replace it. */
  get hasUnfinishedCreation(): boolean {
    return [...this.inProgress].some(([address, { verb }]) => verb === "creating" && !isBookkeepingResource(address));
  }

  get errors(): string {
    return this.errorLines
      .join("\n")
      .replace(/,\n(?=\n)/g, "\n")
      .replace(/\n{3,}/g, "\n\n")
      .trim();
  }
}
