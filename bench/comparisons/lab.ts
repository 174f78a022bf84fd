import { labDown } from "../../lab";
import type { BenchContext, PerformanceTarget } from "../comparison";
import { ekstackArgv } from "../measure";
import { copyStarterProject } from "../starter";

/** Compares starting the lab with the first deploy in it. It runs only once, because it takes minutes. */
export default async function compare({ dir, measure }: BenchContext): Promise<PerformanceTarget[]> {
  copyStarterProject(dir);
  const cdktf = ["cdktf", "deploy", "cluster", "kube", "--auto-approve", "--no-color"];
  try {
    const { up, deploy } = await measure(
      {
        up: { title: "`lab up`", argv: ekstackArgv("lab", "up"), prints: /lab/i },
        deploy: {
          title: "`cdktf deploy cluster kube`",
          argv: ekstackArgv("lab", "exec", "--", ...cdktf),
          env: { CI: "1" },
          prints: /Apply complete![^]*Apply complete!/,
        },
      },
      { runsOnce: true },
    );
    return [{ what: "Time of `lab up` ÷ the deploy", value: up.seconds / deploy.seconds, atMost: 0.5 }];
  } finally {
    await labDown(dir);
  }
}
