// The lab's time, throttling and IAM, apart from any server.
import type { IncomingMessage } from "node:http";
import { whyDenied } from "../../lab/aws/iam/evaluate";
import { Clock } from "../../lab/clock";
import { Throttle } from "../../lab/throttle";

test("in slow mode a wait runs the clock, and ages what was issued before it", async () => {
  const clock = new Clock({ slow: true });
  const issued = Date.now();
  await Promise.all([clock.simulateDuration(30), clock.simulateDuration(30)]);
  expect(clock.ageOf(issued)).toBeGreaterThanOrEqual(30_000);
  // The two waits shared their time.
  expect(Number(clock.now()) - Date.now()).toBeLessThanOrEqual(30_000);
});

test("otherwise a wait takes none", async () => {
  const clock = new Clock();
  await clock.simulateDuration(3600);
  expect(Number(clock.now())).toBeLessThanOrEqual(Date.now());
});

test("throttling refuses one first attempt in seven, and no retry", () => {
  const refused = (throttle: boolean, attempt: number) => {
    const judge = new Throttle({ throttle });
    const headers = { "amz-sdk-request": `attempt=${attempt}; max=3` };
    return Array.from({ length: 21 }).filter(() => judge.shouldThrottle({ headers } as unknown as IncomingMessage))
      .length;
  };
  expect([refused(true, 1), refused(true, 2), refused(false, 1)]).toEqual([3, 0, 0]);
});

describe("IAM", () => {
  const all = { Effect: "Allow", Action: "*", Resource: "*" };
  const asked = { action: "iam:PassRole", resource: "arn:aws:iam::1:role/a", context: { "aws:requestedregion": "x" } };
  const when = (operator: string, key: string, value: unknown) => ({ Condition: { [operator]: { [key]: value } } });

  test.each([
    [{ Action: "IAM:pass*" }, true],
    [{ Action: "iam:Get*" }, false],
    [{ Action: undefined, NotAction: "iam:*" }, false],
    [{ Resource: "arn:aws:iam::*:role/?" }, true],
    [{ Resource: "arn:aws:iam::*:role/A" }, false],
    [{ Resource: undefined, NotResource: "*/b" }, true],
    [when("StringEquals", "aws:RequestedRegion", ["w", "x"]), true],
    [when("StringNotEquals", "aws:RequestedRegion", "x"), false],
    [when("StringEquals", "aws:Other", "x"), false],
    [when("StringEqualsIfExists", "aws:Other", "x"), true],
  ])("%j allows: %s", (statement, isAllowed) => {
    expect(whyDenied({ statements: [{ ...all, ...statement }] }, asked) === undefined).toBe(isAllowed);
  });

  test("a deny and a boundary each outrank an allow", () => {
    expect(whyDenied({ statements: [all, { ...all, Effect: "Deny" }] }, asked)).toContain("explicit deny");
    expect(whyDenied({ statements: [all], boundary: [{ ...all, Action: "s3:*" }] }, asked)).toContain("boundary");
  });
});
