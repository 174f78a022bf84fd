import { readFileSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { programPathOf } from "../lab/host/install";

export interface BenchCommand {
  title: string;
  argv: string[];
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** A pattern that the output must match, so that a quick failure does not count as a quick run. */
  prints: RegExp;
  /** Defaults to 0. */
  exitCode?: number;
}

/** The times are medians over the runs. The memory is the highest peak of any run. */
export interface Measurement {
  seconds: number;
  cpuSeconds: number;
  megabytes: number;
}

export const ekstackArgv = (...args: string[]): string[] => [
  process.execPath,
  join(__dirname, "../bin/ekstack.js"),
  ...args,
];

async function runOnce(
  { title, argv, cwd, env, prints, exitCode = 0 }: BenchCommand,
  dir: string,
): Promise<Measurement> {
  const report = join(dir, "usage.json");
  // Node cannot read the resource usage of a child process, so the lab's Python runs the command.
  const result = await execa(programPathOf("moto", "python"), [join(__dirname, "usage.py"), report, ...argv], {
    cwd: cwd ?? dir,
    // Node reads these certificates at every start, which would add the same to both sides of a ratio.
    env: { ...env, NODE_EXTRA_CA_CERTS: undefined },
    reject: false,
  });
  if (result.exitCode !== exitCode || !prints.test(result.stdout || result.stderr)) {
    throw new Error(
      `${title} exited with ${result.exitCode}:\n${result.stdout.slice(-1000)}\n${result.stderr.slice(-1000)}`,
    );
  }
  return JSON.parse(readFileSync(report, "utf8")) as Measurement;
}

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;

/**
 * Measures the commands in turn, so that a burst of load on the machine affects them all. The first round warms the
 * caches, and counts only if it is the only round.
 */
export async function measureCommands(commands: BenchCommand[], runs: number, dir: string): Promise<Measurement[]> {
  const samples = commands.map((): Measurement[] => []);
  for (let round = 0; round <= runs; round++) {
    for (const [index, command] of commands.entries()) {
      const figures = await runOnce(command, dir);
      if (round > 0 || runs === 0) samples[index]?.push(figures);
    }
  }
  return samples.map((all) => ({
    seconds: median(all.map(({ seconds }) => seconds)),
    cpuSeconds: median(all.map(({ cpuSeconds }) => cpuSeconds)),
    megabytes: Math.max(...all.map(({ megabytes }) => megabytes)),
  }));
}
