// The public workloads, applied by stack `kube` in the lab.
import { join } from "node:path";
import { RULES } from "../../src/check/rules";
import { objectKeyOf } from "../../src/eks/kubernetes/object";
import { FILL_ANNOTATION } from "../../src/manifests/placeholders";
import { manifestFiles, readManifests } from "../../src/manifests/read";
import { config, namespace } from "../support/builders";
import { Checkout } from "../support/checkout";
import { startLab } from "../support/lab";

const files = manifestFiles([join(process.env.EKSTACK_CORPUS ?? "", "corpus/workloads")]);

let checkout: Checkout;
beforeAll(async () => {
  checkout = new Checkout(await startLab());
  // The rules are judged elsewhere. Here it is enough that the API server takes an object.
  const waivers = RULES.map(({ id }) => ({ rule: id, reason: "judged elsewhere" }));
  checkout.write({ "eks.yaml": config({ network: { zones: 2 }, secretsEncryption: false, waivers }) });
  await checkout.deploy("cluster");
});
afterAll(() => checkout?.lab.stop());

test("each object that the API server accepts applies, and plans empty", async () => {
  // Each file gets a namespace, since many use the same names.
  const read = files.flatMap((file, index) =>
    readManifests([file], {}, true).value.map((manifest) => {
      const within = manifest.namespace && `file-${index}`;
      const metadata = manifest.objectAsWritten.metadata as { annotations?: object };
      const annotations = { ...metadata.annotations, [FILL_ANNOTATION]: "false" };
      return {
        ...manifest,
        namespace: within,
        objectAsWritten: { ...manifest.objectAsWritten, metadata: { ...metadata, namespace: within, annotations } },
      };
    }),
  );
  const candidates = [...new Map(read.map((manifest) => [objectKeyOf(manifest), manifest])).values()];
  await checkout.apply(...files.map((_, index) => namespace(`file-${index}`)));
  const accepted = [];
  for (const { written } of candidates) {
    const result = await checkout.kubectl(["create", "--dry-run=server", "-f", "-"], {
      input: JSON.stringify(written),
    });
    if (!result.failed || result.stderr.includes("already exists")) accepted.push(written);
  }
  process.stderr.write(
    `The API server accepts ${accepted.length} of ${candidates.length} objects in ${files.length} files.\n`,
  );
  expect(accepted.length).toBeGreaterThan(100);

  checkout.write({ "manifests/all.yaml": accepted });
  await checkout.deploy("kube");
  expect(await checkout.plan("kube")).toEqual([]);
});
