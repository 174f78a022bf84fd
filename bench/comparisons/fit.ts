import { join } from "node:path";
import type { BenchContext, PerformanceTarget } from "../comparison";
import { generateAutoModeObjects, generateWorkloads, writeObjects, writeProject } from "../inputs";
import { type BenchCommand, ekstackArgv } from "../measure";

const NODE_POOL_COUNT = 20;

/** Compares `fit` with a `check` of the same number of manifests, and `cost` with `fit`. */
export default async function compare({ dir, measure }: BenchContext): Promise<PerformanceTarget[]> {
  const config = writeProject(dir, NODE_POOL_COUNT);
  const fitOf = (count: number): BenchCommand => ({
    title: `\`fit\`, ${count.toLocaleString("en")} workloads on ${NODE_POOL_COUNT} pools`,
    argv: ekstackArgv(
      "fit",
      "--config",
      config,
      writeObjects(dir, `workloads-${count}.yaml`, generateWorkloads(count, NODE_POOL_COUNT)),
    ),
    prints: new RegExp(`app-${count - 1}\\b`),
    exitCode: 1,
  });
  const manifests = writeObjects(dir, "1000.yaml", generateAutoModeObjects(1000));
  const { check, fit, tenfold, cost } = await measure({
    check: { title: "`check`, 1,000 manifests", argv: ekstackArgv("check", manifests), prints: /no findings/ },
    fit: fitOf(1000),
    tenfold: fitOf(10_000),
    cost: {
      title: "`cost` of the 1,000",
      argv: ekstackArgv("cost", "--offline", "--config", config, join(dir, "workloads-1000.yaml")),
      prints: /NodePool .*Auto Mode's fee/,
    },
  });
  return [
    { what: "Time of `fit` ÷ `check`", value: fit.seconds / check.seconds, atMost: 2 },
    { what: "Time of 10,000 ÷ 1,000", value: tenfold.seconds / fit.seconds, atMost: 12 },
    { what: "Time of `cost` ÷ `fit`", value: cost.seconds / fit.seconds, atMost: 2 },
    { what: "Peak MB, at either size", value: Math.max(fit.megabytes, tenfold.megabytes), atMost: 300 },
  ];
}
