import type { Command } from "commander";
import type { LabConditions, LabStatus } from "../../lab";

const exampleHelp = (...lines: string[]): string => `\nExample:\n${lines.map((line) => `  ${line}`).join("\n")}`;

function formatLabStatus(status: LabStatus): string {
  if (status.state === "down") return "The lab is down. `ekstack lab up` starts it.";
  if (status.state === "stale") {
    return `The lab's daemon has stopped; its logs are in ${status.folder}/logs. \`ekstack lab up\` starts an empty lab, and \`ekstack lab down\` clears this one away.`;
  }
  const conditions = Object.entries(status.conditions ?? {}).flatMap(([name, isOn]) => (isOn ? [`--${name}`] : []));
  return [
    `The lab is up in ${status.folder}${conditions.length ? `, with ${conditions.join(" ")}` : ""}`,
    `  AWS (moto)  ${status.awsEndpoint}`,
    `  EKS API     ${status.eksEndpoint}`,
    ...(status.cloudHostname ? [`  TF Cloud    https://${status.cloudHostname}`] : []),
    ...status.clusters.map(({ name, region, status, endpoint }) =>
      `  cluster     ${name} (${region})  ${status}  ${endpoint ?? ""}`.trimEnd(),
    ),
  ].join("\n");
}

export function addLab(program: Command): void {
  const lab = program
    .command("lab")
    .description("a local AWS and Kubernetes to rehearse in, one for each working directory")
    .addHelpText(
      "after",
      exampleHelp("ekstack lab up", "ekstack lab exec -- cdktf deploy cluster kube", "ekstack lab down"),
    );

  lab
    .command("up")
    .description("install any tools that the lab is missing, and start it")
    .option("--slow", "let clusters, nodes and drains take AWS's own time, on the lab's clock")
    .option("--throttle", "reject some API calls with a rate limit error")
    .option("--page", "return every list with one item per page")
    .option("--no-slow", "turn --slow off in a lab that is up")
    .option("--no-throttle", "turn --throttle off in a lab that is up")
    .option("--no-page", "turn --page off in a lab that is up")
    .addHelpText("after", exampleHelp("ekstack lab up --slow --throttle --page"))
    .action(async (conditions: Partial<LabConditions>) => {
      const { labStatus, labUp, setConditions } = await import("../../lab");
      const { step } = await import("./progress");
      await labUp(process.cwd(), step);
      await setConditions(process.cwd(), conditions);
      console.log(formatLabStatus(await labStatus(process.cwd())));
    });

  lab
    .command("down")
    .description("stop the lab, and remove its clusters and their Terraform state")
    .addHelpText("after", exampleHelp("ekstack lab down"))
    .action(async () => {
      const { labDown } = await import("../../lab");
      await labDown(process.cwd());
      console.log("The lab is down.");
    });

  lab
    .command("status")
    .description("show the lab's endpoints and clusters; exits with 1 unless it is up")
    .option("--json", "print one JSON object")
    .addHelpText("after", exampleHelp("ekstack lab status --json"))
    .action(async ({ json }: { json?: boolean }) => {
      const { labStatus } = await import("../../lab");
      const status = await labStatus(process.cwd());
      console.log(json ? JSON.stringify(status, null, 2) : formatLabStatus(status));
      if (status.state !== "up") process.exitCode = 1;
    });

  lab
    .command("join")
    .description("join a simulated machine of your own network as a hybrid node")
    .argument("<address>", "its IPv4 address, in one of hybridNodes.remoteNodeNetworks")
    .option("--cluster <name>", "which cluster, if the lab has several")
    .addHelpText("after", exampleHelp("ekstack lab join 10.80.0.11"))
    .action(async (address: string, { cluster }: { cluster?: string }) => {
      const { joinHybridMachine } = await import("../../lab");
      console.log(`Node ${await joinHybridMachine(process.cwd(), { address, cluster })} has joined.`);
    });

  lab
    .command("env")
    .description("print the shell commands that point this shell at the lab")
    .option("--json", "print one JSON object")
    .addHelpText("after", exampleHelp('eval "$(ekstack lab env)"'))
    .action(async ({ json }: { json?: boolean }) => {
      const { formatAsShellCommands, labEnvChanges } = await import("../../lab");
      const envChanges = labEnvChanges(process.cwd());
      console.log(json ? JSON.stringify(envChanges, null, 2) : formatAsShellCommands(envChanges));
    });

  lab
    .command("exec")
    .description("run a command with the lab's terraform, kubectl, aws and settings")
    .usage("-- <command> [args...]")
    .argument("<command>")
    .argument("[args...]")
    .addHelpText("after", exampleHelp("ekstack lab exec -- kubectl get pods --all-namespaces"))
    .action(async (command: string, args: string[]) => {
      const { labExec } = await import("../../lab");
      process.exitCode = await labExec(process.cwd(), command, args);
    });
}
