import fc from "fast-check";
import { expect, test } from "vitest";
import { marked, parseExact, stringifyExact, unmarked } from "./exact-json.ts";
import { indentJson } from "./json-text.ts";

test.each([
  '{"id":1234567890123456789,"next":1234567890123456788}',
  '[1.0,1.50,1e3,-0,0.1234567890123456789012,1e999,[{"a":-9007199254740993}]]',
  '{"text":"1234567890123456789 \\" 1.0 \\\\","n":2.0}',
  '{"\uFDD012":"\uFDD012","b":"\uFDD0\uFDD0","c":"\\"\uFDD01","__proto__":{"n":1.0}}',
])("%s keeps its digits, also through a copy", (text) => {
  const value = parseExact(text);
  expect(value).toEqual(JSON.parse(text));
  expect(stringifyExact(value)).toBe(text);
  expect(stringifyExact(unmarked(JSON.parse(JSON.stringify(marked(value)))))).toBe(text);
});

test("a number that is changed loses its old digits", () => {
  expect(stringifyExact(Object.assign(parseExact('{"n":1.0}'), { n: 2 }))).toBe('{"n":2}');
});

test("any ordinary value is written and indented as JSON.stringify does", () => {
  fc.assert(
    fc.property(fc.json({ stringUnit: "binary" }), (text) => {
      expect(stringifyExact(parseExact(text))).toBe(text);
      expect(indentJson(text)).toBe(JSON.stringify(JSON.parse(text), undefined, 2));
    }),
  );
});

test("indenting keeps repeated keys, their order and escapes", () => {
  expect(indentJson('{ "b":"\\u00e9", "1":[ ], "b":1.0 }')).toBe('{\n  "b": "\\u00e9",\n  "1": [],\n  "b": 1.0\n}');
});
