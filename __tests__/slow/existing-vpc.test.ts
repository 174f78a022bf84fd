import { EC2 } from "@aws-sdk/client-ec2";
import { config, nodeClass, nodePool, podOn } from "../support/builders";
import { Checkout, ok, unwrapped } from "../support/checkout";
import { startLab } from "../support/lab";

// This region has a zone that EKS refuses.
const region = "us-east-1";
let checkout: Checkout;
let ec2: EC2;
let vpcId: string;
const subnets: Record<string, string> = {};

beforeAll(async () => {
  checkout = new Checkout(await startLab());
  const {
    AWS_ENDPOINT_URL: endpoint,
    AWS_ACCESS_KEY_ID: accessKeyId = "",
    AWS_SECRET_ACCESS_KEY: secretAccessKey = "",
  } = checkout.lab.env;
  ec2 = new EC2({ region, endpoint, credentials: { accessKeyId, secretAccessKey } });
  const makeVpc = async () => String((await ec2.createVpc({ CidrBlock: "10.50.0.0/16" })).Vpc?.VpcId);
  vpcId = await makeVpc();
  await ec2.modifyVpcAttribute({ VpcId: vpcId, EnableDnsHostnames: { Value: true } });
  for (const [index, name] of ["a1", "a2", "b1", "b2", "e1", "c-elsewhere"].entries()) {
    const VpcId = name.endsWith("elsewhere") ? await makeVpc() : vpcId;
    const { Subnet } = await ec2.createSubnet({
      VpcId,
      AvailabilityZone: region + name[0],
      CidrBlock: `10.50.${index}.0/24`,
    });
    subnets[name] = String(Subnet?.SubnetId);
  }
  await ec2.createTags({
    Resources: [subnets.a1, subnets.b1],
    Tags: [{ Key: "kubernetes.io/role/internal-elb", Value: "1" }],
  });
});
afterAll(() => checkout?.lab.stop());

const use = (names: string[], publicNames: string[] = []) =>
  checkout.write({
    "eks.yaml": config({
      region,
      secretsEncryption: false,
      serviceCidr: "172.30.0.0/20",
      network: {
        vpcId,
        privateSubnets: names.map((n) => subnets[n]),
        publicSubnets: publicNames.map((n) => subnets[n]),
      },
    }),
    "manifests/pool.yaml": [nodeClass(), nodePool()],
  });

test("one zone is refused at plan", async () => {
  use(["a1", "a2"]);
  expect(unwrapped(await checkout.tryPlan("cluster"))).toContain(
    "subnets are all in us-east-1a, and EKS needs two zones",
  );
});

test("so are a zone that EKS refuses and a subnet of another VPC", async () => {
  use(["a1", "b1", "e1", "c-elsewhere"]);
  const result = await checkout.ekstack(["plan"]);
  expect(result.exitCode).toBe(1);
  expect(result.stderr).toContain(`${subnets.e1} is in us-east-1e (use1-az3), a zone that EKS refuses`);
  expect(result.stderr).toMatch(new RegExp(`${subnets["c-elsewhere"]} belongs to vpc-\\w+, not to network.vpcId`));
});

test("a missing load-balancer tag is a warning, and the deploy changes nothing of the VPC", async () => {
  const Filters = [{ Name: "vpc-id", Values: [vpcId] }];
  const network = async () => [
    (await ec2.describeVpcs({ Filters })).Vpcs,
    (await ec2.describeSubnets({ Filters })).Subnets?.map(({ AvailableIpAddressCount, ...subnet }) => subnet),
    (await ec2.describeRouteTables({ Filters })).RouteTables,
  ];
  const before = await network();
  use(["a1", "b1"], ["a2"]);
  expect(unwrapped(await checkout.deploy("cluster"))).toContain(
    `will not use ${subnets.a2}: the tag kubernetes.io/role/elb=1 is missing`,
  );
  await checkout.deploy("kube");
  await checkout.apply(podOn("general", "test-pod"));
  expect(await checkout.running("test-pod")).toMatchObject({ "karpenter.sh/nodepool": "general" });
  expect(await network()).toEqual(before);
  expect((await checkout.get("service/kubernetes")).spec.clusterIP).toBe("172.30.0.1");
});

test("other subnets draw a warning about the default class", async () => {
  use(["a1", "b2"]);
  const plan = unwrapped(ok(await checkout.tryPlan("cluster")));
  expect(plan).toContain("aws_eks_cluster.this will be updated in-place");
  expect(plan).toContain("The default NodeClass keeps the old ones");
});
