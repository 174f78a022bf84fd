// npm runs this before it packs the package or installs it from git, and also, in a checkout, after every
// install and before every `npx ekstack`.
const { execFileSync } = require("node:child_process");
const { existsSync } = require("node:fs");
const { join, relative } = require("node:path");

const root = join(__dirname, "..");
const { npm_command: command, npm_config_local_prefix: project = root } = process.env;
// npm prints the tarball's name on stdout, for scripts to read.
const node = (...args) => execFileSync(process.execPath, args, { cwd: root, stdio: [0, 2, 2] });

// A checkout runs from its sources, and needs no dist/.
const isCheckout = relative(project, process.cwd()) === "" && !["pack", "publish"].includes(command);
if (!isCheckout) {
  if (!existsSync(join(root, "node_modules/typescript"))) node("bin/install.js");
  node("-r", "./bin/typescript.js", "scripts/pack/build.ts");
}
