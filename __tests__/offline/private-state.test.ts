import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { config } from "../support/builders";
import { folderWith } from "../support/files";
import { synthIn } from "../support/synth";

const FOLDER = ".ekstack/state/demo-ap-northeast-1";
const modeOf = (...path: string[]) => (statSync(join(...path)).mode & 0o777).toString(8);

afterEach(() => delete process.env.EKSTACK_STATE_DIR);

test("a synth leaves the states and their backups to their owner, those that exist and those to come", () => {
  const old = ["cluster.tfstate", "cluster.tfstate.1700000000.backup"].map((name) => [`${FOLDER}/${name}`, "{}"]);
  const dir = folderWith({ "eks.yaml": config(), ...Object.fromEntries(old) });
  synthIn(dir);
  expect([modeOf(dir, ".ekstack/state"), modeOf(dir, FOLDER)]).toEqual(["700", "700"]);
  expect(readdirSync(join(dir, FOLDER)).map((name) => modeOf(dir, FOLDER, name))).toEqual(Array(5).fill("600"));
  expect(readFileSync(join(dir, FOLDER, "cluster.tfstate"), "utf8")).toBe("{}");
});

test("a folder that the user has chosen keeps its own mode", () => {
  const shared = folderWith();
  chmodSync(shared, 0o755);
  process.env.EKSTACK_STATE_DIR = shared;
  synthIn(folderWith({ "eks.yaml": config() }));
  expect([modeOf(shared), modeOf(shared, "demo-ap-northeast-1")]).toEqual(["755", "700"]);
});
