// Puts off loading some modules until their first use, which most runs never reach. They are over half of a synth's
// modules, and a fifth of its time.
const Module = require("node:module");
const { join } = require("node:path");

const root = join(__dirname, "../");
const OURS = { test: (file) => ["stacks/", "src/", "dist/"].some((folder) => file?.startsWith(root + folder)) };
/** What is put off, and for which importers: those that only call it or read its properties. */
const DEFERRED = [
  [/^(archiver|semver|child_process)$/, /\/cdktf\/lib\//],
  [/^\.\.\/locales\/index\.cjs$/, /\/zod\//],
  [/^@cdktf\/provider-\w+\/lib\//, OURS],
];

const { require: requireNow } = Module.prototype;
Module.prototype.require = function (id) {
  if (!DEFERRED.some(([what, importer]) => what.test(id) && importer.test(this.filename))) {
    return requireNow.call(this, id);
  }
  let loaded;
  const real = () => (loaded ??= requireNow.call(this, id));
  return new Proxy(() => {}, {
    // zod asks this of its translations before it has any use for them.
    get: (_, key) => (key === "__esModule" && id.endsWith(".cjs")) || real()[key],
    apply: (_, self, args) => real().apply(self, args),
  });
};
