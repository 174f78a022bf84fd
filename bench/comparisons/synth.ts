import { join } from "node:path";
import { awsCdkSynth } from "../aws-cdk";
import type { Bench, Target } from "../comparison";
import { ekstack } from "../measure";
import { appCommand, copyStarter } from "../starter";

/** Compares the synth of the starter project with that of the closest alternative, aws-cdk-lib. */
export default async function compare({ dir, measure }: Bench): Promise<Target[]> {
  copyStarter(dir);
  const { peer, app, check } = await measure({
    peer: await awsCdkSynth(join(dir, "cdk.out")),
    app: appCommand("The `app` of `cdktf.json`, starter project", dir, "eks.yaml", "nodepool_general"),
    check: { title: "`check`, starter project", argv: ekstack("check"), prints: /^Checked/m },
  });
  return [
    { what: "Time of `app` ÷ aws-cdk-lib", value: app.seconds / peer.seconds, atMost: 0.15 },
    { what: "Memory of `app` ÷ aws-cdk-lib", value: app.megabytes / peer.megabytes, atMost: 0.5 },
    { what: "Time of `check` ÷ aws-cdk-lib", value: check.seconds / peer.seconds, atMost: 1 },
  ];
}
