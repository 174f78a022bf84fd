// Gives Jest's `--shard` shards that take about the same time, and starts the longest test files first.
// Jest's own shards have the same number of files, but a file here takes from seconds to over half an hour.
const { relative } = require("node:path");
const { default: Sequencer } = require("@jest/test-sequencer");
const recordedSeconds = require("./test-seconds.json");

/** What a file counts for until `test-seconds.json` has its time. */
const DEFAULT_SECONDS = 300;

const nameOf = (test) => relative(test.context.config.rootDir, test.path);
const secondsOf = (test) => recordedSeconds[nameOf(test)] ?? DEFAULT_SECONDS;
const isReleased = (test) => test.context.config.displayName.name === "released";
const longestFirst = (tests) => tests.toSorted((a, b) => secondsOf(b) - secondsOf(a));

module.exports = class extends Sequencer {
  /** Every shard has the tests of released state. Each other file goes to the shard that is shortest so far. */
  shard(tests, { shardIndex, shardCount }) {
    const shards = Array.from({ length: shardCount }, () => ({ seconds: 0, tests: [] }));
    const byName = tests.toSorted((a, b) => (a.path < b.path ? -1 : 1));
    for (const test of longestFirst(byName.filter((each) => !isReleased(each)))) {
      const [shortest] = shards.toSorted((a, b) => a.seconds - b.seconds);
      shortest.seconds += secondsOf(test);
      shortest.tests.push(test);
    }
    return [...tests.filter(isReleased), ...shards[shardIndex - 1].tests];
  }

  sort(tests) {
    return longestFirst(super.sort(tests));
  }
};
