import { labDown } from "../../lab";
import type { Bench, Target } from "../comparison";
import { ekstack } from "../measure";
import { copyStarter } from "../starter";

/** Compares starting the lab with the first deploy in it. It runs only once, because it takes minutes. */
export default async function compare({ dir, measure }: Bench): Promise<Target[]> {
  copyStarter(dir);
  const cdktf = ["cdktf", "deploy", "cluster", "kube", "--auto-approve", "--no-color"];
  try {
    const { up, deploy } = await measure(
      {
        up: { title: "`lab up`", argv: ekstack("lab", "up"), prints: /lab/i },
        deploy: {
          title: "`cdktf deploy cluster kube`",
          argv: ekstack("lab", "exec", "--", ...cdktf),
          env: { CI: "1" },
          prints: /Apply complete![^]*Apply complete!/,
        },
      },
      { isOnce: true },
    );
    return [{ what: "Time of `lab up` ÷ the deploy", value: up.seconds / deploy.seconds, atMost: 0.5 }];
  } finally {
    await labDown(dir);
  }
}
