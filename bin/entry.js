const { existsSync } = require("node:fs");
const { join } = require("node:path");

const exists = (path) => existsSync(join(__dirname, "..", path));

/**
 * Runs a program from its bundle in dist/. A checkout runs the sources, since its bundle may be out of date. So does a
 * package that has no bundle, because npm was told to run no scripts when it installed the package from git.
 */
module.exports = function run(bundle, source) {
  if (exists(bundle) && !exists("tsconfig.json")) {
    require(`../${bundle}`);
  } else {
    require("./typescript.js");
    require(`../${source}`);
  }
};
