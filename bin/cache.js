// The loader's cache of compiled files. It lies in the package, or in the user's cache folder if the package is
// read-only. If neither can be written, every file is compiled on every run.
const { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } = require("node:fs");
const { isAbsolute, join } = require("node:path");

const { XDG_CACHE_HOME: configured = "", HOME: home = "" } = process.env;
const userCache = isAbsolute(configured) ? configured : join(home, ".cache");
const folders = [join(__dirname, "../node_modules/.cache/ekstack"), join(userCache, "ekstack/loader")].filter(
  isAbsolute,
);

function readEntry(folder, name) {
  try {
    return readFileSync(`${folder}/${name}`, "utf8");
  } catch {
    return "";
  }
}

/** Writes through a temporary file, so that other processes see the whole entry or none of it. */
function writeEntry(folder, name, text) {
  const temporary = `${folder}/${process.pid}.tmp`;
  try {
    mkdirSync(folder, { recursive: true });
    writeFileSync(temporary, text);
    renameSync(temporary, `${folder}/${name}`);
    return true;
  } catch {
    if (existsSync(temporary)) rmSync(temporary);
    return false;
  }
}

/**
 * Returns what `compile` returns for this file and input. An entry holds its whole input and not a hash of it, because
 * comparing is exact, and quicker than loading node:crypto.
 */
function cached(file, input, compile) {
  const name = encodeURIComponent(file).slice(-240);
  const header = `${file}\0${input.length}\0${input}`;
  for (const folder of folders) {
    const entry = readEntry(folder, name);
    if (entry.length > header.length && entry.slice(0, header.length) === header) return entry.slice(header.length);
  }
  const output = compile();
  folders.some((folder) => writeEntry(folder, name, header + output));
  return output;
}

module.exports = { cached };
