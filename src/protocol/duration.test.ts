import fc from "fast-check";
import { expect, test } from "vitest";
import { formatDuration, parseDuration, readDuration } from "./duration.ts";

test.each([
  [0, 0],
  [1.6, 2],
  ["250", 250],
  ["250ms", 250],
  ["90s", 90_000],
  ["1.5m", 90_000],
  [" 4H ", 14_400_000],
  ["3 d", 259_200_000],
  ["1h30m", 5_400_000],
  ["1m 1ms", 60_001],
  ["36500d", 3_153_600_000_000],
])("%j is %i ms", (duration, ms) => {
  expect(readDuration(duration)).toBe(ms);
});

test.each([-1, Number.NaN, Infinity, "", "s", "-1s", "1h30", "5 minutes", "1w", "1e3", "in 4h", "36501d", null, true])(
  "%s is no duration",
  (duration) => {
    expect(readDuration(duration)).toBeUndefined();
  },
);

test("the error says what the duration is for, and how to write one", () => {
  expect(() => parseDuration("soon", "The timeout")).toThrow(
    expect.objectContaining({
      code: "INVALID_DURATION",
      message: expect.stringMatching(/The timeout is "soon".*"90s"/),
    }),
  );
});

test("an object is refused, even one that cannot be made text", () => {
  expect(() => parseDuration(Object.create(null), "The timeout")).toThrow("The timeout is an object, but must be");
});

test("a duration is written in the largest unit that divides it, and reads back", () => {
  expect([0, 1500, 90_000, 14_400_000, 86_400_000].map(formatDuration)).toEqual(["0ms", "1500ms", "90s", "4h", "1d"]);
  const property = fc.property(fc.nat(30_000), fc.constantFrom(1, 1000, 60_000, 86_400_000), (count, unit) => {
    expect(readDuration(formatDuration(count * unit))).toBe(count * unit);
  });
  fc.assert(property, { seed: 1 });
});
