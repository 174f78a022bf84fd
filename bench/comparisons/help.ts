import type { BenchContext, PerformanceTarget } from "../comparison";
import { ekstackArgv } from "../measure";

/** Measures the start-up time of the CLI. */
export default async function compare({ measure }: BenchContext): Promise<PerformanceTarget[]> {
  const { node, help } = await measure({
    node: { title: "`node -e 0`", argv: [process.execPath, "-e", "0"], prints: /^$/ },
    help: { title: "`ekstack --help`", argv: ekstackArgv("--help"), prints: /^Usage: ekstack/ },
  });
  return [{ what: "Time of `--help` ÷ `node -e 0`", value: help.seconds / node.seconds, atMost: 3 }];
}
