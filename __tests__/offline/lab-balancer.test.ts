import type { ClusterView } from "../../lab/cluster-view";
import { ManagedLoadBalancer, type DesiredLoadBalancer } from "../../lab/kube/load-balancers/balancer";

const ANSWERS: Record<string, object> = {
  DescribeSubnetsCommand: { Subnets: [{ SubnetId: "subnet-a", AvailabilityZone: "a" }] },
  CreateSecurityGroupCommand: { GroupId: "sg-1" },
  CreateTargetGroupCommand: { TargetGroups: [{ TargetGroupArn: "targets" }] },
  CreateLoadBalancerCommand: { LoadBalancers: [{ LoadBalancerArn: "balancer", DNSName: "web.example" }] },
  CreateListenerCommand: {},
};

test.each(Object.keys(ANSWERS))("a load balancer's parts are each made once, although %s failed", async (failing) => {
  const done: string[] = [];
  let hasFailed = false;
  const client = {
    async send({ constructor: { name } }: object) {
      if (name === failing && !hasFailed) {
        hasFailed = true;
        throw new Error("lost");
      }
      done.push(name);
      return ANSWERS[name];
    },
  };
  const view = { account: { ec2: client, elb: client }, describe: () => ({}), log: () => undefined };
  const balancer = new ManagedLoadBalancer(view as unknown as ClusterView);
  const desired: DesiredLoadBalancer = {
    kind: "service",
    stack: "default/web",
    isPublic: false,
    port: 80,
    subnetIds: ["subnet-a"],
    tags: [],
  };

  await expect(balancer.create(desired)).rejects.toThrow("lost");
  await balancer.create(desired);
  const creations = (names: string[]) => names.filter((name) => name.startsWith("Create"));
  expect(creations(done)).toEqual(creations(Object.keys(ANSWERS)));
  expect(balancer.hostname).toBe("web.example");
});
