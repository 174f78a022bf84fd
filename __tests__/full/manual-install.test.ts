// The page on installing, typed into a new clone, which downloads its packages.
import { join } from "node:path";
import execa from "execa";
import { EKSTACK } from "../support/lab";
import { asReader, inNewClone, RUNNING_POD } from "../support/reader";

asReader(
  "installing, and OpenTofu",
  async (reader) => {
    const page = reader.open("docs/install.md");
    try {
      expect(await page.through("npm start")).toMatch(RUNNING_POD);
      const withOpenTofu = await page.through("tofu");
      expect(withOpenTofu).toMatch(RUNNING_POD);
    } finally {
      await execa(process.execPath, [EKSTACK, "lab", "down"], { cwd: join(reader.dir, "../my-cluster") });
    }
  },
  inNewClone,
);
