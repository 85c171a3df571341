import { expect, test } from "vitest";
import { withRoom } from "./room.ts";

const hops = (target, length) => Array.from({ length }, () => ({ target }));

test("an agent that hangs on every visit leaves room for a few to each other agent", () => {
  expect(withRoom(hops("stuck", 30), hops("stuck", 990))).toHaveLength(10);
  expect(withRoom([...hops("stuck", 5), ...hops("well", 30)], hops("stuck", 1000))).toEqual(hops("well", 20));
});

test("the room for the others has an end too", () => {
  const many = Array.from({ length: 500 }, (_, index) => ({ target: `agent ${index}` }));
  expect(withRoom(many, hops("stuck", 1000))).toHaveLength(200);
});
