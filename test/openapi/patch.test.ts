import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { patch } from "../../src/openapi/text/patch.ts";

describe("a patch changes only what differs", () => {
  test.each([
    ["a scalar beside a comment", "a:   1  # one\nb: 2\n", ["a"], 5, "a:   5  # one\nb: 2\n"],
    ["text in quotes", "a: 'x'\nb: \"y\"\n", [], { a: "it's", b: "z" }, "a: 'it''s'\nb: \"z\"\n"],
    ["an empty value", "a: # none\nb: 2\n", ["a"], "x", "a: x # none\nb: 2\n"],
    ["text that YAML 1.1 takes for a flag", "a: x\n", ["a"], "no", 'a: "no"\n'],
    ["text to several lines", "a: x # why\nb: 2\n", ["a"], "p\nq", "a: |- # why\n  p\n  q\nb: 2\n"],
    ["several lines to one", "a: | # why\n  p\n\n# b\nb: 2\n", ["a"], "x", "a: x # why\n\n# b\nb: 2\n"],
    ["text above an indented comment", "a: x\n    # note\n", ["a"], "p\nq", 'a: "p\\nq"\n    # note\n'],
    [
      "a new key",
      "a:\n    b: 1 # b\n\n# c\nc: 2",
      ["a", "d"],
      { e: 1 },
      "a:\n    b: 1 # b\n    d:\n        e: 1\n\n# c\nc: 2",
    ],
    ["a key removed", "a: 1\nb:\n  - x\n# c\nc: 2", ["b"], undefined, "a: 1\n# c\nc: 2"],
    ["an empty mapping filled", "a: {} # none\nb: 1\n", ["a", "c"], 1, "a: # none\n  c: 1\nb: 1\n"],
    [
      "a sequence in its key's column",
      "a:\n- x: 1\nb: 1\n",
      ["a"],
      [{ x: 1, z: 2 }, 3],
      "a:\n- x: 1\n  z: 2\n- 3\nb: 1\n",
    ],
    ["the first item removed", "a:\n- x # x\n- 1.50 # y\n", ["a"], [1.5], "a:\n- 1.50 # y\n"],
    [
      "items inserted",
      "a:\n  # x\n  - x\n  - 1.50\n",
      ["a"],
      [1, "x", 2, 3, 1.5],
      "a:\n  - 1\n  # x\n  - x\n  - 2\n  - 3\n  - 1.50\n",
    ],
    ["items of a flow list", "a: [x, 1.50, y, 'z']", ["a"], [0, "x", "y", "w", "z"], "a: [0, x, y, w, 'z']"],
    ["an item of JSON", '{"a": [\n  1.50\n]}', ["a"], [0, 1.5], '{"a": [\n  0,\n  1.50\n]}'],
    ["a flow mapping", "a: { b: 1, c: 2, d: 3 } # e\n", ["a"], { c: 2, e: "x, y" }, 'a: { c: 2, e: "x, y" } # e\n'],
    ["flow with comments", "a: {\n  b: 1 # b\n  }\n", ["a", "c"], [1], "a: {\n  b: 1, # b\n  c: [1]\n  }\n"],
    ["an alias", "a: &x\n  b: 1\nc: *x\n", ["c", "b"], 2, "a: &x\n  b: 1\nc:\n  b: 2\n"],
    ["a merged key", "a: &x {b: 1, d: 1}\nc:\n  <<: *x\n", ["c", "b"], 2, "a: &x {b: 1, d: 1}\nc:\n  <<: *x\n  b: 2\n"],
    [
      "an anchor that all override",
      "a: &x {b: 1}\nc: {<<: *x, b: 3}",
      ["a", "b"],
      2,
      "a: &x {b: 2}\nc: {<<: *x, b: 3}",
    ],
    ["JSON with tabs", '{\n\t"a": 1.50\n}', ["b"], [1], '{\n\t"a": 1.50,\n\t"b": [\n\t\t1\n\t]\n}'],
    ["the last key of JSON", '{\n  "a": 1,\n  "b": 2\n}\n', ["b"], undefined, '{\n  "a": 1\n}\n'],
    ["JSON on one line", '{"a":"\\u00e9","b":2}', ["b"], { c: 1 }, '{"a":"\\u00e9","b":{"c":1}}'],
    ["a BOM and CRLF", "\uFEFFa: 1\r\nb: 2\r\nc: 3\r\n", [], { a: { x: 1 }, c: 3 }, "\uFEFFa:\r\n  x: 1\r\nc: 3\r\n"],
    ["numbers that JSON spells otherwise", "a: [-0.0, .inf, 0x10]\nb: 1", ["b"], 2, "a: [-0.0, .inf, 0x10]\nb: 2"],
    ["lone CRs", "a: 1 # a\rb: 2\r", ["c"], 3, "a: 1 # a\rb: 2\rc: 3\r"],
  ])("%s", (_, text, path, value, expected) => {
    expect(patch(text, path, value)).toBe(expected);
  });

  test("and refuses what an alias would carry elsewhere", () => {
    expect(() => patch("a: &x\n  b: 1\nc: *x\n", ["a", "b"], 2)).toThrow(
      /Line 2 .*c\.b shares it through a YAML anchor/,
    );
  });
});

const key = fc.constantFrom("a", "b", "c", "200", "x: y", "<<", "", "no");
const text = fc.oneof(
  fc.string({ unit: fc.constantFrom(..."a \n\r\t#:-'\"{],|&*é\u2028\u0085\0"), maxLength: 6 }),
  fc.constantFrom("1.0", "null", "one\ntwo\n", "---"),
);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(text, fc.integer(), fc.constantFrom(null, true)),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(key, tie("value"), { maxKeys: 4, noNullPrototype: true }),
  ),
}));

const STYLES = {
  block: (json) => stringify(json, { compat: "yaml-1.1", defaultKeyType: "QUOTE_DOUBLE", doubleQuotedAsJSON: true }),
  flow: (json) => stringify(json, { collectionStyle: "flow", defaultStringType: "QUOTE_DOUBLE", lineWidth: 30 }),
  json: (json) => JSON.stringify(json, undefined, 2),
  minified: (json) => JSON.stringify(json),
};

test.each(Object.keys(STYLES))("any value can replace any other in %s style", (style) => {
  const property = fc.property(value, value, fc.constantFrom("\n", "\r\n"), (before, after, lineBreak) => {
    const original = STYLES[style]({ first: "start", it: before, last: "end" }).replaceAll("\n", lineBreak);
    const patched = patch(original, ["it"], after);
    const read = style === "block" || style === "flow" ? parse : JSON.parse;
    expect(read(patched)).toEqual({ first: "start", it: after, last: "end" });
    expect(patched.split("start")[0]).toBe(original.split("start")[0]);
    expect(patched.split("last")[1]).toBe(original.split("last")[1]);
  });
  fc.assert(property, { numRuns: 200, seed: 1 });
});

test.each(Object.keys(STYLES))("items can come and go anywhere in a list in %s style", (style) => {
  // Copies, or the writer would make aliases of them.
  const item = fc
    .constantFrom(1, 2, "a\nb", { a: 1 }, { a: 2, b: [1] }, [1, 2], [2])
    .map((one) => structuredClone(one));
  const list = fc.array(item, { maxLength: 6 });
  const property = fc.property(list, list, fc.constantFrom("\n", "\r\n"), (before, after, lineBreak) => {
    const original = STYLES[style]({ it: before, last: "end" }).replaceAll("\n", lineBreak);
    expect(parse(patch(original, ["it"], after))).toEqual({ it: after, last: "end" });
  });
  fc.assert(property, { numRuns: 100, seed: 1 });
});
