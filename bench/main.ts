import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { Argument, Command } from "commander";
import { installToolsets } from "../lab/host/install";
import { markdownTable } from "../src/diagnostics/markdown";
import type { BenchContext, Comparison } from "./comparison";
import { type Measurement, measureCommands } from "./measure";

const COMPARISON_NAMES = readdirSync(join(__dirname, "comparisons")).map((file) => basename(file, ".ts"));

function createBenchContext(dir: string, runs: number): BenchContext {
  return {
    dir,
    async measure(commands, options) {
      const keys = Object.keys(commands) as (keyof typeof commands)[];
      const figures = await measureCommands(Object.values(commands), options?.runsOnce ? 0 : runs, dir);
      const named = keys.map((key, index) => [key, figures[index] as Measurement] as const);
      const rows = named.map(([key, { seconds, cpuSeconds, megabytes }]) => [
        commands[key].title,
        `${seconds.toPrecision(3)} s`,
        `${cpuSeconds.toPrecision(3)} s`,
        `${megabytes.toFixed(0)} MB`,
      ]);
      console.log(`${markdownTable(["Process", "Wall time", "CPU time", "Peak memory"], rows)}\n`);
      return Object.fromEntries(named) as Record<keyof typeof commands, Measurement>;
    },
  };
}

async function runComparison(name: string, runs: number): Promise<void> {
  console.log(`### ${name}\n`);
  const { default: compare } = (await import(`./comparisons/${name}`)) as { default: Comparison };
  const dir = mkdtempSync(join(tmpdir(), "ekstack-bench-"));
  try {
    const targets = await compare(createBenchContext(dir, runs));
    const rows = targets.map(({ what, value, atMost }) => {
      if (!(value <= atMost)) process.exitCode = 1;
      return [what, value.toPrecision(3), String(atMost), value <= atMost ? "met" : "MISSED"];
    });
    console.log(`${markdownTable(["Target", "Measured", "At most", "Result"], rows)}\n`);
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

void new Command("npm run bench --")
  .description("Measures whole processes side by side, and exits with 1 if a target is missed.")
  .addArgument(new Argument("[comparison...]", "all, unless named").choices(COMPARISON_NAMES))
  .option("--runs <count>", "timed runs of each process", Number, 5)
  .action(async (names: string[], { runs }: { runs: number }) => {
    await installToolsets((title, work) => {
      console.error(title);
      return work();
    });
    const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}`;
    console.log(`${machine}, Node ${process.version}. Medians of ${runs} runs.\n`);
    for (const name of names.length ? names : COMPARISON_NAMES) await runComparison(name, runs);
  })
  .parseAsync();
