import { uniqBy } from "es-toolkit/array/uniqBy";
import { peerOfPool, peersOfNodes } from "../../../clients/aws/network";
import { podsOnNodes } from "../../../clients/kubernetes/objects";
import { blockedByMove, REACHABILITY_RULE, reachabilityFix } from "../../../eks/reachability";
import { nameOf, stringField } from "../../../fit/objects";
import { capacityAfterMigration, type MovingWorkload } from "./moving-workloads";
import type { PreflightInput, PreflightIssue } from "./preflight-input";

/** Checks that each workload keeps its connections in the pools that it moves to, and while it moves. */
export function* checkReachability(
  input: PreflightInput,
  movingWorkloads: readonly MovingWorkload[],
): Iterable<PreflightIssue> {
  const { network } = input.inventory;
  const objectsOfKind = (kind: string): object[] =>
    capacityAfterMigration(input).objects.filter((object) => stringField(object, "kind") === kind);
  const classes = objectsOfKind("NodeClass");
  const pools = new Map(objectsOfKind("NodePool").map((pool) => [nameOf(pool), pool]));
  const moves = peersOfNodes(network, input.scope.nodes, classes).flatMap((oldPeer) =>
    [...pools].map(([name, pool]) => ({
      connections: blockedByMove(network, oldPeer, [peerOfPool(network, pool, classes)]),
      workloads: movingWorkloads.filter(
        ({ kind, pods, fit }) =>
          kind !== "DaemonSet" &&
          podsOnNodes(pods, oldPeer.nodes).length > 0 &&
          (fit.on.length === 0 || fit.on.some((source) => source.kind === "NodePool" && source.name === name)),
      ),
    })),
  );
  const blockedMoves = moves.filter(({ connections, workloads }) => connections.length && workloads.length);
  const connections = uniqBy(
    blockedMoves.flatMap((move) => move.connections),
    ({ message }) => message,
  );
  if (connections.length === 0) return;
  yield {
    rule: REACHABILITY_RULE,
    objectRef: { kind: "Cluster", name: input.target.name },
    blockedWorkloads: blockedMoves.flatMap(({ workloads }) => workloads),
    message: ["The moved pods would lose connections.", ...connections.map(({ message }) => message)].join("\n"),
    fix: reachabilityFix(connections),
  };
}
