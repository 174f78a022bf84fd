// The edits that the random walk makes in the cluster, as someone with kubectl and helm would. None deletes data.
import { join } from "node:path";
import { type Checkout, ok } from "./checkout";
import type { Random } from "./walk-random";
import { readSettings } from "./wanted-objects";

interface LiveObject {
  kind: string;
  metadata: { name: string; namespace: string; labels?: Record<string, string>; managedFields?: { manager: string }[] };
  data?: Record<string, string>;
}

/** Returns the command that it ran, or undefined if the cluster offers nothing to edit in this way. */
type HandEditor = (checkout: Checkout, objects: LiveObject[], random: Random) => Promise<string | undefined>;

const isFromFiles = ({ metadata }: LiveObject) =>
  metadata.labels?.["app.kubernetes.io/managed-by"] === "Helm" ||
  metadata.managedFields?.some(({ manager }) => manager === "Terraform");

/** A StatefulSet is left out, because scaling it down can delete its claims. */
async function editableObjects(checkout: Checkout): Promise<LiveObject[]> {
  const { items } = await checkout.get("deployments,configmaps", "--all-namespaces", "--show-managed-fields");
  return items.filter((object: LiveObject) => object.metadata.namespace !== "kube-system" && isFromFiles(object));
}

function withKubectl(
  isEditable: (object: LiveObject) => boolean,
  argsFor: (name: string, object: LiveObject, random: Random) => string[],
): HandEditor {
  return async (checkout, objects, random) => {
    const object = random.pick(objects.filter(isEditable));
    if (!object) return undefined;
    const { name, namespace } = object.metadata;
    const args = [...argsFor(`${object.kind.toLowerCase()}/${name}`, object, random), `--namespace=${namespace}`];
    ok(await checkout.kubectl(args));
    return `kubectl ${args.join(" ")}`;
  };
}

const isDeployment = ({ kind }: LiveObject) => kind === "Deployment";

const deleteObject = withKubectl(
  () => true,
  (name) => ["delete", name],
);

const scaleToZero = withKubectl(isDeployment, (name) => ["scale", name, "--replicas=0"]);

const setImage = withKubectl(isDeployment, (name) => ["set", "image", name, "*=hotfix:1"]);

const patchData = withKubectl(
  ({ data }) => data !== undefined,
  (name, { data = {} }, random) => {
    const key = String(random.pick(Object.keys(data)));
    return ["patch", name, "--type=merge", `--patch=${JSON.stringify({ data: { [key]: "edited" } })}`];
  },
);

const upgradeRelease: HandEditor = async (checkout, _objects, random) => {
  const { charts = {} } = readSettings(join(checkout.lab.dir, "eks.yaml"));
  const [name, chart] = random.pick(Object.entries(charts)) ?? [];
  if (!name || !chart) return undefined;
  const namespace = `--namespace=${chart.namespace ?? "default"}`;
  const args = ["upgrade", name, `./${chart.chart}`, namespace, "--reuse-values", "--set=workers=99"];
  ok(await checkout.run("helm", args));
  return `helm ${args.join(" ")}`;
};

const HAND_EDITORS = [deleteObject, scaleToZero, setImage, patchData, upgradeRelease];

/** Makes one edit, and returns its command. The checkout must hold the files that the cluster was deployed from. */
export async function editByHand(checkout: Checkout, random: Random) {
  const editor = random.pick(HAND_EDITORS);
  return editor?.(checkout, await editableObjects(checkout), random);
}
