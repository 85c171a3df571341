import { expect, test } from "vitest";
import { essence, mediaTypeOf, overlaps } from "./media-types.ts";

test("the essence has no parameters, spaces or capitals", () => {
  expect(essence(" Text/HTML ; charset=UTF-8")).toBe("text/html");
});

test.each([
  [{ text: "" }, "text/plain"],
  [{ data: null }, "application/json"],
  [{ raw: "" }, "application/octet-stream"],
  [{ url: "https://files.example/a.png" }, "application/octet-stream"],
  [{ text: "a", mediaType: "text/csv" }, "text/csv"],
  [{ raw: "", mediaType: "*/*" }, "application/octet-stream"],
])("%j is of type %s", (part, type) => {
  expect(mediaTypeOf(part)).toBe(type);
});

test.each([
  ["text/plain", "TEXT/plain; charset=utf-8", true],
  ["image/*", "image/png", true],
  ["*/*", "audio/ogg", true],
  ["text", "text/plain", true],
  ["text/plain", "text/html", false],
  ["image/*", "text/*", false],
  ["application/json", "application/json-seq", false],
  ["", "text/plain", false],
])("%j and %j overlap: %s", (first, second, expected) => {
  expect([overlaps(first, second), overlaps(second, first)]).toEqual([expected, expected]);
});
