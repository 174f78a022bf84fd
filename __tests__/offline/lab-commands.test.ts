// The lab's commands where no lab runs. The others are in slow/lab.test.ts.
import { existsSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { folderWith } from "../support/files";
import { EKSTACK } from "../support/lab";

const lab = (command: string, cwd: string, env = {}) =>
  execa(process.execPath, [EKSTACK, "lab", command], { cwd, env, reject: false });

test("up says what it needs where nothing is installed and nothing can install", async () => {
  const dir = folderWith();
  expect(await lab("up", dir, { PATH: dir, XDG_CACHE_HOME: dir })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("micromamba, mamba or conda"),
  });
});

test("down spares a process that has been given the id of a lab's daemon", async () => {
  const bystander = execa("cat");
  const dir = folderWith({
    ".ekstack/lab/lab.json": JSON.stringify({ pid: bystander.pid }),
    [`.ekstack/lab/processes/${bystander.pid}`]: "an-earlier-boot 1",
  });
  const down = await lab("down", dir);
  bystander.stdin?.end();
  expect(down.exitCode).toBe(0);
  expect((await bystander).exitCode).toBe(0);
  expect(existsSync(join(dir, ".ekstack/lab"))).toBe(false);
});
