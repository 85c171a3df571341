import { expect, test } from "vitest";
import { readParts, toInput, toParts } from "./content.ts";

test("parts are sorted into text, the first data, and files", () => {
  const files = [{ raw: "" }, { url: "https://files.example/a" }];
  const message = { parts: [{ text: "a" }, { data: null }, ...files, { text: "" }, { data: 2 }, { text: "b" }] };
  expect(toInput(message)).toEqual({ text: "a\n\nb", data: null, files, message });
  expect(readParts([])).toEqual({ text: "", data: undefined, files: [] });
});

test("content is a string, a part, or an array of them", () => {
  expect(toParts("", "It", 64)).toEqual([{ text: "" }]);
  expect(toParts({ data: null, filename: undefined }, "It", 64)).toStrictEqual([{ data: null }]);
  expect(toParts(["a", { raw: "-_8" }], "It", 64)).toEqual([{ text: "a" }, { raw: "+/8=" }]);
});

test("content is copied", () => {
  const data = { list: [1] };
  const parts = toParts({ data }, "It", 64);
  data.list.push(2);
  expect(parts).toEqual([{ data: { list: [1] } }]);
});

test.each([
  [[], "the array is empty"],
  [undefined, "it is of type undefined"],
  [Array(1), "it is of type undefined"],
  [42, "it must be an object"],
  [[["a"]], "it must be an object"],
  [{ total: 42 }, "it must hold exactly one of"],
  [{ text: "a", data: 1 }, "holds text and data"],
  [{ text: 5 }, "text must be a string"],
  [{ raw: new Uint8Array(1) }, "raw is an instance of Uint8Array"],
  [{ data: { at: new Date(0) } }, "data.at is an instance of Date"],
  [{ data: [[[1]]] }, "limits.jsonDepth"],
])("%j is refused: %s", (content, problem) => {
  const refused = () => toParts(content, "The result", 3);
  expect(refused).toThrow(expect.objectContaining({ code: "INVALID_CONTENT" }));
  expect(refused).toThrow(/^The result is not content/);
  expect(refused).toThrow(problem);
});
