import type { LiveNodeGroup } from "../../src/clients/aws/live-node-groups";
import { groupsPendingDeletion } from "../../src/commands/drain/command";

/** `web-1` is a group that a config calls `web`. */
const group = (name: string, owner = "ours") => ({ name, key: name.replace(/-\d$/, ""), owner }) as LiveNodeGroup;
const drained = (listed: string[], ...groups: LiveNodeGroup[]) =>
  groupsPendingDeletion(groups, listed).map(({ name }) => name);

describe("a drain without a name", () => {
  test("takes the groups that were replaced, and those that have left the config", () => {
    expect(drained(["web"], group("web-1"), group("batch-1"), group("web-2"))).toEqual(["web-1", "batch-1"]);
  });

  test("leaves the groups of other configs", () => {
    expect(drained(["web"], group("web-1"), group("guest-1", "theirs"))).toEqual([]);
    expect(drained([], group("guest-1", "theirs"))).toEqual([]);
  });

  test("does not take another config's group of the same name for a replacement", () => {
    expect(() => drained(["web"], group("web-1"), group("web-2", "theirs"))).toThrow("Several configs");
  });
});
