import fc from "fast-check";
import { expect, test } from "vitest";
import { amount, distinctlyNamed, duration } from "../../ui/console/format.ts";
import { Axis, foldsIn } from "../../ui/console/timeline/axis.ts";

const DAY = 86_400_000;
const bar = (start, end, busy = true) => ({ start, end, busy });

test("a step of 20 ms can be seen beside a pause of a day", () => {
  const whole = { start: 0, end: DAY + 220 };
  const folds = foldsIn(whole, [bar(0, 20), bar(20, DAY + 20, false), bar(DAY + 20, DAY + 220)]);
  expect(folds).toEqual([{ start: 20, end: DAY + 20 }]);
  const axis = new Axis(whole, folds, 952);
  expect([0, 20, DAY + 20, DAY + 220].map((time) => axis.x(time))).toEqual([0, 80, 152, 952]);
  expect(axis.ticks().slice(0, 3)).toEqual([
    { x: 0, after: 0, time: 0 },
    { x: 152, after: 0, time: DAY + 20 },
    { x: 232, after: 20, time: DAY + 40 },
  ]);
});

test("time in which code runs is never compressed, nor is a pause that crowds nothing out", () => {
  expect(foldsIn({ start: 0, end: DAY }, [bar(0, DAY), bar(5, DAY - 5, false)])).toEqual([]);
  expect(foldsIn({ start: 0, end: 62_000 }, [bar(0, 30_000), bar(32_000, 62_000)])).toEqual([]);
});

test("any axis keeps times in their order and within its width", () => {
  const time = fc.oneof(fc.nat(50), fc.nat(5000), fc.nat(30 * DAY));
  const bars = fc.array(
    fc.tuple(time, time, fc.boolean()).map(([start, length, busy]) => bar(start, start + length, busy)),
    { maxLength: 80, size: "max" },
  );
  fc.assert(
    fc.property(bars, time, time, fc.nat(2000), (all, start, length, width) => {
      const whole = { start, end: start + length };
      const axis = new Axis(whole, foldsIn(whole, all), width);
      const times = all.flatMap((one) => [one.start, one.end]).sort((a, b) => a - b);
      const places = [0, ...times.map((one) => axis.x(one)), width];
      expect(places.filter((x, index) => !(x >= (places[index - 1] ?? 0) - 1e-6))).toEqual([]);
      expect(axis.ticks().length).toBeLessThanOrEqual(width / 76);
    }),
  );
});

test("durations and amounts are short, and a small cost is not rounded away", () => {
  expect([0, 20, 999.7, 1500, 59_990, 200_000, DAY + 7_260_000].map((ms) => duration(ms))).toEqual([
    "<1 ms",
    "20 ms",
    "1 s",
    "1.5 s",
    "1 min",
    "3 min 20 s",
    "1 d 2 h",
  ]);
  expect([amount(14.5, "EUR"), amount(0.00042, "USD"), amount(3400.4, "tokens")]).toEqual([
    "14.50 EUR",
    "0.00042 USD",
    "3,400 tokens",
  ]);
});

test("agents that share a name are told apart by their ids", () => {
  const agents = Object.entries({ eu: "Pay", us: "Pay", post: "Post" }).map(([id, name]) => ({ id, name }));
  expect(distinctlyNamed(agents).map(({ name }) => name)).toEqual(["Pay (eu)", "Pay (us)", "Post"]);
});
