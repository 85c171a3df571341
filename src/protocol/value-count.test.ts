import fc from "fast-check";
import { expect, test } from "vitest";
import { countValues, holdsMoreValues } from "./value-count.ts";

test("every object, array and scalar is one value, and a key is none", () => {
  expect(countValues({ a: [1, {}, []], b: null })).toBe(6);
});

test("text is counted as its JSON would be, whatever its strings and its spacing", () => {
  const stringUnit = fc.constantFrom(...'a,"\\[]{} ');
  const property = fc.property(fc.jsonValue({ stringUnit }), fc.boolean(), (json, spaced) => {
    const text = spaced ? JSON.stringify(json, undefined, 1).replaceAll("[]", "[ ]") : JSON.stringify(json);
    const count = countValues(JSON.parse(text));
    expect([holdsMoreValues(text, count - 1), holdsMoreValues(text, count)]).toEqual([true, false]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a string that never ends holds no values", () => {
  expect(holdsMoreValues('["a,b,c,d\\"', 2)).toBe(false);
});
