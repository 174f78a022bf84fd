import { DataAwsAvailabilityZones } from "@cdktf/provider-aws/lib/data-aws-availability-zones";
import type { Construct } from "constructs";
import { DEFAULTS } from "../../src/eks/defaults";
import type { ClusterId } from "../../src/eks/names";
import { AVOIDED_ZONE_IDS, UNSUPPORTED_ZONE_IDS } from "../../src/eks/regions";
import { CLUSTER_OWNER_TAG, subnetTags } from "../../src/eks/tags";
import {
  DefaultSecurityGroup,
  EgressOnlyInternetGateway,
  Eip,
  InternetGateway,
  NatGateway,
  Route,
  RouteTable,
  RouteTableAssociation,
  Subnet,
  Vpc,
} from "../hcl/aws-resources";
import { withReason, forEach, rawDataSource, recordOnce } from "../hcl/blocks";
import { type Block, EACH_KEY, type Expr, tf } from "../hcl/expression";
import { text } from "../hcl/text";
import { Component } from "./component";
import { type FlowLogOptions, FlowLogs } from "./flow-logs";
import { POD_CIDR_TAG } from "./live-cluster";
import { refuseIfExistsOutsideState } from "./guards/lost-state-guard";
import { networkAttribute, type Network } from "./network";
import { PodSubnets, ZONE_INDEX } from "./pod-subnets";
import type { IamSettings } from "./role";
import { VpcEndpoints } from "./vpc-endpoints";

export interface MadeNetworkProps {
  /** The cluster that the VPC is for, whose name goes into its tags. */
  readonly cluster: ClusterId;
  /** The VPC's range, from /16 to /22. Fixed once deployed. @default "10.0.0.0/16" */
  readonly cidr?: string;
  /** A count, or zone names. @default 3 */
  readonly zones?: number | readonly string[];
  /** `perZone` survives the loss of a zone. @default "single" */
  readonly nat?: "single" | "perZone" | "none";
  /** VPC endpoints: `true` for those that nodes need, or a list of further services. @default on without NAT */
  readonly endpoints?: boolean | readonly string[];
  /** @default "ipv4" */
  readonly ipFamily?: "ipv4" | "ipv6";
  /** A second range, from /16 to /22, for the addresses of pods. It can be added later. @default none */
  readonly podCidr?: string;
  /** @default off */
  readonly flowLogs?: boolean | FlowLogOptions;
  /** The settings for the IAM role of the flow logs. @default the path `/`, and no boundary */
  readonly iam?: IamSettings;
  /** Give the VPC and its subnets IPv6 ranges. @default on with that `ipFamily` */
  readonly ipv6?: boolean;
  /** @default "ip-name" */
  readonly hostnameType?: "ip-name" | "resource-name";
  /** Whether public subnets assign public IPs, which EKS requires for a managed node group there. @default false */
  readonly mapPublicIpOnLaunch?: boolean;
}

/** A VPC with a private and a public subnet in each zone. */
export class MadeNetwork extends Component implements Network {
  readonly source: { cidr: string; podCidr?: string };
  readonly vpcId: Expr;
  readonly cidr: Expr;
  readonly subnets: Expr;
  readonly privateSubnetIds: Expr;
  readonly publicSubnetIds: Expr;
  readonly privateRouteTableIds: Expr;
  readonly publicRouteTableIds: Expr;
  readonly clusterSubnets: Expr;
  readonly egress: Block[] = [];
  readonly vpc: Vpc;
  readonly pods?: PodSubnets;
  /** The ids of the route tables: each private table under its zone, and the public one under `public`. */
  readonly routeTableIdsByName: Expr;
  /** A list of zone names. */
  readonly zones: Expr;

  private readonly isIpv6: boolean;
  private readonly name: string;
  private readonly settings: Required<Pick<MadeNetworkProps, "cidr" | "zones" | "nat" | "mapPublicIpOnLaunch">> &
    Pick<MadeNetworkProps, "hostnameType">;

  constructor(scope: Construct, id: string, props: MadeNetworkProps) {
    super(scope, id);
    const { cidr = DEFAULTS.cidr, zones = DEFAULTS.zones, nat = DEFAULTS.nat, mapPublicIpOnLaunch = false } = props;
    const settings = (this.settings = { cidr, zones, nat, mapPublicIpOnLaunch, hostnameType: props.hostnameType });
    const { cluster, podCidr, flowLogs } = props;
    this.source = { cidr, podCidr };
    const name = (this.name = cluster.name);
    this.isIpv6 = props.ipFamily === "ipv6" || Boolean(props.ipv6);
    this.zones = this.local("zones", this.chooseZones());
    this.vpc = new Vpc(this, "vpc.this", {
      cidrBlock: settings.cidr,
      assignGeneratedIpv6CidrBlock: this.isIpv6 || undefined,
      enableDnsHostnames: true,
      tags: { Name: name, [CLUSTER_OWNER_TAG]: name, ...(podCidr && { [POD_CIDR_TAG]: podCidr }) },
    });
    const filter = [
      { name: `tag:${CLUSTER_OWNER_TAG}`, values: [name] },
      { name: "cidr", values: [settings.cidr] },
    ];
    const matchingVpcs = rawDataSource(this, "aws_vpcs", "ours", { filter });
    refuseIfExistsOutsideState(this.vpc, tf`length(${matchingVpcs}.ids) > 0`, `The VPC of cluster ${name}`);
    this.vpcId = networkAttribute(this, "vpcId", tf`${this.vpc}.id`);
    // Managing the default group without rules empties it.
    withReason(
      "AWS gives every VPC a default group. It is emptied, so that whatever is launched without a group is closed.",
      new DefaultSecurityGroup(this, "unused", { vpcId: this.vpcId.text, tags: { Name: `${name}-unused` } }),
    );

    const privateSubnets = this.makeSubnets("private");
    const publicSubnets = this.makeSubnets("public");
    withReason("For nodes, pods, the control plane's interfaces and internal load balancers.", privateSubnets);
    withReason("For internet-facing load balancers and NAT gateways.", publicSubnets);
    const describeSubnets = (subnets: Subnet, isPublic: boolean): Expr =>
      tf`[for zone, subnet in ${subnets} :
        {id = subnet.id, zone = zone, is_public = ${isPublic}, gives_public_ips = ${isPublic && mapPublicIpOnLaunch}}]`;
    this.cidr = tf`${cidr}`;
    this.subnets = this.local(
      "subnets",
      tf`concat(${describeSubnets(privateSubnets, false)}, ${describeSubnets(publicSubnets, true)})`,
    );
    this.privateSubnetIds = networkAttribute(
      this,
      "privateSubnetIds",
      tf`[for subnet in ${privateSubnets} : subnet.id]`,
    );
    this.publicSubnetIds = networkAttribute(this, "publicSubnetIds", tf`[for subnet in ${publicSubnets} : subnet.id]`);
    this.clusterSubnets = tf`[for zone, subnet in ${privateSubnets} : {id = subnet.id, zone = zone}]`;

    const { gateway, table } = this.routePublic(publicSubnets);
    const tables = this.routePrivate(privateSubnets);
    this.publicRouteTableIds = networkAttribute(this, "publicRouteTableIds", tf`[${table}.id]`);
    this.privateRouteTableIds = networkAttribute(this, "privateRouteTableIds", tf`[for table in ${tables} : table.id]`);
    if (settings.nat !== "none") this.addNat(publicSubnets, tables, gateway);
    this.routeTableIdsByName = tf`merge({for zone, table in ${tables} : zone => table.id}, {public = ${table}.id})`;

    const { vpcId } = this;
    if (podCidr) {
      const vpcProps = { clusterName: name, vpcId, zones: this.zones, privateTables: tables };
      this.pods = new PodSubnets(this, "PodSubnets", { ...vpcProps, cidr: podCidr });
      this.egress.push(this.pods.routing);
    }
    if (flowLogs)
      new FlowLogs(this, "FlowLogs", { ...(flowLogs === true ? {} : flowLogs), cluster, iam: props.iam, vpcId });

    const endpoints = props.endpoints ?? settings.nat === "none";
    if (endpoints) {
      const { resources } = new VpcEndpoints(this, "Endpoints", {
        cluster,
        podCidr,
        vpc: this.vpc,
        subnetIds: this.privateSubnetIds,
        routeTableIds: this.privateRouteTableIds,
        extraServices: endpoints === true ? [] : endpoints,
      });
      this.egress.push(...resources);
    }
  }

  /** Returns the list of zone names to use. */
  private chooseZones(): Expr {
    const { zones } = this.settings;
    const isCount = typeof zones === "number";
    const usableZones = new DataAwsAvailabilityZones(this, "usable", {
      excludeZoneIds: [...(isCount ? AVOIDED_ZONE_IDS : UNSUPPORTED_ZONE_IDS)],
      // Local and Wavelength zones need an opt-in, and cannot hold a control plane.
      filter: [{ name: "opt-in-status", values: ["opt-in-not-required"] }],
    });
    const names = tf`sort(${usableZones}.names)`;
    // The zones are kept in a `terraform_data` record, so that a zone that AWS opens later cannot displace one in use.
    const zonesRecord = recordOnce(this, "zones", names);
    const knownZones = (record: Expr | Block): Expr => tf`distinct(concat(${record}.input, ${names}))`;
    const areZonesAvailable = isCount
      ? tf`length(${knownZones(tf`self`)}) >= ${zones}`
      : tf`length(setsubtract(${zones.toSorted()}, ${names})) == 0`;
    const errorMessage = text`network.zones asks for ${isCount ? zones : zones.toSorted().join(", ")}, but in this account EKS can use only ${tf`join(", ", ${names})`}. Choose among those.`;
    zonesRecord.lifecycle = {
      ...zonesRecord.lifecycle,
      postcondition: [{ condition: areZonesAvailable.text, errorMessage }],
    };
    return isCount ? tf`slice(${knownZones(zonesRecord)}, 0, ${zones})` : tf`${zones.toSorted()}`;
  }

  private makeSubnets(tier: "private" | "public"): Subnet {
    // Private subnets, which hold the pods, take an eighth of the VPC each; the public ones share the last eighth.
    const { cidr } = this.settings;
    const isPrivate = tier === "private";
    return forEach(
      tf`toset(${this.zones})`,
      new Subnet(this, `subnet.${tier}`, {
        vpcId: this.vpcId.text,
        availabilityZone: EACH_KEY.text,
        cidrBlock: (isPrivate
          ? tf`cidrsubnet(${cidr}, 3, ${ZONE_INDEX})`
          : tf`cidrsubnet(${cidr}, 6, 56 + ${ZONE_INDEX})`
        ).text,
        // Load balancers and NAT gateways bring their own addresses.
        mapPublicIpOnLaunch: !isPrivate && this.settings.mapPublicIpOnLaunch,
        privateDnsHostnameTypeOnLaunch: this.settings.hostnameType,
        ...(this.isIpv6 && {
          ipv6CidrBlock: tf`cidrsubnet(${this.vpc}.ipv6_cidr_block, 8, ${isPrivate ? 0 : 8} + ${ZONE_INDEX})`.text,
          assignIpv6AddressOnCreation: true,
        }),
        tags: { Name: text`${this.name}-${tier}-${EACH_KEY}`, ...subnetTags(this.name, tier) },
      }),
    );
  }

  private routePublic(subnets: Subnet): { gateway: InternetGateway; table: RouteTable } {
    const vpcId = this.vpcId.text;
    const name = this.name;
    const gateway = new InternetGateway(this, "gateway.this", { vpcId, tags: { Name: name } });
    const table = new RouteTable(this, "table.public", { vpcId, tags: { Name: `${name}-public` } });
    const route = { routeTableId: table.id, gatewayId: gateway.id };
    this.egress.push(new Route(this, "route.public", { ...route, destinationCidrBlock: "0.0.0.0/0" }));
    if (this.isIpv6) new Route(this, "public_ipv6", { ...route, destinationIpv6CidrBlock: "::/0" });
    this.associateRouteTable("public", subnets, tf`${table}.id`);
    return { gateway, table };
  }

  /** Creates one route table per zone in every NAT mode, so that changing the mode only changes routes. */
  private routePrivate(subnets: Subnet): RouteTable {
    const vpcId = this.vpcId.text;
    const name = this.name;
    const tables = this.perZone(
      new RouteTable(this, "table.private", { vpcId, tags: { Name: text`${name}-private-${EACH_KEY}` } }),
    );
    const tableId = tf`${tables}[each.key].id`;
    this.associateRouteTable("private", subnets, tableId);
    if (this.isIpv6 && this.settings.nat !== "none") {
      const gateway = new EgressOnlyInternetGateway(this, "egress.this", { vpcId, tags: { Name: name } });
      const route = { routeTableId: tableId.text, destinationIpv6CidrBlock: "::/0", egressOnlyGatewayId: gateway.id };
      this.egress.push(this.perZone(new Route(this, "private_ipv6", route)));
    }
    return tables;
  }

  private addNat(publicSubnets: Subnet, tables: RouteTable, gateway: InternetGateway): void {
    // The single gateway stays in its first zone, and so keeps its address, when zones are added.
    const natZoneRecord = recordOnce(this, "nat_zone", tf`${this.zones}[0]`);
    const natZone = tf`(contains(${this.zones}, ${natZoneRecord}.input) ? ${natZoneRecord}.input : ${this.zones}[0])`;
    const isSingle = this.settings.nat === "single";
    const zones = isSingle ? tf`toset([${natZone}])` : tf`toset(${this.zones})`;
    const tags = { Name: text`${this.name}-${EACH_KEY}` };
    // Routes move to a remaining gateway before the other gateways are deleted.
    const lifecycle = { createBeforeDestroy: true };
    const elasticIps = forEach(zones, new Eip(this, "nat", { domain: "vpc", tags, dependsOn: [gateway], lifecycle }));
    const gateways = forEach(
      zones,
      new NatGateway(this, "nat.this", {
        allocationId: tf`${elasticIps}[each.key].id`.text,
        subnetId: tf`${publicSubnets}[each.key].id`.text,
        tags,
        lifecycle,
      }),
    );
    const routes = new Route(this, "route.private", {
      routeTableId: tf`${tables}[each.key].id`.text,
      destinationCidrBlock: "0.0.0.0/0",
      natGatewayId: tf`${gateways}[${isSingle ? natZone : EACH_KEY}].id`.text,
    });
    this.egress.push(this.perZone(routes));
  }

  private associateRouteTable(tier: string, subnets: Subnet, tableId: Expr): void {
    const ids = { subnetId: tf`${subnets}[each.key].id`.text, routeTableId: tableId.text };
    this.egress.push(this.perZone(new RouteTableAssociation(this, `association.${tier}`, ids)));
  }

  private perZone<T extends Block>(block: T): T {
    return forEach(tf`toset(${this.zones})`, block);
  }
}
