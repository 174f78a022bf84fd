import { Failure } from "../source/failure";
import type { Terraform } from "../terraform/terraform";

/** Runs a Terraform command that changes things, with its output on stderr. Ctrl-C lets it save its state. */
export async function apply(terraform: Terraform, command: "apply" | "destroy", ...args: string[]): Promise<void> {
  // Ctrl-C reaches Terraform too. If this process ended on it, Terraform would get a second signal and stop at once.
  let isInterrupted = false;
  const stay = (): void => void (isInterrupted = true);
  const color = process.stderr.isTTY ? [] : ["-no-color"];
  process.on("SIGINT", stay);
  try {
    await terraform.stream(command, "-input=false", "-compact-warnings", ...color, ...args);
  } finally {
    process.off("SIGINT", stay);
  }
  if (isInterrupted) throw new Failure("Interrupted.", "run the same command: it resumes.");
}
