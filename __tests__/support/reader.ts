import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { linkProject } from "./checkout";
import { type Files, folderWith, ROOT, writeFiles } from "./files";
import { EKSTACK } from "./lab";
import { Page } from "./manual";
import { Terminal } from "./terminal";
import { cloneWorkingTree } from "./working-tree";

/** The line that `npm start` ends with. */
export const RUNNING_POD = /^test-pod +1\/1 +Running/m;

/** Someone with a checkout and a terminal, who follows the manual. */
export class Reader {
  private constructor(
    readonly dir: string,
    readonly terminal: Terminal,
  ) {}

  /** In `dir`, or else in a checkout whose packages are installed, and in which npm may fetch nothing. */
  static async start(dir?: string) {
    if (dir) return new Reader(dir, await Terminal.open(dir));
    const linked = folderWith();
    linkProject(linked, ".");
    cpSync(join(ROOT, "examples"), join(linked, "examples"), { recursive: true });
    return new Reader(linked, await Terminal.open(linked, { npm_config_offline: "true" }));
  }

  open(page: string) {
    return new Page(this.terminal, page);
  }

  /** For pages that are written for AWS: the lab stands in. */
  enterLab() {
    return this.terminal.run('npx ekstack lab up && eval "$(npx ekstack lab env)"');
  }

  read(path: string) {
    return readFileSync(join(this.dir, path), "utf8");
  }

  write(files: Files) {
    writeFiles(this.dir, files);
  }

  edit(path: string, from: string | RegExp, to: string) {
    const text = this.read(path);
    expect(text).toMatch(from);
    writeFileSync(join(this.dir, path), text.replace(from, to));
  }

  /** Runs a command until it prints this. */
  waitFor(command: string, pattern: string) {
    return this.terminal.run(`timeout 180 sh -c 'until ${command} | grep "${pattern}"; do sleep 1; done'`);
  }

  async stop() {
    await this.terminal.close();
    await execa(process.execPath, [EKSTACK, "lab", "down"], { cwd: this.dir });
  }
}

/** A reader in a clone that has no packages yet, and has a space in its path. */
export async function inNewClone() {
  const dir = join(folderWith({ "my work/.keep": "" }), "my work/ekstack");
  await cloneWorkingTree(dir);
  return Reader.start(dir);
}

/** A test that gets a reader of its own, and with it a lab of its own. */
export function asReader(name: string, follow: (reader: Reader) => Promise<void>, start = () => Reader.start()) {
  test(
    name,
    async () => {
      const reader = await start();
      try {
        await follow(reader);
      } finally {
        await reader.stop();
      }
    },
    45 * 60_000,
  );
}
