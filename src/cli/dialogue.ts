import { quote } from "shlex";
import type { UserInteraction } from "../diagnostics/progress";
import { confirm } from "./ask";
import { step } from "./progress";
import type { ProjectOptions } from "./project";

export function terminalInteraction({ yes }: ProjectOptions): UserInteraction {
  return { step, show: (text) => console.log(`\n${text}\n`), confirm: (question) => confirm(question, yes) };
}

/** Returns the `--config` flag that the user gave, so that a suggested next command can repeat it. */
export function configFlagOf({ config }: ProjectOptions): string {
  return config ? ` --config ${quote(config)}` : "";
}
