import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import execa from "execa";
import { installToolsets, programPathOf } from "../../lab/host/install";
import { folderWith, writeFiles } from "./files";
import { until } from "./lab";

const CDKTF_MENU = /Approve +Applies the changes/;

/** What a user who agrees to everything types, for cdktf, ekstack and Terraform. */
const ANSWERS: [RegExp, string][] = [
  [CDKTF_MENU, "\r"],
  [/\[y\/N\] $/, "y\r"],
  [/Enter a value: $/, "yes\r"],
];

/** Under `npm run`, these would tell an inner npm to use this checkout, and PATH would offer its programs. */
export const OUTSIDE_NPM = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|INIT_CWD)/.test(name))),
  PATH: process.env.PATH?.replace(/[^:]*node_modules\/\.bin:/g, ""),
};

export interface Typing {
  /** Press Ctrl-C once this holds. It is given what the command has printed. */
  interruptWhen?: (text: string) => unknown;
  /** Defaults to 0. */
  exitCode?: number | "any";
}

/** An interactive shell on a pseudo-terminal. Variables and the working directory last from command to command. */
export class Terminal {
  /** What the last command printed, with its escape codes. */
  raw = "";
  private device = "";
  private readonly script = join(folderWith(), "command.sh");

  private constructor(private readonly shell: execa.ExecaChildProcess) {
    shell.stdout?.setEncoding("utf8").on("data", (chunk) => (this.raw += chunk));
  }

  static async open(cwd: string, more: NodeJS.ProcessEnv = {}) {
    // Node cannot open a pseudo-terminal. The lab's Python can.
    await installToolsets((_title, work) => work());
    const args = ["-c", "import pty, sys; pty.spawn(sys.argv[1:])", "bash", "--norc", "--noediting", "-i"];
    const unset = { CI: undefined, FORCE_COLOR: undefined, NO_COLOR: undefined, NODE_ENV: undefined };
    const quiet = { PS1: "", HISTFILE: "/dev/null", npm_config_update_notifier: "false", npm_config_progress: "false" };
    const env = { ...OUTSIDE_NPM, ...unset, ...quiet, TERM: "xterm", ...more };
    const terminal = new Terminal(
      execa(programPathOf("moto", "python"), args, { cwd, env, extendEnv: false, buffer: false }),
    );
    terminal.type(`stty cols 200 rows 50 -echo; set -o pipefail; PROMPT_COMMAND='echo "<<exit $?>>"'\r`);
    await until("a prompt", () => terminal.raw.includes("<<exit 0>>"));
    terminal.device = (await terminal.run("tty")).trim();
    return terminal;
  }

  private type(keys: string) {
    this.shell.stdin?.write(keys);
  }

  /**
   * cdktf draws its menu before it puts the terminal into raw mode. Until then, Enter arrives as a line feed, which the
   * menu takes for Ctrl-J. That moves the selection to Dismiss.
   */
  private async isReadyFor(question: RegExp) {
    if (question !== CDKTF_MENU) return true;
    const { stdout } = await execa("sh", ["-c", `stty -a < ${this.device}`]);
    return stdout.includes("-icrnl");
  }

  private get text() {
    return stripVTControlCharacters(this.raw).replaceAll("\r\n", "\n");
  }

  /** Runs a command, agrees to what it asks, and returns what it printed. */
  async run(command: string, { interruptWhen, exitCode = 0 }: Typing = {}) {
    // The mark tells this command's end from the prompts that follow a stray Enter.
    writeFiles("/", { [this.script]: `echo "<<start>>"\n${command}\n` });
    this.raw = "";
    this.type(`. ${this.script}\r`);
    let answered = 0;
    let isInterrupted = false;
    const ended = async () => {
      const { text } = this;
      const answer = ANSWERS.find(([question]) => question.test(text.slice(answered)));
      if (answer && (await this.isReadyFor(answer[0]))) {
        answered = this.text.length;
        this.type(answer[1]);
      }
      if (!isInterrupted && (isInterrupted = Boolean(await interruptWhen?.(text)))) this.type("\x03");
      return /<<start>>\n([^]*?)<<exit (\d+)>>/.exec(text);
    };
    const [, output, code] = await until(command, ended, 20 * 60).catch((error) => {
      throw new Error(`${error.message}\n${this.text.slice(-4000)}`);
    });
    if (exitCode !== "any" && Number(code) !== exitCode) {
      throw new Error(`${command}\nexited with ${code}:\n${output.slice(-6000)}`);
    }
    return output;
  }

  async close() {
    // As when a window is closed: the shell and its command get SIGHUP.
    this.shell.kill();
    await this.shell.catch(() => undefined);
  }
}
