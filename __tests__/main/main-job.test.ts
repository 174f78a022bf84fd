// One deployment of the project's own eks.yaml and manifests, with the commands that the README gives.
import { Checkout, ok, unwrapped } from "../support/checkout";
import { startLab } from "../support/lab";

let checkout: Checkout;
beforeAll(async () => {
  checkout = new Checkout(await startLab(), ".");
});
afterAll(() => checkout?.lab.stop());

describe("before the first deploy", () => {
  test("npm run plan lists what both stacks will make", async () => {
    const { stdout } = ok(await checkout.run("npm", ["run", "plan"]));
    expect(stdout).toMatch(/^exposure +The control plane {2}\(new\)\n +endpoint.public: true/m);
    expect(stdout).toMatch(/^harmless +NodePool "general" {2}\(new, manifests\/nodepool-general.yaml:\d+\)\n +spec\./m);
    expect(stdout).not.toMatch(/terraform_data|aws_\w+|unknown/);
  });

  test("a plan of kube says to deploy cluster first", async () => {
    const result = await checkout.tryPlan("kube");
    expect(result.exitCode).toBe(1);
    expect(unwrapped(result)).toContain("Cluster demo does not exist in ap-northeast-1");
    expect(unwrapped(result)).toContain("Deploy the cluster stack first");
    expect(result.all).not.toContain("Unable to find remote state");
  });
});

describe("npm start", () => {
  test("deploys both stacks and ends with a pod on pool general", async () => {
    const { stdout, stderr } = ok(await checkout.run("npm", ["start"]));
    expect(stderr.match(/Deployed (cluster|kube) in \w+: \d+ created/g)).toHaveLength(2);
    expect((stdout + stderr).split("\n").length).toBeLessThan(70);
    expect(stdout).toMatch(/^test-pod +1\/1 +Running/m);
    expect(stdout).toMatch(/This was a rehearsal[^]*To do it on AWS[^]*npx ekstack deploy/);
    expect(await checkout.running("test-pod")).toMatchObject({
      "karpenter.sh/nodepool": "general",
      workload: "general",
    });
  });

  test("made a private and a public subnet in each zone, tagged for load balancers", async () => {
    const { Subnets } = await checkout.aws(
      "ec2",
      "describe-subnets",
      "--filters",
      "Name=tag:kubernetes.io/cluster/demo,Values=shared",
    );
    const described = Subnets.map((subnet: { AvailabilityZone: string; CidrBlock: string; Tags: { Key: string }[] }) =>
      [subnet.CidrBlock, subnet.AvailabilityZone, subnet.Tags.find(({ Key }) => Key.includes("/role/"))?.Key].join(" "),
    );
    expect(described.sort()).toEqual([
      "10.0.0.0/19 ap-northeast-1a kubernetes.io/role/internal-elb",
      "10.0.224.0/22 ap-northeast-1a kubernetes.io/role/elb",
      "10.0.232.0/22 ap-northeast-1c kubernetes.io/role/elb",
      "10.0.236.0/22 ap-northeast-1d kubernetes.io/role/elb",
      "10.0.64.0/19 ap-northeast-1c kubernetes.io/role/internal-elb",
      "10.0.96.0/19 ap-northeast-1d kubernetes.io/role/internal-elb",
    ]);
  });

  test("works a second time, and changes nothing", async () => {
    const { stdout } = ok(await checkout.run("npm", ["start"]));
    expect(stdout).toContain("No changes.");
    expect(stdout).toMatch(/^test-pod +1\/1 +Running/m);
  });
});

describe("afterwards there are no changes", () => {
  test.each([
    ["cdktf plan cluster", ["plan", "cluster"], {}],
    ["cdktf plan kube", ["plan", "kube"], {}],
    ["CDKTF_STACK=cluster cdktf plan", ["plan"], { CDKTF_STACK: "cluster" }],
  ])("%s", async (_command, args, env) => {
    expect(ok(await checkout.cdktf(args, env)).all).toContain("No changes.");
  });

  test("npm run plan", async () => {
    expect(ok(await checkout.run("npm", ["run", "--silent", "plan"])).stdout).toMatch(/No changes\.$/);
  });
});
