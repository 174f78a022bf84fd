import { join } from "node:path";
import { awsCdkSynth } from "../aws-cdk";
import type { Bench, Target } from "../comparison";
import { ekstack } from "../measure";
import { appCommand, copyStarter, installStarter } from "../starter";

/** Compares the synth of the starter project with that of the closest alternative, aws-cdk-lib. */
export default async function compare({ dir, measure }: Bench): Promise<Target[]> {
  copyStarter(dir);
  const project = await installStarter(join(dir, "installed"));
  const { peer, app, installed, check } = await measure({
    peer: await awsCdkSynth(join(dir, "cdk.out")),
    app: appCommand("The `app` of `cdktf.json`, in a checkout", dir, "eks.yaml", "nodepool_general"),
    installed: appCommand("The same, with the package installed", project, "eks.yaml", "nodepool_general"),
    check: { title: "`check`, starter project", argv: ekstack("check"), prints: /^Checked/m },
  });
  return [
    { what: "Time of `app` in a checkout ÷ aws-cdk-lib", value: app.seconds / peer.seconds, atMost: 0.3 },
    { what: "Time of `app` installed ÷ aws-cdk-lib", value: installed.seconds / peer.seconds, atMost: 0.2 },
    { what: "Memory of `app` ÷ aws-cdk-lib", value: app.megabytes / peer.megabytes, atMost: 0.5 },
    { what: "Time of `check` ÷ aws-cdk-lib", value: check.seconds / peer.seconds, atMost: 1 },
  ];
}
