import { join } from "node:path";
import { awsCdkSynthCommand } from "../aws-cdk";
import type { BenchContext, PerformanceTarget } from "../comparison";
import { ekstackArgv } from "../measure";
import { appCommand, copyStarterProject, installStarter } from "../starter";

/** Compares the synth of the starter project with that of the closest alternative, aws-cdk-lib. */
export default async function compare({ dir, measure }: BenchContext): Promise<PerformanceTarget[]> {
  copyStarterProject(dir);
  const project = await installStarter(join(dir, "installed"));
  const { peer, app, installed, check } = await measure({
    peer: await awsCdkSynthCommand(join(dir, "cdk.out")),
    app: appCommand("The `app` of `cdktf.json`, in a checkout", dir, "eks.yaml", "nodepool_general"),
    installed: appCommand("The same, with the package installed", project, "eks.yaml", "nodepool_general"),
    check: { title: "`check`, starter project", argv: ekstackArgv("check"), prints: /^Checked/m },
  });
  return [
    { what: "Time of `app` in a checkout ÷ aws-cdk-lib", value: app.seconds / peer.seconds, atMost: 0.3 },
    { what: "Time of `app` installed ÷ aws-cdk-lib", value: installed.seconds / peer.seconds, atMost: 0.2 },
    { what: "Memory of `app` ÷ aws-cdk-lib", value: app.megabytes / peer.megabytes, atMost: 0.5 },
    { what: "Time of `check` ÷ aws-cdk-lib", value: check.seconds / peer.seconds, atMost: 1 },
  ];
}
