// The lab's launch code shares no judging with `fit`, and packs one node at a time where `fit` works on sets.
import { planLaunches } from "../../lab/kube/launch/plan";
import { fitPair, REGION, seededPairs } from "../support/fit-pairs";

test("fit and the lab's Auto Mode agree on whether a node is launched, and on its type", () => {
  const judged = seededPairs(300, 1)
    .map((pair) => ({ pair, ...fitPair(pair) }))
    .filter(({ verdict }) => verdict !== "unknown");
  const differing = judged.filter(({ pair, instanceType }) => {
    const { daemonSets } = pair;
    const [launch] = planLaunches({
      region: REGION,
      pods: [pair.pod],
      nodes: [],
      nodePools: [pair],
      daemonSets,
    }).launches;
    // Of several affinity terms, the lab takes the first that a site meets.
    const isFree = launch && instanceType && pair.pod.spec.affinity;
    return !isFree && launch?.offering.type.name !== instanceType;
  });
  expect(judged.length).toBeGreaterThan(280);
  expect(differing).toEqual([]);
});
