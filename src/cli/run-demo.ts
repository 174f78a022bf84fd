import execa from "execa";
import { labDown, labEnv, whyLabCannotStart, labStatus, labUp } from "../../lab";
import { appEnv } from "../clients/terraform/app";
import { Interrupted, runDeferringInterrupts } from "../clients/terraform/interrupt";
import { synthesize } from "../clients/terraform/synthesize";
import { deploy } from "../commands/deploy/deploy";
import { builtInPools } from "../config/resolve";
import { Failure } from "../diagnostics/failure";
import { formatFindingCounts } from "../diagnostics/finding";
import { listAt, manifestsOfKind } from "../manifests/manifest";
import { loadProject, type Project } from "../project/project";
import { displayPath } from "../yaml/text-file";
import { terminalInteraction } from "./dialogue";
import { step } from "./progress";
import type { ProjectOptions } from "./project";

const TEST_POD_NAME = "test-pod";

const CLOSING_MESSAGE = `This was a rehearsal: Terraform and Kubernetes were real, AWS and the node were simulated, and nothing was created in AWS.

The lab is still up:
  npx ekstack lab exec -- kubectl get nodeclasses,nodepools,nodes
  npx ekstack lab exec -- npm run deploy
  npx ekstack lab down

To do it on AWS, which costs money: install Terraform 1.10 or later, sign in to AWS, put your name and region in eks.yaml, then
  npx ekstack deploy
  npx ekstack kubeconfig`;

/** Runs `ekstack demo`: checks the config, deploys it to the lab of the working directory, and starts a test pod. */
export async function runDemo(options: ProjectOptions): Promise<void> {
  const project = loadProject({ config: options.config, variables: options.var });
  console.log(
    `Checked ${displayPath(project.file)} and ${project.manifests.length} manifests: ${formatFindingCounts(project.findings)}.`,
  );

  const labStartFailure = whyLabCannotStart();
  if (labStartFailure) {
    const { cluster, kube } = await step("Synthesizing", () => synthesize(options));
    console.log(`Synthesized ${displayPath(cluster.folder)} and ${displayPath(kube.folder)}.\n`);
    throw labStartFailure;
  }

  const wasUp = (await labStatus(process.cwd())).state === "up";
  await labUp(process.cwd(), step);
  const env = { ...labEnv(process.cwd()), ...appEnv(options) };
  const run = async (command: string, args: string[], execOptions: execa.Options = {}): Promise<string> => {
    const result = await runDeferringInterrupts(() =>
      execa(command, args, { reject: false, all: true, ...execOptions }),
    );
    if (result.failed)
      throw new Failure(`${command} ${args.join(" ")} failed in the lab.\n${result.all ?? ""}`.trimEnd(), undefined, 1);
    return result.stdout;
  };

  // From here on, this process and all that it starts reach only the lab.
  for (const name of Object.keys(process.env)) Reflect.deleteProperty(process.env, name);
  Object.assign(process.env, env);
  console.error("\n$ ekstack deploy --yes");
  const { headline } = await deploy(options, terminalInteraction({ yes: true })).catch(async (error: unknown) => {
    throw error instanceof Interrupted && !wasUp ? await stopLabAfterInterrupt() : error;
  });
  console.log(headline);
  await run(process.execPath, [process.argv[1] ?? "", "kubeconfig"]);

  const pool = nodePoolForTestPod(project);
  if (pool) {
    await step(`Waiting for pod ${TEST_POD_NAME} on pool ${pool}`, async () => {
      await run("kubectl", ["delete", "pod", TEST_POD_NAME, "--ignore-not-found"]);
      await run("kubectl", ["create", "--filename=-"], { input: JSON.stringify(testPod(pool)) });
      await run("kubectl", ["wait", `pod/${TEST_POD_NAME}`, "--for=condition=Ready", "--timeout=3m"]);
    });
    const node = await run("kubectl", ["get", "pod", TEST_POD_NAME, "--output=jsonpath={.spec.nodeName}"]);
    const labelColumnsFlag =
      "--label-columns=karpenter.sh/nodepool,node.kubernetes.io/instance-type,karpenter.sh/capacity-type";
    console.log(
      `\n${await run("kubectl", ["get", "pod", TEST_POD_NAME])}\n\n${await run("kubectl", ["get", "node", node, labelColumnsFlag])}`,
    );
    console.log(`\nPod ${TEST_POD_NAME} is Running on node ${node} of pool ${pool}.`);
  } else console.log("\nNo pod was started: this cluster has no pool without taints.");
  console.log(`\n${CLOSING_MESSAGE}`);
}

async function stopLabAfterInterrupt(): Promise<Interrupted> {
  await step("Stopping the lab", () => labDown(process.cwd()));
  return new Interrupted("run it again: it starts afresh.");
}

function nodePoolForTestPod({ config, manifests }: Project): string | undefined {
  const untaintedPools = manifestsOfKind(manifests, "NodePool").filter(
    (pool) => !listAt(pool, ["spec", "template", "spec", "taints"]).length,
  );
  const names = [
    ...untaintedPools.map(({ name }) => name),
    ...builtInPools(config).filter((name) => name !== "system"),
  ];
  return names.includes("general") ? "general" : names[0];
}

function testPod(pool: string): object {
  const container = { name: "web", image: "nginx", resources: { requests: { cpu: "500m", memory: "256Mi" } } };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: TEST_POD_NAME },
    spec: { nodeSelector: { "karpenter.sh/nodepool": pool }, containers: [container] },
  };
}
