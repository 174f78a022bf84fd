import { relative, resolve } from "node:path";
import { type Command, Option } from "commander";
import { Failure } from "../diagnostics/failure";
import type { Finding } from "../diagnostics/finding";
import { maskSecrets } from "../diagnostics/mask";
import { type ProjectOptions, withProjectOptions } from "./project";

type Format = "text" | "json" | "github";

const EXAMPLES = `
Examples:
  ekstack check                            eks.yaml and its manifests
  ekstack check --config prod.yaml pools/  other manifests, against a config
  helm template ./chart | ekstack check -  manifests on their own`;

export function addCheck(program: Command): void {
  withProjectOptions(program.command("check"))
    .description("check the config and its manifests, or any manifests, offline")
    .argument("[path...]", "files, folders or - for stdin; checked against a config only with --config")
    .option("--json", "print one JSON object")
    .addOption(
      new Option("--format <format>", "github prints annotations for a pull request")
        .choices(["text", "json", "github"])
        .default("text")
        .conflicts("json"),
    )
    .addHelpText("after", EXAMPLES)
    .action(async (paths: string[], options: ProjectOptions & { format: Format }) => {
      const { readProject } = await import("../project/project");
      const { checkPaths } = await import("../project/check-paths");
      const { hasErrors } = await import("../diagnostics/finding");
      const projectOptions = { config: options.config, variables: options.var };
      const { value, findings } = paths.length ? checkPaths(paths, projectOptions) : readProject(projectOptions);
      if (value && "charts" in value && value.charts.length && !hasErrors(findings)) {
        const { chartFindings } = await import("../commands/charts/chart-findings");
        findings.push(
          ...(await chartFindings(
            value.config,
            value.charts,
            value.manifests.map(({ object }) => object),
          )),
        );
      }

      const isEmpty = Array.isArray(value) && value.length === 0 && !hasErrors(findings);
      if (!isEmpty || findings.length)
        console.log(await formatFindings(findings, options.json ? "json" : options.format));
      if (isEmpty) {
        const message = `There is nothing to check: ${paths.join(", ")} holds no Kubernetes object.`;
        throw new Failure(
          message,
          "name manifests, or folders of .yaml, .yml or .json files. A config goes after --config.",
        );
      }
      if (hasErrors(findings)) process.exitCode = 1;
    });
}

async function formatFindings(unmaskedFindings: Finding[], format: Format): Promise<string> {
  const findings = unmaskedFindings.map((each) => ({ ...each, message: maskSecrets(each.message) }));
  if (format === "json") return JSON.stringify({ findings }, null, 2);
  const { formatFindingCounts, formatFinding } = await import("../diagnostics/finding");
  const summary = `Checked: ${formatFindingCounts(findings)}.`;
  if (format === "text") return [...findings.map(formatFinding), summary].join("\n\n");
  const { formatGithubAnnotation } = await import("../diagnostics/github-annotation");
  return [
    ...findings.map((each) => formatGithubAnnotation({ ...each, file: repositoryRelativePath(each.file) })),
    summary,
  ].join("\n");
}

/** GitHub resolves an annotation's path from the repository's root, whichever folder the workflow step runs in. */
function repositoryRelativePath(file: string): string {
  const root = process.env.GITHUB_WORKSPACE;
  const path = root && relative(root, resolve(file));
  return path && !path.startsWith("..") && !file.startsWith("<") ? path : file;
}
