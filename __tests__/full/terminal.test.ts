// How long commands behave on a terminal: progress, colour and Ctrl-C.
import { readdirSync, readFileSync } from "node:fs";
import { Reader } from "../support/reader";

let reader: Reader;
beforeAll(async () => {
  reader = await Reader.start();
  await reader.enterLab();
});
afterAll(() => reader?.stop());

// eslint-disable-next-line no-control-regex
const COLOUR = /\x1b\[3\dm/;
const SPINNER = /[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏]/;

/** The command lines of every process that has the mark in its environment, however it was detached. */
function marked() {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const isMarked = readFileSync(`/proc/${pid}/environ`, "utf8").includes(`MARK=${reader.dir}\0`);
      return isMarked ? [readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ")] : [];
    } catch {
      return [];
    }
  });
}

test("progress is a spinner on a terminal, without colour under NO_COLOR, and plain lines in a log", async () => {
  await reader.terminal.run("ekstack plan");
  expect(reader.terminal.raw).toMatch(COLOUR);
  expect(await reader.terminal.run("NO_COLOR=1 ekstack plan")).toMatch(SPINNER);
  expect(reader.terminal.raw).not.toMatch(COLOUR);
  await reader.terminal.run("ekstack plan 2> progress.log");
  expect(reader.read("progress.log")).toBe("- Synthesizing\n- Planning cluster\n");
});

test.each([
  ["plan", (_text: string) => marked().some((line) => line.includes("terraform-provider-aws"))],
  ["demo", (text: string) => text.includes("Creating...")],
])("Ctrl-C during %s leaves no process and no lock", async (command, interruptWhen) => {
  const output = await reader.terminal.run(`MARK="$PWD" ekstack ${command}`, { interruptWhen, exitCode: 130 });
  expect(marked()).toEqual([]);
  expect(output).toContain("Interrupted.");
  expect(await reader.terminal.run('find "$EKSTACK_STATE_DIR" -name "*.lock.info"')).toBe("");
});

test("the deploy then carries on, without colour under NO_COLOR", async () => {
  expect(await reader.terminal.run("NO_COLOR=1 ekstack demo")).toMatch(/^test-pod +1\/1 +Running/m);
  expect(reader.terminal.raw).not.toMatch(COLOUR);
});
