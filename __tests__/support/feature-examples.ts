// Each example of one feature, from a first deploy to the end. With EKSTACK_CHARTS its charts are the real ones.
import { Checkout, ok } from "./checkout";
import { doctor } from "./doctor";
import { applyPods, holdings } from "./examples";
import { startLab } from "./lab";

interface Example {
  /** Makes what the example takes for granted, and returns the settings that name it. */
  prepare?: (checkout: Checkout) => Promise<object>;
  /** Labels of the node of each pod. */
  pods: Record<string, object>;
  beforePods?: (checkout: Checkout) => Promise<unknown>;
  more: (checkout: Checkout) => Promise<void>;
}

export function testFeatureExamples(examples: Record<string, Example>) {
  describe.each(Object.entries(examples))("examples/%s", (name, { prepare, pods, beforePods, more }) => {
    let checkout: Checkout;
    let settings: object;
    let before: string[];
    const use = (more: object = {}) => checkout.write({ "lab.yaml": { extends: "eks.yaml", ...settings, ...more } });

    beforeAll(async () => {
      checkout = new Checkout(await startLab(), `examples/${name}`);
      checkout.env = { EKSTACK_CONFIG: "lab.yaml" };
      settings = (await prepare?.(checkout)) ?? {};
      before = await holdings(checkout);
      use();
    });
    afterAll(() => checkout?.lab.stop());

    test("has no findings, and deploys", async () => {
      expect(ok(await checkout.ekstack(["check"])).stdout).toBe("Checked: no findings.");
      await checkout.deploy("cluster", "kube");
    });

    test("runs its pods where they belong", async () => {
      await beforePods?.(checkout);
      await applyPods(checkout);
      for (const [pod, labels] of Object.entries(pods)) expect(await checkout.running(pod)).toMatchObject(labels);
      await more(checkout);
      expect(await doctor(checkout)).toEqual([]);
    });

    test("plans empty", async () => {
      expect([await checkout.plan("cluster"), await checkout.plan("kube")]).toEqual([[], []]);
    });

    test("is destroyed, and leaves nothing", async () => {
      use({ protect: false });
      await checkout.deploy("cluster", "kube");
      ok(await checkout.ekstack(["destroy", "--yes"]));
      expect(await holdings(checkout)).toEqual(before);
    });
  });
}
