// Decides whether security groups and routes allow a connection. Network ACLs are not read.
import type { IpPermission, Subnet } from "@aws-sdk/client-ec2";
import { cidrContains, cidrsOverlap } from "./cidr";
import { ALL_PORTS } from "./security-group-rules";
import { routeTableOf, type Vpc } from "./vpc";

/** One end of a connection. */
export interface NetworkPeer {
  /** How a message names it, such as `node group web`. */
  name: string;
  groupIds: readonly string[];
  /** Empty if it is not known where the peer is. */
  subnets: readonly Subnet[];
}

export interface Traffic {
  protocol: "tcp" | "udp";
  fromPort: number;
  toPort: number;
}

export type Obstacle = "ingress" | "egress" | "route";

export function tcpPort(port: number): Traffic {
  return { protocol: "tcp", fromPort: port, toPort: port };
}

/** Returns the traffic that the destination's ingress rules admit from every address of the source. */
export function admittedTraffic(vpc: Vpc, source: NetworkPeer, destination: NetworkPeer): Traffic[] {
  const admitsSubnet = ({ IpRanges = [] }: IpPermission, { CidrBlock }: Subnet): boolean =>
    IpRanges.some(({ CidrIp }) => CidrIp && CidrBlock && cidrContains(CidrIp, CidrBlock));
  const rules = rulesOf(vpc, destination, "ingress");
  const candidates = rules.flatMap(trafficOf);
  return candidates.filter((traffic) =>
    allowsFromEachSubnet(rules, traffic, source, (rule, subnet) => subnet !== undefined && admitsSubnet(rule, subnet)),
  );
}

/** Returns what is certain to stop the traffic. A rule that may allow it, such as one with a prefix list, counts. */
export function obstaclesTo(vpc: Vpc, source: NetworkPeer, destination: NetworkPeer, traffic: Traffic): Obstacle[] {
  const obstacles: Obstacle[] = [];
  if (!allowsFromEachSubnet(rulesOf(vpc, destination, "ingress"), traffic, source, mayCover)) obstacles.push("ingress");
  if (!allowsFromEachSubnet(rulesOf(vpc, source, "egress"), traffic, destination, mayCover)) obstacles.push("egress");
  if (hasBlackholeRoute(vpc, source, destination) || hasBlackholeRoute(vpc, destination, source))
    obstacles.push("route");
  return obstacles;
}

function rulesOf({ groups }: Vpc, { groupIds }: NetworkPeer, direction: "ingress" | "egress"): IpPermission[] {
  return groups
    .filter(({ GroupId = "" }) => groupIds.includes(GroupId))
    .flatMap((group) => (direction === "ingress" ? group.IpPermissions : group.IpPermissionsEgress) ?? []);
}

function trafficOf({ IpProtocol, FromPort = 0, ToPort = 0 }: IpPermission): Traffic[] {
  const ports = IpProtocol === "-1" ? ALL_PORTS : { fromPort: FromPort, toPort: ToPort };
  const namesByProtocol = { tcp: ["-1", "6", "tcp"], udp: ["-1", "17", "udp"] };
  return (["tcp", "udp"] as const)
    .filter((protocol) => namesByProtocol[protocol].includes(IpProtocol ?? ""))
    .map((protocol) => ({ protocol, ...ports }));
}

function mayCover({ IpRanges = [], Ipv6Ranges = [], PrefixListIds = [] }: IpPermission, subnet?: Subnet): boolean {
  const isUnknown = !subnet?.CidrBlock;
  const hasIpv6 = isUnknown || Boolean(subnet.Ipv6CidrBlockAssociationSet?.length);
  return (
    PrefixListIds.length > 0 ||
    (hasIpv6 && Ipv6Ranges.length > 0) ||
    IpRanges.some(({ CidrIp }) => CidrIp && (isUnknown || cidrsOverlap(CidrIp, subnet.CidrBlock ?? "")))
  );
}

/** Whether the rules together allow the traffic for the peer, in whichever of its subnets it is. */
function allowsFromEachSubnet(
  rules: IpPermission[],
  traffic: Traffic,
  peer: NetworkPeer,
  coversSubnet: (rule: IpPermission, subnet?: Subnet) => boolean,
): boolean {
  const namesPeer = ({ UserIdGroupPairs = [] }: IpPermission): boolean =>
    UserIdGroupPairs.some(({ GroupId = "" }) => peer.groupIds.includes(GroupId));
  return (peer.subnets.length ? peer.subnets : [undefined]).every((subnet) =>
    coversPorts(rules.filter((rule) => namesPeer(rule) || coversSubnet(rule, subnet)).flatMap(trafficOf), traffic),
  );
}

function coversPorts(allowedTraffic: Traffic[], { protocol, fromPort, toPort }: Traffic): boolean {
  // Nothing listens on port 0, and many rules for all ports begin at 1.
  let firstClosedPort = Math.max(1, fromPort);
  for (const allowed of allowedTraffic.toSorted((a, b) => a.fromPort - b.fromPort)) {
    if (allowed.protocol === protocol && allowed.fromPort <= firstClosedPort)
      firstClosedPort = Math.max(firstClosedPort, allowed.toPort + 1);
  }
  return firstClosedPort > toPort;
}

/** Within a VPC, only a route that is more specific than the local one can drop traffic. */
function hasBlackholeRoute(vpc: Vpc, source: NetworkPeer, destination: NetworkPeer): boolean {
  return source.subnets.some(({ SubnetId }) => {
    const blackholes = routeTableOf(vpc, SubnetId)?.Routes?.filter(({ State }) => State === "blackhole") ?? [];
    return destination.subnets.some(
      (subnet) =>
        subnet.SubnetId !== SubnetId &&
        blackholes.some(({ DestinationCidrBlock }) => DestinationCidrBlock === subnet.CidrBlock),
    );
  });
}
