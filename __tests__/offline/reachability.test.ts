import type { SecurityGroup } from "@aws-sdk/client-ec2";
import { stringify } from "yaml";
import { blockedByMove, peerIn, reachabilityFix, rulesToAllow } from "../../src/eks/reachability";
import { config } from "../support/builders";
import {
  CLUSTER_GROUP,
  DATABASE_GROUP,
  MODULE_GROUPS,
  networkWith,
  NODE_GROUP,
  permission,
  securityGroup,
} from "../support/security-groups";
import { synthFiles } from "../support/synth";

/** Judges a move from nodes in the first subnet to nodes in the second, which have only the cluster security group. */
function move(groups: SecurityGroup[], oldGroupIds = [NODE_GROUP], network = networkWith(groups)) {
  const oldNodes = peerIn(network.vpc, "the old nodes", oldGroupIds, ["subnet-0000000a"]);
  return blockedByMove(network, oldNodes, [peerIn(network.vpc, "the new nodes", [CLUSTER_GROUP], ["subnet-0000000b"])]);
}
const messagesOf = (...args: Parameters<typeof move>) => move(...args).map(({ message }) => message);
const JOINED = [
  securityGroup(CLUSTER_GROUP, [permission(CLUSTER_GROUP), permission(NODE_GROUP)]),
  securityGroup(NODE_GROUP, [permission(NODE_GROUP), permission(CLUSTER_GROUP)]),
];
const database = (...rules: ReturnType<typeof permission>[]) => [...JOINED, securityGroup(DATABASE_GROUP, rules)];

test("the module's nodes and new ones need a rule each way, and its database needs one for its port", () => {
  expect(rulesToAllow(move(MODULE_GROUPS))).toEqual([
    { from: "cluster", to: NODE_GROUP },
    { from: NODE_GROUP, to: "cluster" },
    { from: "cluster", to: DATABASE_GROUP, protocol: "tcp", ports: 5432 },
  ]);
});

test("the rules of the fix are valid in the config, and the stack creates each", () => {
  const lines = reachabilityFix(move(MODULE_GROUPS)).match(/^ {2}- .*/gm);
  const text = `${stringify(config())}securityGroupRules:\n${lines.join("\n")}`;
  const { for_each } = synthFiles({ "eks.yaml": text }).cluster.resource.aws_vpc_security_group_ingress_rule.configured;
  expect(for_each.match(/"[^"]* to [^"]*"/g)).toEqual([
    `"cluster to ${NODE_GROUP}"`,
    `"cluster to ${DATABASE_GROUP} tcp 5432"`,
    `"${NODE_GROUP} to cluster"`,
  ]);
});

test.each<[string, SecurityGroup[], string[]?]>([
  ["nodes that share the cluster security group", MODULE_GROUPS.slice(0, 1), [CLUSTER_GROUP, NODE_GROUP]],
  ["groups that admit each other", JOINED],
  ["a database that admits the whole VPC", database(permission("10.0.0.0/16", 5432))],
  ["a database that the old nodes cannot reach either", database(permission("sg-00000009", 5432))],
  [
    "a port range that two rules cover together",
    database(permission(NODE_GROUP, 10, 20), permission(CLUSTER_GROUP, 10, 15), permission(CLUSTER_GROUP, 16, 30)),
  ],
  [
    "a prefix list, which may hold the new nodes",
    database(permission(NODE_GROUP, 5432), { IpProtocol: "-1", PrefixListIds: [{ PrefixListId: "pl-1" }] }),
  ],
])("nothing is blocked with %s", (_, groups, oldGroupIds = [NODE_GROUP]) => {
  expect(messagesOf(groups, oldGroupIds)).toEqual([]);
});

test.each<[string, SecurityGroup[], string]>([
  ["an extra group of the old nodes", database(permission(NODE_GROUP, 5432)), "TCP 5432"],
  ["only the old nodes' subnet", database(permission("10.0.0.0/24", 6379)), "TCP 6379"],
  ["a gap in the ports", database(permission(NODE_GROUP, 10, 20), permission(CLUSTER_GROUP, 10, 19)), "TCP 10-20"],
])("a database that admits %s is named", (_, groups, traffic) => {
  expect(messagesOf(groups)).toEqual([
    `Security groups block ${traffic} from the new nodes to security group test (${DATABASE_GROUP}).`,
  ]);
});

test("missing egress gets an egress rule", () => {
  const closed = securityGroup(NODE_GROUP, JOINED[1].IpPermissions, [permission(NODE_GROUP)]);
  expect(rulesToAllow(move([JOINED[0], closed]))).toEqual([{ from: NODE_GROUP, to: "cluster", type: "egress" }]);
});

test("the control plane has to reach the webhook ports of the new nodes that it reaches on the old ones", () => {
  const network = networkWith([securityGroup(NODE_GROUP, [permission(NODE_GROUP), permission(CLUSTER_GROUP, 9443)])]);
  network.vpc.groups.push(securityGroup("sg-00000009", [permission(NODE_GROUP)]));
  const [oldNodes, newNodes] = [[NODE_GROUP], ["sg-00000009"]].map((ids) => peerIn(network.vpc, ids[0], ids, []));
  expect(blockedByMove(network, oldNodes, [newNodes]).map(({ message }) => message)).toContain(
    "Security groups block TCP 9443 from the control plane to sg-00000009.",
  );
});

test("a blackhole route between the subnets is named, and no rule is suggested for it", () => {
  const network = networkWith(JOINED);
  const Routes = [{ DestinationCidrBlock: "10.0.1.0/24", State: "blackhole" as const }];
  network.vpc.tables.push({ Associations: [{ Main: true }], Routes });
  const connections = move([], [NODE_GROUP], network);
  expect(connections[0].message).toMatch(/^A blackhole route drops/);
  expect(reachabilityFix(connections)).toMatch(/^restore the target of the route/);
});
