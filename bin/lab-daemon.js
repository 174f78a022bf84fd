require("./entry.js")("dist/lab-daemon.js", "lab/daemon.ts");
