import fc from "fast-check";
import { expect, test } from "vitest";
import { Slots } from "./slots.ts";

function slotsOf(concurrency) {
  const slots = new Slots(concurrency);
  const running = [];
  /** A name is "tenant caller lane". */
  const send = (name, count = 1) => {
    for (let sent = 0; sent < count; sent++) slots.wait(name.split(" "), (free) => running.push({ name, free }));
  };
  const end = (at = 0) => running.splice(at, 1)[0].free();
  return { slots, running, send, end, count: (name) => running.filter((one) => one.name.startsWith(name)).length };
}

test.each([1, 2, 50])("a lone caller gets all %i slots, and none of the reserve", (concurrency) => {
  const { send, running } = slotsOf(concurrency);
  send("t ann desk", 200);
  expect(running).toHaveLength(concurrency);
});

test("newcomers start while the tasks of several others hang", () => {
  const { send, count } = slotsOf(1000);
  for (const caller of "abcde") send(`t ${caller} desk`, 2000);
  for (let caller = 0; caller < 500; caller++) send(`crowd ${caller} desk`, 5);
  send("u ann desk");
  expect([count("t e"), count("u ann")]).toEqual([expect.toSatisfy((some) => some > 0), 1]);
});

test("slots that come free are shared by tenant, then by caller, then by lane", () => {
  const { send, end, count, running } = slotsOf(400);
  send("x first desk", 400);
  for (const name of ["t ann desk", "t ann shop", "t bob desk", "u cy desk"]) send(name, 1000);
  for (let ended = 0; ended < 400; ended++) end();
  const half = running.length / 2;
  for (const [name, share] of Object.entries({ u: half, "t bob": half / 2, "t ann desk": half / 4 })) {
    expect(Math.abs(count(name) - share), name).toBeLessThan(share / 10);
  }
});

test("every task starts in the end, no slot idles, and the reserve is never passed", () => {
  const name = fc.tuple(...["tu", "abc", "xy"].map((keys) => fc.constantFrom(...keys))).map((keys) => keys.join(" "));
  const property = fc.property(
    fc.integer({ min: 1, max: 6 }),
    fc.array(fc.oneof(name, name, fc.nat()), { minLength: 40, maxLength: 120 }),
    (concurrency, moves) => {
      const { slots, running, send, end } = slotsOf(concurrency);
      let open = 0;
      while (moves.length > 0 || running.length > 0) {
        const move = moves.shift() ?? 0;
        if (typeof move === "string") {
          open++;
          send(move);
        } else if (running.length > 0) {
          open--;
          end(move % running.length);
        }
        expect(running.length).toBeLessThanOrEqual(concurrency + 8);
        if (slots.free > 0) expect(running).toHaveLength(open);
      }
      expect([open, slots.free]).toEqual([0, concurrency]);
    },
  );
  fc.assert(property, { seed: 1 });
});
