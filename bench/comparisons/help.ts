import type { Bench, Target } from "../comparison";
import { ekstack } from "../measure";

/** Measures the start-up time of the CLI. */
export default async function compare({ measure }: Bench): Promise<Target[]> {
  const { node, help } = await measure({
    node: { title: "`node -e 0`", argv: [process.execPath, "-e", "0"], prints: /^$/ },
    help: { title: "`ekstack --help`", argv: ekstack("--help"), prints: /^Usage: ekstack/ },
  });
  return [{ what: "Time of `--help` ÷ `node -e 0`", value: help.seconds / node.seconds, atMost: 3 }];
}
