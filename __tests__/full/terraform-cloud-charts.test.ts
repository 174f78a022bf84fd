// A hosted runner has only the stack's folder, and the run roles.
import { chartFiles } from "../support/charts";
import { ok } from "../support/checkout";
import { HostedCheckout } from "../support/hosted";
import { startLab } from "../support/lab";

let checkout: HostedCheckout;
beforeAll(async () => void (checkout = new HostedCheckout(await startLab())));
afterAll(() => checkout?.lab.stop());

test("a local chart and a Secret are deployed by hosted runs, and the next plan is empty", async () => {
  await checkout.aws("secretsmanager", "create-secret", "--name", "prod/db", "--secret-string", "pass-7731");
  checkout.write(chartFiles("charts/site", "site", "0.1.0"));
  checkout.configure({
    charts: { site: { chart: "charts/site", namespace: "shop" } },
    secrets: { "shop/db": { data: { password: { secretsManager: "prod/db" } } } },
  });
  await checkout.setUp();
  const { all } = ok(await checkout.ekstack(["deploy", "--yes"]));
  expect(all).not.toContain("pass-7731");
  expect((await checkout.get("deployment/site", "-n", "shop")).status.readyReplicas).toBe(1);
  expect((await checkout.get("secret/db", "-n", "shop")).data).toEqual({ password: btoa("pass-7731") });
  expect(ok(await checkout.ekstack(["plan"])).stdout).toMatch(/No changes\.$/);
});
