import type { Command } from "commander";

const EXAMPLES = `
Examples:
  ekstack init             here, adding to the package.json that is here
  ekstack init my-cluster  in a new folder`;

export function addInit(program: Command): void {
  program
    .command("init")
    .description("start a project on the installed package; replaces no file")
    .argument("[dir]", "the project's folder, which is created if it does not exist", ".")
    .option("--json", "print one JSON object")
    .option("--yes", "accepted for scripts; init asks nothing")
    .addHelpText("after", EXAMPLES)
    .action(async (dir: string, options: { json?: boolean }) => {
      const { initProject } = await import("../commands/init/init");
      const { quote } = await import("shlex");
      const { files, notes, start } = initProject(dir);
      if (options.json) return console.log(JSON.stringify({ files, notes }, null, 2));
      const nextCommands = [
        ...(dir === "." ? [] : [`cd ${quote(dir)}`]),
        "npm install",
        `${start}    # deploys to a lab on this machine, with no AWS account, and runs a pod`,
      ];
      const listing = files.map(({ path, action }) => `${action.padEnd(8)} ${path}`).join("\n");
      console.log([listing, ...notes, ["Next:", ...nextCommands].join("\n  ")].join("\n\n"));
    });
}
