// A managed group in a Capacity Block, which EKS updates only while it is empty, and empties before the block ends.
import { config } from "../support/builders";
import { Checkout } from "../support/checkout";
import { capacityBlock } from "../support/examples";
import { startLab, until } from "../support/lab";

const REFUSAL = "nodeGroups.block is in a Capacity Block, and EKS can update such a group only while it has no nodes.";
const EDITED = { userData: "#!/bin/sh\necho edited" };

let checkout: Checkout;
let capacityReservation: string;

function configure(group: object = {}, version = "1.35") {
  const block = {
    capacityType: "capacityBlock",
    capacityReservation,
    instanceTypes: ["p5.48xlarge"],
    zones: ["ap-northeast-1a"],
    size: 1,
    ...group,
  };
  const settings = { version, manifests: false, autoMode: false, secretsEncryption: false, network: { zones: 2 } };
  checkout.write({ "eks.yaml": config({ ...settings, nodeGroups: { base: { size: 1 }, block } }) });
}

async function liveGroup() {
  const { nodegroups } = await checkout.aws("eks", "list-nodegroups", "--cluster-name=demo");
  const name = nodegroups.find((each: string) => each.startsWith("block-"));
  const flags = ["--cluster-name=demo", `--nodegroup-name=${name}`];
  return { flags, ...(await checkout.aws("eks", "describe-nodegroup", ...flags)).nodegroup };
}

beforeAll(async () => {
  checkout = new Checkout(await startLab());
  capacityReservation = await capacityBlock(checkout);
  configure();
  await checkout.deploy("cluster");
});
afterAll(() => checkout?.lab.stop());

test("EKS refuses to update it while it has a node", async () => {
  const { flags } = await liveGroup();
  await expect(checkout.aws("eks", "update-nodegroup-version", ...flags)).rejects.toThrow("must be 0");
});

test.each([
  ["its launch template", EDITED, "1.35"],
  ["its AMI", { amiRefresh: "now" }, "1.35"],
  ["the cluster's version", {}, "1.36"],
])("an edit of %s is refused at plan", async (_title, group, version) => {
  configure(group, version);
  expect(await checkout.refusal("cluster")).toContain(REFUSAL);
});

test("a lower version of the cluster is refused with the steps of a rollback", async () => {
  configure({}, "1.34");
  expect(await checkout.refusal("cluster")).toContain(
    "aws eks update-cluster-version --name demo --region ap-northeast-1 --kubernetes-version 1.34",
  );
});

test("the steps in the refusal update it", async () => {
  configure({ size: 0 });
  await checkout.deploy("cluster");
  configure(EDITED);
  await checkout.deploy("cluster");
  expect(await liveGroup()).toMatchObject({ launchTemplate: { version: "2" }, scalingConfig: { desiredSize: 1 } });
});

test("once EKS has scaled it to zero, a deploy leaves it there", async () => {
  const { flags } = await liveGroup();
  await checkout.aws("eks", "update-nodegroup-config", ...flags, "--scaling-config=minSize=0,desiredSize=0");
  await until("the group to be empty", async () => {
    const { status, scalingConfig } = await liveGroup();
    return status === "ACTIVE" && scalingConfig.desiredSize === 0;
  });
  expect(await checkout.plan("cluster")).toEqual([]);
});
