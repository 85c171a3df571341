import { expect, test } from "vitest";
import { withinCapacity } from "./capacity.ts";

const children = (target, length) => Array.from({ length }, () => ({ target }));

test("an agent that hangs on every sync attempt leaves room for a few to each other agent", () => {
  expect(withinCapacity(children("stuck", 30), children("stuck", 990))).toHaveLength(10);
  expect(withinCapacity([...children("stuck", 5), ...children("well", 30)], children("stuck", 1000))).toEqual(
    children("well", 20),
  );
});

test("the room for the others has an end too", () => {
  const many = Array.from({ length: 500 }, (_, index) => ({ target: `agent ${index}` }));
  expect(withinCapacity(many, children("stuck", 1000))).toHaveLength(200);
});
