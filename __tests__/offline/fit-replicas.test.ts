import { object } from "../support/builders";
import {
  container,
  deployment,
  fits,
  groups,
  HOSTNAME,
  is,
  judge,
  needing,
  OWN_POOLS,
  pending,
  pool,
  TYPE,
  unknown,
  ZONE,
} from "../support/fit";

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const about = (app: string) => ({ labelSelector: { matchLabels: { app } } });
const affinity = (kind: string, topologyKey: string, app = "web") => ({
  affinity: { [kind]: { [REQUIRED]: [{ topologyKey, ...about(app) }] } },
});
const apart = (key: string, app?: string) => affinity("podAntiAffinity", key, app);
const spread = (topologyKey: string, more = {}) => ({
  topologySpreadConstraints: [
    { topologyKey, maxSkew: 1, whenUnsatisfiable: "DoNotSchedule", ...about("web"), ...more },
  ],
});
const A = "ap-northeast-1a";
const C = "ap-northeast-1c";
const TWO_ZONES = { network: { zones: [A, C] } };

test("a pool's limits must hold every replica, alone or with another pool", () => {
  const limited = pool([is(TYPE, "m5.xlarge")], { limits: { cpu: 10 }, weight: 5 });
  const web = (replicas: number) => deployment(replicas, needing({ cpu: 1 }));
  expect(judge(web(6), OWN_POOLS, [limited])).toEqual(fits("own"));
  expect(judge(web(7), OWN_POOLS, [limited])).toEqual(pending(/room for only 6 of its 7 pods[^]*raise limits.cpu/));
  expect(judge(web(7), {}, [limited])).toEqual(fits("own,general-purpose"));
});

test("a Job runs as many pods at once as its parallelism and completions allow", () => {
  const job = (more: object) => ({ template: { spec: needing({ cpu: 1 }) }, ...more });
  const one = groups({ web: { size: 1 } });
  expect(judge(object("batch/v1", "Job", "j", { spec: job({ parallelism: 5, completions: 1 }) }), one)).toEqual(
    fits("web"),
  );
  const cron = object("batch/v1", "CronJob", "j", { spec: { jobTemplate: { spec: job({ parallelism: 2 }) } } });
  expect(judge(cron, one)).toEqual(pending("only 1 of its 2"));
});

test("a static pool has only its replicas, of whichever type", () => {
  const fixed = (...types: string[]) => [pool([is(TYPE, ...types)], { replicas: 2 })];
  expect(judge(deployment(3, needing({ cpu: 1 })), OWN_POOLS, fixed("m5.large"))).toEqual(
    pending("raise the replicas"),
  );
  expect(judge(deployment(1, needing({ cpu: 3 })), OWN_POOLS, fixed("m5.large", "m5.xlarge"))).toEqual(
    unknown("m5.large"),
  );
});

test("one pod a node, by anti-affinity or a host port, needs as many nodes", () => {
  const port = { containers: [container({}, { ports: [{ containerPort: 80, hostPort: 80 }] })] };
  for (const spec of [apart(HOSTNAME), port]) {
    expect(judge(deployment(30, spec))).toEqual(fits("general-purpose"));
    expect(judge(deployment(2, spec), groups({ web: { size: 2 } }))).toEqual(fits("web"));
    expect(judge(deployment(3, spec), groups({ web: { size: 2 } }))).toEqual(pending('size of node group "web" to 3'));
  }
});

test("one pod a zone needs as many zones", () => {
  expect(judge(deployment(3, apart(ZONE)))).toEqual(fits("general-purpose"));
  expect(judge(deployment(4, apart(ZONE)))).toEqual(pending("run at most 3"));
  expect(judge(deployment(3, apart(ZONE)), TWO_ZONES)).toEqual(pending("run at most 2"));
  expect(judge(deployment(2, apart(ZONE)), groups({ web: { size: { min: 1, max: 3 } } }))).toEqual(
    unknown("only 1 value"),
  );
  const zonal = groups({ a: { zones: [A] }, c: { zones: [C] } }, TWO_ZONES);
  expect(judge(deployment(2, apart(ZONE)), zonal).verdict).toBe("fits");
  const network = {
    vpcId: "vpc-0123456789abcdef0",
    privateSubnets: ["subnet-00000001", "subnet-00000002", "subnet-00000003"],
  };
  expect(judge(deployment(3, apart(ZONE)), { network })).toEqual(unknown("for certain only 2"));
});

test("what depends on other pods is unknown, unless a new node settles it", () => {
  expect(judge(deployment(2, apart(HOSTNAME, "db")))).toEqual(fits("general-purpose"));
  expect(judge(deployment(2, apart(HOSTNAME, "db")), groups({ web: {} }))).toEqual(unknown("must avoid"));
  expect(judge(deployment(2, apart(ZONE, "db")))).toEqual(unknown("other pods"));
  expect(judge(deployment(1, affinity("podAffinity", HOSTNAME, "db")))).toEqual(unknown("other pods"));
});

test("a hard spread needs its label, and enough domains", () => {
  expect(judge(deployment(10, spread(ZONE)))).toEqual(fits("general-purpose"));
  expect(judge(deployment(10, spread(HOSTNAME)))).toEqual(fits("general-purpose"));
  expect(judge(deployment(1, spread("rack")))).toEqual(pending("topology spread needs rack"));
  expect(judge(deployment(1, spread("rack", { whenUnsatisfiable: "ScheduleAnyway" }))).verdict).toBe("fits");
  expect(judge(deployment(3, spread(ZONE, { minDomains: 3 })), TWO_ZONES)).toEqual(pending("lower minDomains to 2"));
  expect(judge(deployment(6, spread(ZONE)), groups({ web: { size: 3 } }))).toEqual(fits("web"));
});

test("a spread counts the zones of tainted nodes, unless told not to", () => {
  const taints = [{ key: "batch", effect: "NoSchedule" }];
  const pools = [pool([is(ZONE, A)]), pool([is(ZONE, C)], {}, { taints }, "batch")];
  const settings = { ...OWN_POOLS, ...TWO_ZONES };
  expect(judge(deployment(2, spread(ZONE)), settings, pools)).toEqual(unknown(`also counts nodes with ${ZONE}=${C}`));
  expect(judge(deployment(2, spread(ZONE, { nodeTaintsPolicy: "Honor" })), settings, pools)).toEqual(fits("own"));
});

test("a spread over a group's zones is bound by the zone with fewest nodes", () => {
  const full = deployment(4, { ...spread(ZONE), ...needing({ cpu: 1 }) });
  expect(judge(full, groups({ a: { zones: [A], size: 3 }, c: { zones: [C], size: 1 } }, TWO_ZONES))).toEqual(
    unknown("room in each"),
  );
  expect(judge(deployment(4, spread(ZONE)), groups({ web: { size: 4 } }))).toEqual(fits("web"));
});

test("only a group's nodes in the pod's zone hold its replicas", () => {
  const inZone = (replicas: number) => deployment(replicas, { nodeSelector: { [ZONE]: A }, ...needing({ cpu: 1 }) });
  const settings = groups({ web: { size: 4 } }, TWO_ZONES);
  expect(judge(inZone(2), settings)).toEqual(fits("web"));
  expect(judge(inZone(3), settings)).toEqual(unknown("2 surely in the pod's zones"));
});

test("pods in different zones need a node each, whatever one node could hold", () => {
  const limited = (cpu: number) => [pool([], { limits: { cpu } })];
  expect(judge(deployment(3, apart(ZONE)), OWN_POOLS, limited(4))).toEqual(pending("only 2 of its 3"));
  expect(judge(deployment(3, spread(ZONE)), OWN_POOLS, limited(4))).toEqual(unknown("only 2 of its 3"));
  expect(judge(deployment(3, spread(ZONE)), OWN_POOLS, limited(6))).toEqual(fits("own"));
});
