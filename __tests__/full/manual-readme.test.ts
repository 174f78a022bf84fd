// The README, typed into a new clone, which downloads its packages.
import { asReader, inNewClone, RUNNING_POD } from "../support/reader";

asReader(
  "the README",
  async (reader) => {
    const page = reader.open("README.md");
    const started = await page.through("npm start");
    expect(started).toMatch(RUNNING_POD);
    // `.ci/run` runs it.
    page.skip("npm test");
    expect(await page.through("npm run deploy")).toContain("No changes.");
    expect(await page.through("cdktf plan")).toContain("No changes.");
    expect(await page.through("kubectl get")).toMatch(/^pod\/test-pod +1\/1 +Running/m);
    await page.through("lab down");
  },
  inNewClone,
);
