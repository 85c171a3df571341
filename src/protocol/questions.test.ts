import { expect, test } from "vitest";
import { declines } from "./questions.ts";

test.each([
  [{ text: " No. " }, true],
  [{ text: "DECLINE!" }, true],
  [{ data: { approved: false } }, true],
  [{ text: "no, use hunter2" }, false],
  [{ data: { approved: false, note: "hunter2" } }, false],
  [{ raw: "bm8=" }, false],
])("%j declines: %s", (part, expected) => {
  expect(declines(part)).toBe(expected);
});
