import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { errorAt, type Read } from "../diagnostics/finding";
import { LIMITS } from "../yaml/limits";
import { shownPath } from "../yaml/text-file";

export const KUSTOMIZATION_NAMES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

export function kustomizationIn(folder: string): string | undefined {
  return KUSTOMIZATION_NAMES.map((name) => join(folder, name)).find((file) => existsSync(file));
}

const isAbsent = ({ error }: { error?: NodeJS.ErrnoException }): boolean => error?.code === "ENOENT";

/** Builds a kustomization and returns its YAML. If kustomize is not installed, it runs `kubectl kustomize`. */
export function build(file: string): Read<string | undefined> {
  const folder = join(file, "..");
  const run = (program: string, command: string): ReturnType<typeof spawnSync> =>
    spawnSync(program, [command, folder], { encoding: "utf8", maxBuffer: LIMITS.bytes });
  const first = run("kustomize", "build");
  const { error, status, stdout, stderr } = isAbsent(first) ? run("kubectl", "kustomize") : first;
  if (status === 0) return { value: String(stdout), findings: [] };
  const [message, fix] = isAbsent({ error })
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
    findings: [errorAt({ file: shownPath(file), line: 1 }, "kustomization-invalid", message, fix)],
  };
}
