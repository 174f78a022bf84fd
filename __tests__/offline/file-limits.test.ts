import execa from "execa";
import { FILE_LIMITS } from "../../src/yaml/limits";
import { folderWith } from "../support/files";
import { EKSTACK } from "../support/lab";
import { HEAD, nested, PAST_LIMITS, thousands } from "../support/limits";

const inSmallHeap = (args: string[], text: string, input?: string) =>
  execa(process.execPath, ["--max-old-space-size=256", EKSTACK, "check", ...args], {
    cwd: folderWith({ "f.yaml": text }),
    input,
    reject: false,
    all: true,
  });

test.each(PAST_LIMITS)(
  "past the limit on %s, a file is refused in a 256 MB heap",
  async (_limit, text, exitCode, words) => {
    expect(await inSmallHeap(["f.yaml"], text())).toMatchObject({ exitCode, all: expect.stringMatching(words) });
  },
);

test("a config and stdin have the same limits", async () => {
  expect((await inSmallHeap(["--config", "f.yaml"], nested(100_000))).all).toContain("more than 200 levels");
  expect((await inSmallHeap(["-"], "", "#".repeat(FILE_LIMITS.bytes + 1))).all).toContain(
    "<stdin> is larger than 16 MB",
  );
});

test("a file just within the limits is read", async () => {
  const many = `${HEAD}base: &base {a: b}\nuses: [${"*base,".repeat(50_000)}]\ntext: ${"x".repeat(15 * 2 ** 20)}\n`;
  expect(await inSmallHeap(["f.yaml"], `${nested(FILE_LIMITS.depth)}---\n${many}`)).toMatchObject({ exitCode: 0 });
});

test.each([
  ["scalars", thousands(990, "1")],
  ["lists", thousands(490, "[1]")],
  ["mappings", thousands(330, "{a: 1}")],
])("a finding among as many small %s as are allowed still gets its line", async (_items, text) => {
  const { all } = await inSmallHeap(["f.yaml"], `# not an object\n${text}`);
  expect(all).toContain("f.yaml:2  warning  manifest-invalid");
});
