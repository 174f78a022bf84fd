import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { config, namespace, object, workloadSpec } from "../../__tests__/support/builders";
import { labDown, labEnv } from "../../lab";
import type { BenchContext, PerformanceTarget } from "../comparison";
import { writeObjects } from "../inputs";
import { type BenchCommand, ekstackArgv } from "../measure";
import { copyStarterProject } from "../starter";

/** A namespace with four objects in it. */
function teamObjects(index: number): object[] {
  const name = `team-${index}`;
  const within = { namespace: `team-${index}` };
  return [
    namespace(name),
    object("v1", "ConfigMap", "settings", { data: { team: name } }, within),
    object(
      "rbac.authorization.k8s.io/v1",
      "RoleBinding",
      "team",
      { roleRef: { kind: "ClusterRole", name: "edit" } },
      within,
    ),
    object("v1", "Service", "web", { spec: { ports: [{ port: 80 }] } }, within),
    object("apps/v1", "Deployment", "web", { spec: workloadSpec("web", {}, { replicas: 0 }) }, within),
  ];
}

/**
 * Compares ekstack's no-op deploy and its plan with cdktf's. Also compares the plan of 50 manifests with the plan of
 * 500.
 */
export default async function compare({ dir, measure }: BenchContext): Promise<PerformanceTarget[]> {
  copyStarterProject(dir);
  const inLab = (...argv: string[]): string[] => ekstackArgv("lab", "exec", "--", ...argv);
  const run = ([program = "", ...args]: string[]): Promise<unknown> => execa(program, args, { cwd: dir });
  const deploy = inLab("ekstack", "deploy", "--yes");

  async function planOf(teams: number): Promise<{ seconds: number; bytes: number }> {
    writeObjects(join(dir, "manifests"), "teams.yaml", [...Array(teams).keys()].flatMap(teamObjects));
    await run(deploy);
    const stack = join(String(labEnv(dir).CDKTF_OUTPUT), "stacks/kube");
    const plan: BenchCommand = {
      title: `\`terraform plan\` of \`kube\`, ${5 * teams} manifests`,
      argv: inLab("terraform", `-chdir=${stack}`, "plan", "-no-color"),
      prints: /No changes/,
    };
    return { seconds: (await measure({ plan })).plan.seconds, bytes: statSync(join(stack, "cdk.tf.json")).size };
  }

  try {
    await run(ekstackArgv("lab", "up"));
    await run(deploy);
    const { ours, cdktf } = await measure({
      ours: { title: "`ekstack deploy`, with nothing to change", argv: deploy, prints: /No changes/ },
      cdktf: {
        title: "`cdktf deploy cluster kube`, with nothing to change",
        argv: inLab("cdktf", "deploy", "cluster", "kube", "--auto-approve", "--no-color"),
        env: { CI: "1" },
        prints: /No changes[^]*No changes/,
      },
    });
    const pool = join(dir, "manifests/nodepool-general.yaml");
    writeFileSync(pool, readFileSync(pool, "utf8").replace("cpu: 500", "cpu: 400"));
    const plans = await measure({
      ours: { title: "`ekstack plan`, with a pool edited", argv: inLab("ekstack", "plan"), prints: /500 → 400/ },
      cdktf: {
        title: "`cdktf plan cluster`, then `cdktf plan kube`",
        argv: inLab("sh", "-c", "cdktf plan cluster --no-color && cdktf plan kube --no-color"),
        env: { CI: "1" },
        prints: /No changes[^]*to change/,
      },
    });
    // Remove the starter project's own objects, which would make the ratios look better than they are.
    await run(["rm", "-r", "manifests"]);
    writeObjects(dir, "eks.yaml", [config({ autoMode: { builtInPools: [] }, allowLoss: ["NodePool/general"] })]);
    const few = await planOf(10);
    const many = await planOf(100);
    return [
      { what: "Time of `ekstack deploy` ÷ cdktf", value: ours.seconds / cdktf.seconds, atMost: 0.5 },
      { what: "Time of `ekstack plan` ÷ cdktf", value: plans.ours.seconds / plans.cdktf.seconds, atMost: 0.6 },
      { what: "Time of the plan, 500 ÷ 50", value: many.seconds / few.seconds, atMost: 10 },
      { what: "Size of the JSON, 500 ÷ 50", value: many.bytes / few.bytes, atMost: 10 },
    ];
  } finally {
    await labDown(dir);
  }
}
