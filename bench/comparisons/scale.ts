import { join } from "node:path";
import { config, nodeClass, role } from "../../__tests__/support/builders";
import type { BenchContext, PerformanceTarget } from "../comparison";
import { generateNodePool, writeObjects } from "../inputs";
import type { BenchCommand } from "../measure";
import { appCommand, copyStarterProject } from "../starter";

const indices = (count: number): number[] => [...Array(count).keys()];

function nodeGroupSettings(i: number): object {
  return {
    type: i % 3 === 2 ? "selfManaged" : "managed",
    instanceTypes: [i % 2 ? "m7g.large" : "m5.large"],
    size: { min: 1, max: 3 + i },
    labels: { team: `team-${i}` },
    policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"],
    userData: `echo ${i}`,
  };
}

function synthCommandFor(dir: string, groups: number): BenchCommand {
  const pools = 2 * groups;
  const entries = 4 * groups;
  const folder = `groups-${groups}`;
  const settings = {
    autoMode: { builtInPools: [] },
    nodeGroups: Object.fromEntries(indices(groups).map((i) => [`group-${i}`, nodeGroupSettings(i)])),
    access: indices(entries).map((i) => ({ principal: role(`team-${i}`), policy: "edit", namespaces: [`team-${i}`] })),
  };
  writeObjects(join(dir, folder), "eks.yaml", [config(settings)]);
  writeObjects(join(dir, folder), "manifests/pools.yaml", [
    nodeClass(),
    ...indices(pools).map((i) => generateNodePool(i, "general")),
  ]);
  const title = `\`app\`, ${groups} groups, ${pools} pools, ${entries} access entries`;
  return appCommand(title, dir, `${folder}/eks.yaml`, `pool-${pools - 1}`);
}

/** Compares the synth of a typical cluster with the synth of one ten times its size. */
export default async function compare({ dir, measure }: BenchContext): Promise<PerformanceTarget[]> {
  copyStarterProject(dir);
  const { usual, tenfold } = await measure({ usual: synthCommandFor(dir, 5), tenfold: synthCommandFor(dir, 50) });
  return [{ what: "Time of ten times the size ÷ the usual", value: tenfold.seconds / usual.seconds, atMost: 3 }];
}
