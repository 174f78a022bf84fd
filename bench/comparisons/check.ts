import { startApiServer } from "../../__tests__/support/api-server";
import { buildCrd, AUTO_MODE_KINDS } from "../../lab/kube/crds/definitions";
import type { BenchContext, PerformanceTarget } from "../comparison";
import { generateAutoModeObjects, writeObjects } from "../inputs";
import { ekstackArgv } from "../measure";

/** Compares `check` with the fastest other way to validate manifests: an API server on the same machine. */
export default async function compare({ dir, measure }: BenchContext): Promise<PerformanceTarget[]> {
  const usual = writeObjects(dir, "1000.yaml", generateAutoModeObjects(1000));
  const large = writeObjects(dir, "10000.yaml", generateAutoModeObjects(10_000));
  const server = await startApiServer(AUTO_MODE_KINDS.map(buildCrd));
  try {
    const { kubectl, check, tenfold } = await measure({
      kubectl: {
        title: "`kubectl create --dry-run=server`, 1,000 manifests",
        argv: [...server.kubectl, "create", "--dry-run=server", "-f", usual],
        prints: /^(.* created \(server dry run\)\n?){1000}$/,
      },
      check: { title: "`check`, 1,000 manifests", argv: ekstackArgv("check", usual), prints: /no findings/ },
      tenfold: { title: "`check`, 10,000 manifests", argv: ekstackArgv("check", large), prints: /no findings/ },
    });
    return [
      { what: "Time of `check` ÷ `kubectl`", value: check.seconds / kubectl.seconds, atMost: 0.2 },
      { what: "Time of 10,000 ÷ 1,000", value: tenfold.seconds / check.seconds, atMost: 12 },
      { what: "Peak MB, at either size", value: Math.max(check.megabytes, tenfold.megabytes), atMost: 300 },
    ];
  } finally {
    await server.stop();
  }
}
