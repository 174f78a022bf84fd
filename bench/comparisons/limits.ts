import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PAST_LIMITS } from "../../__tests__/support/limits";
import type { BenchContext, PerformanceTarget } from "../comparison";
import { type BenchCommand, ekstackArgv } from "../measure";

/** Measures how quickly `check` rejects a file that exceeds an input limit, when Node has a small heap. */
export default async function compare({ dir, measure }: BenchContext): Promise<PerformanceTarget[]> {
  const commands = PAST_LIMITS.map(([limit, text, exitCode, prints]): [string, BenchCommand] => {
    const file = join(dir, `${limit}.yaml`);
    writeFileSync(file, text());
    const env = { NODE_OPTIONS: "--max-old-space-size=256" };
    return [
      limit,
      { title: `\`check\`, past the limit on ${limit}`, argv: ekstackArgv("check", file), env, prints, exitCode },
    ];
  });
  const figures = Object.values(await measure(Object.fromEntries(commands)));
  return [{ what: "Seconds, of the slowest", value: Math.max(...figures.map(({ seconds }) => seconds)), atMost: 2 }];
}
