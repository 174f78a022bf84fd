// `npm run test:aws [-- --yes]` runs the tests in __tests__/aws on the AWS account that the environment selects.
import execa from "execa";
import { confirm } from "../src/cli/ask";
import { Aws } from "../src/clients/aws/aws";
import { Failure } from "../src/diagnostics/failure";
import { terraformBinary } from "../src/project/state";

const COST_NOTICE = `It creates a VPC with a NAT gateway, a cluster, one Auto Mode node and up to four more instances, and destroys them.
At us-east-1's list prices that is about 0.50 USD an hour, and it should take about an hour. Its KMS key is left
pending deletion, which is free.`;

async function main(): Promise<number> {
  const region = process.env.AWS_REGION;
  if (!region) throw new Failure("AWS_REGION is not set.", "set it to the region to test in.");
  for (const program of [terraformBinary(), "kubectl", "aws"]) {
    const result = await execa(program, ["--help"], { reject: false });
    if ("code" in result && result.code === "ENOENT") throw new Failure(`${program} is not on PATH.`, "install it.");
  }
  const name = `ekstack-test-${Date.now().toString(36)}`;
  const { caller } = await Aws.connect({ name, region });
  const where = process.env.AWS_ENDPOINT_URL ? `at ${process.env.AWS_ENDPOINT_URL}` : "on AWS";
  console.error(`This deploys cluster ${name} in ${region} ${where}, as ${caller.arn}.\n${COST_NOTICE}`);
  await confirm("Go ahead?", process.argv.includes("--yes"));

  const jest = [require.resolve("jest/bin/jest"), "--selectProjects", "aws"];
  const options = { env: { EKSTACK_TEST_CLUSTER: name }, stdio: "inherit", reject: false } as const;
  return (await execa(process.execPath, jest, options)).exitCode;
}

main().then(
  (code) => (process.exitCode = code),
  (error: unknown) => {
    if (!(error instanceof Failure)) throw error;
    console.error(error.text);
    process.exitCode = error.exitCode;
  },
);
