import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compact, fieldPath, findNonJson, quote } from "./json.ts";

test("a path is written as it would be typed", () => {
  expect(fieldPath(["message", "parts", 0, "text"])).toBe("message.parts[0].text");
  expect(fieldPath([0, 1, "a"])).toBe("[0][1].a");
  expect(fieldPath([])).toBe("");
});

test("quoted text is escaped, short and well formed", () => {
  expect(quote('a"\n\u0000')).toBe('"a\\"\\n\\u0000"');
  expect(quote("a".repeat(5000))).toBe(`"${"a".repeat(100)}…"`);
  expect(quote(`a${"🌊".repeat(100)}`).isWellFormed()).toBe(true);
});

test("compact drops only undefined", () => {
  expect(compact({ a: undefined, b: null, c: 0, d: "", e: false })).toStrictEqual({ b: null, c: 0, d: "", e: false });
});

describe("findNonJson", () => {
  test("passes all JSON, an absent property, a bare object and a value used twice", () => {
    fc.assert(
      fc.property(fc.jsonValue({ maxDepth: 5 }), (value) => findNonJson(value, 64) === undefined),
      { seed: 1 },
    );
    const twice = Object.create(null);
    expect(findNonJson({ absent: undefined, a: twice, b: twice }, 64)).toBeUndefined();
  });

  test.each([
    [Number.NaN, "NaN"],
    [-Infinity, "-Infinity"],
    [undefined, "undefined"],
    [1n, "bigint"],
    [Symbol("s"), "symbol"],
    [() => {}, "function"],
    [new Date(0), "Date"],
    [new Map(), "Map"],
    [new (class Parcel {})(), "Parcel"],
  ])("finds %s, with its place", (value, named) => {
    expect(findNonJson({ fine: [{}], list: [1, value] }, 64)).toEqual({
      field: "list[1]",
      description: expect.stringContaining(named),
    });
  });

  test("allows the depth that it is given and no more, which ends a cycle", () => {
    expect(findNonJson([[[1]]], 3)).toBeUndefined();
    expect(findNonJson([[[[]]]], 3).description).toContain("limit of 3 levels");
    const cycle = {};
    cycle.self = cycle;
    expect(findNonJson(cycle, 64).field).toBe("self.self.self.self.self.self");
  });

  test("does not echo a long key", () => {
    expect(findNonJson({ ["k".repeat(5000)]: Number.NaN }, 64).field).toHaveLength(200);
  });
});
