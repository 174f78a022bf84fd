// Keeps V8's compiled code, and where each import led, from one run to the next. That saves a third of the time.
// Node's own compile cache begins with version 22.
const { statSync } = require("node:fs");
const Module = require("node:module");
const { basename, dirname, join } = require("node:path");
const { deserialize, serialize } = require("node:v8");
const { Script } = require("node:vm");
const { load, store } = require("./cache.js");

/** Files that are known to be CommonJS with no `import()`, which a Script cannot run. */
const ELIGIBLE =
  /\.ts$|\/node_modules\/(zod\/.*\.cjs|(cdktf|@cdktf\/provider-\w+\/lib|constructs|js-yaml\/lib)\/.*\.js)$/;
const NAME = `code-${basename(process.argv[1])}-${process.versions.v8}`;

/** By file: when it last changed, its JavaScript, its code and its imports. */
const entries = load(NAME, deserialize) ?? new Map();
const compiled = new Map();

const stamps = new Map();
/** Changes whenever the file is edited, replaced or deleted. */
function stampOf(file) {
  if (!stamps.has(file)) {
    const stats = statSync(file, { throwIfNoEntry: false });
    stamps.set(file, stats && `${stats.size} ${stats.ctimeMs}`);
  }
  return stamps.get(file);
}
const loaderStamp = stampOf(join(__dirname, "typescript.js"));

const { _resolveFilename: resolveFilename } = Module;
Module._resolveFilename = function (id, parent, isMain, options) {
  const imports = options?.paths || Module.isBuiltin(id) ? undefined : entries.get(parent?.filename)?.imports;
  const known = imports?.get(id);
  if (known && stampOf(known.file) === known.stamp) return known.file;
  const file = resolveFilename.call(this, id, parent, isMain, options);
  imports?.set(id, { file, stamp: stampOf(file) });
  return file;
};

for (const extension of [".js", ".ts"]) {
  const read = require.extensions[extension];
  require.extensions[extension] = (module, file) => {
    if (!ELIGIBLE.test(file)) return read(module, file);
    const stamp = `${loaderStamp} ${stampOf(file)}`;
    if (entries.get(file)?.stamp !== stamp) {
      module._compile = (text) => {
        const source = Module.wrap(text.replace(/^#!.*|\n\/\/# sourceMappingURL=.*\n?$/g, ""));
        entries.set(file, { stamp, source, imports: new Map() });
      };
      read(module, file);
    }
    const { source, code } = entries.get(file);
    const script = new Script(source, { filename: file, cachedData: code });
    if (!code || script.cachedDataRejected) compiled.set(file, script);
    const { exports } = module;
    return script.runInThisContext().call(exports, exports, Module.createRequire(file), module, file, dirname(file));
  };
}

// By now each script has also compiled the functions that the run called.
process.on("exit", () => {
  if (compiled.size === 0) return;
  for (const [file, script] of compiled) entries.get(file).code = script.createCachedData();
  store(NAME, serialize(new Map([...entries].filter(([file]) => stampOf(file)))));
});
