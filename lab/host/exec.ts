import { spawn } from "node:child_process";
import { constants } from "node:os";
import { labEnv } from "./lifecycle";

/** Runs a command against the lab of `dir`, on this process's streams. Returns the exit code that a shell would. */
export function labExec(dir: string, command: string, args: string[]): Promise<number> {
  const child = spawn(command, args, { env: labEnv(dir), stdio: "inherit" });
  // A terminal sends Ctrl-C to the child itself, and a second one would make Terraform quit without saving state.
  const onTerminal = process.stdin.isTTY || process.stderr.isTTY;
  process.on("SIGINT", () => onTerminal || child.kill("SIGINT"));
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));

  return new Promise((resolve) => {
    child.on("exit", (code, signal) => resolve(signal ? 128 + constants.signals[signal] : (code ?? 1)));
    child.on("error", (error: NodeJS.ErrnoException) => {
      const isNotFound = error.code === "ENOENT";
      console.error(`${command}: ${isNotFound ? "command not found" : error.message}`);
      resolve(isNotFound ? 127 : 126);
    });
  });
}
