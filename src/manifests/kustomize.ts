import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { errorAt, type WithFindings } from "../diagnostics/finding";
import { FILE_LIMITS } from "../yaml/limits";
import { displayPath } from "../yaml/text-file";

export const KUSTOMIZATION_NAMES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

export function kustomizationIn(folder: string): string | undefined {
  return KUSTOMIZATION_NAMES.map((name) => join(folder, name)).find((file) => existsSync(file));
}

const isProgramMissing = ({ error }: { error?: NodeJS.ErrnoException }): boolean => error?.code === "ENOENT";

/** Builds a kustomization and returns its YAML. If kustomize is not installed, it runs `kubectl kustomize`. */
export function buildKustomization(file: string): WithFindings<string | undefined> {
  const folder = join(file, "..");
  const run = (program: string, command: string): ReturnType<typeof spawnSync> =>
    spawnSync(program, [command, folder], { encoding: "utf8", maxBuffer: FILE_LIMITS.bytes });
  const kustomizeResult = run("kustomize", "build");
  const { error, status, stdout, stderr } = isProgramMissing(kustomizeResult)
    ? run("kubectl", "kustomize")
    : kustomizeResult;
  if (status === 0) return { value: String(stdout), findings: [] };
  const [message, fix] = isProgramMissing({ error })
    ? ["This folder needs kustomize, and neither it nor kubectl is on PATH.", "install either. The lab has both."]
    : [
        `kustomize cannot build this folder: ${
          error?.message ??
          String(stderr)
            .replace(/^#.*\n|^error: /gim, "")
            .trim()
        }`,
        "correct the error that it reports. Within { } or [ ], a placeholder needs quotes.",
      ];
  return {
    value: undefined,
    findings: [errorAt({ file: displayPath(file), line: 1 }, "kustomization-invalid", message, fix)],
  };
}
