#!/usr/bin/env node
// The colour library of the spinner and of cdktf is older than NO_COLOR.
if (process.env.NO_COLOR) process.env.FORCE_COLOR = "0";

// A reader that stops early, as `head` does, is no reason to stop a command half way.
process.stdout.on("error", (error) => {
  if (error.code !== "EPIPE") throw error;
});

require("./entry.js")("dist/cli.js", "src/cli/main.ts");
