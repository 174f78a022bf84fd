import { relative } from "node:path";
import execa from "execa";
import { globSync } from "tinyglobby";
import recordedSeconds from "../../scripts/test-seconds.json";
import { ROOT } from "../support/files";

const filesIn = (folders: string) => globSync(`__tests__/${folders}/**/*.test.ts`, { cwd: ROOT }).sort();

async function filesOfShard(shard: string) {
  const args = ["run", "--silent", "test:shard", "--", shard, "--listTests", "--json"];
  const { stdout } = await execa("npm", args, { cwd: ROOT });
  const list = stdout.slice(stdout.indexOf("["));
  return (JSON.parse(list) as string[]).map((path) => relative(ROOT, path));
}

test("each shard has the tests of released state, and each other lab scenario is in one shard", async () => {
  const released = filesIn("released");
  const shards = await Promise.all(["1/2", "2/2"].map(filesOfShard));
  expect(shards.map((files) => files.filter((file) => released.includes(file)).sort())).toEqual([released, released]);
  const others = shards.flat().filter((file) => !released.includes(file));
  expect(others.sort()).toEqual(filesIn("{slow,full}"));
});

test("every recorded time is that of a test file", () => {
  const files = filesIn("*");
  expect(Object.keys(recordedSeconds).filter((file) => !files.includes(file))).toEqual([]);
});
