// The notice concerns later releases of the SDK than the lock file holds.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

const project = (name) => ({
  displayName: name,
  testMatch: [`<rootDir>/__tests__/${name}/**/*.test.ts`],
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2023" } }] },
});

module.exports = {
  projects: ["offline", "main", "released", "slow", "full", "corpus", "aws"].map(project),
  // A ceiling for hangs only: tests wait on conditions, and a deploy on a busy machine takes minutes.
  testTimeout: 15 * 60_000,
  maxWorkers: 2,
  testSequencer: "<rootDir>/scripts/test-sequencer.js",
};
