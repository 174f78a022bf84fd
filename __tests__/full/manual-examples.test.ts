// The pages on custom pools and on environments, typed as they are written.
import { asReader } from "../support/reader";

asReader("custom pools", async (reader) => {
  const page = reader.open("docs/auto-mode.md#use-only-your-own-nodepools");
  const watched = await page.through("--watch", { interruptWhen: (text) => /Running/.test(text), exitCode: "any" });
  expect(watched).toMatch(/^test-pod +1\/1 +Running/m);
});

asReader("dev and prod", async (reader) => {
  await reader.enterLab();
  await reader.open("docs/environments.md").through("prod.yaml");
  expect(await reader.terminal.run("aws eks list-clusters --region ap-northeast-1")).toMatch(/"dev",\s+"prod"/);
});
