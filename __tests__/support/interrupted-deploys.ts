// A first deploy is stopped at a chosen moment. `recover` and another deploy must then give the same account as a
// deploy that was not stopped.
import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { countsInAccount } from "./account";
import { config } from "./builders";
import { Checkout, ok } from "./checkout";
import { startLab, until } from "./lab";

const COMMANDS = {
  cdktf: ["cdktf", "deploy", "cluster", "kube", "--auto-approve", "--no-color"],
  ekstack: ["ekstack", "deploy", "--yes"],
};

async function start(backend: "local" | "s3") {
  const checkout = new Checkout(await startLab(), ".");
  if (backend === "s3") ok(await checkout.run("aws", ["s3", "mb", "s3://states", "--region", "ap-northeast-1"]));
  const state = backend === "s3" ? { backend, bucket: "states" } : { backend };
  const nodeGroups = { web: { size: 1 }, own: { type: "selfManaged", size: 1 } };
  checkout.write({ "eks.yaml": config({ network: { zones: 2 }, autoMode: { builtInPools: [] }, nodeGroups, state }) });
  return checkout;
}

/** What Terraform has printed: through cdktf, or into ekstack's log. */
function logsOf({ outdir }: Checkout) {
  return readdirSync(join(outdir, "logs"))
    .map((name) => readFileSync(join(outdir, "logs", name), "utf8"))
    .join();
}

/** Terraform and its providers, which a power cut would end too. */
function processesIn({ outdir }: Checkout) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      return /^\d+$/.test(pid) && realpathSync(`/proc/${pid}/cwd`).startsWith(outdir) ? [Number(pid)] : [];
    } catch {
      return [];
    }
  });
}

type Interruption = [
  /** The line of Terraform's output at which the deploy is stopped. */
  moment: string,
  command: keyof typeof COMMANDS,
  end: "SIGINT" | "SIGKILL" | "a power cut",
  backend: "local" | "s3",
];

export function testInterruptedDeploys(interruptions: Interruption[]) {
  let whole: object;
  beforeAll(async () => {
    const checkout = await start("local");
    await checkout.deploy("cluster", "kube");
    whole = await countsInAccount(checkout);
    await checkout.lab.stop();
  });

  test.each(interruptions)("at %s, %s gets %s, with %s state", async (moment, command, end, backend) => {
    const checkout = await start(backend);
    try {
      const [program, ...args] = COMMANDS[command];
      const env = { ...checkout.lab.env, CI: "1" };
      const deploy = execa(program, args, {
        cwd: checkout.lab.dir,
        env,
        extendEnv: false,
        detached: true,
        reject: false,
      });
      let printed = "";
      deploy.stdout?.on("data", (chunk) => (printed += chunk));
      // cdktf puts each resource's construct path into Terraform's lines.
      const output = () => (command === "cdktf" ? printed.replace(/ \([^)]*\)/g, "") : logsOf(checkout));
      await until(moment, () => output().includes(moment) || deploy.exitCode !== null, 600);
      expect(output()).toContain(moment);
      process.kill(-Number(deploy.pid), end === "SIGINT" ? end : "SIGKILL");
      // These are the test's own: they run in its folder.
      if (end === "a power cut")
        await execa("kill", ["-KILL", ...processesIn(checkout).map(String)], { reject: false });
      expect((await deploy).failed).toBe(true);

      ok(await checkout.ekstack(["recover", "--yes"]));
      ok(await checkout.ekstack(["deploy", "--yes"]));
      expect(ok(await checkout.ekstack(["plan"])).stdout).toMatch(/No changes\.$/);
      expect(await countsInAccount(checkout)).toEqual(whole);
    } finally {
      await checkout.lab.stop();
    }
  });
}
