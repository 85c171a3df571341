import { expect, test } from "vitest";
import { folder } from "../folder.ts";
import { mock, task } from "./agents.ts";
import { begin, run } from "./command.ts";

/** Sends to an agent that records it, and resolves to the outcome and the message. */
async function send(args, { files = {}, input = "" } = {}) {
  const { url, requests } = await mock(() => [task("COMPLETED")]);
  const outcome = await run(["send", url, ...args], { cwd: folder(files), input });
  return { ...outcome, message: requests[0]?.message };
}

test("words, stdin, files, data and ids all reach the agent", async () => {
  const files = { "a b.PNG": Buffer.from([0, 255, 1]), pdf: "x", rows: "a,b", "d.json": '{"zoé":[1]}' };
  const { message, code } = await send(
    [
      ...["Review", "this", "-", "-f", "a b.PNG", "-f", "pdf", "-f", "rows;type=text/csv"],
      ...["--file", "https://files.invalid/x/scan.pdf?v=1", "-d", "null", "--data", "@d.json"],
      ...["--context-id", "c1", "--message-id", "m1", "--skill", "review"],
    ],
    { files, input: "one\r\ntwo\n" },
  );
  expect(code).toBe(0);
  expect(message).toEqual({
    messageId: "m1",
    contextId: "c1",
    role: "ROLE_USER",
    metadata: { skillId: "review" },
    parts: [
      { text: "Review this" },
      { text: "one\r\ntwo\n" },
      { raw: "AP8B", filename: "a b.PNG", mediaType: "image/png" },
      { raw: "eA==", filename: "pdf", mediaType: "application/octet-stream" },
      { raw: "YSxi", filename: "rows", mediaType: "text/csv" },
      { url: "https://files.invalid/x/scan.pdf?v=1", filename: "scan.pdf", mediaType: "application/pdf" },
      { data: null },
      { data: { zoé: [1] } },
    ],
  });
});

test("a pipe is the message when there is no other, and is not waited for when there is", async () => {
  expect((await send([], { input: "piped" })).message.parts).toEqual([{ text: "piped" }]);
  const { url, requests } = await mock(() => [task("COMPLETED")]);
  expect((await begin(["send", url, "typed"]).exited).code).toBe(0);
  expect(requests[0].message.parts).toEqual([{ text: "typed" }]);
});

test("--timeout ends the wait for stdin too", async () => {
  const { url } = await mock(() => undefined);
  expect(await begin(["send", url, "-", "--timeout", "50ms"]).exited).toMatchObject({ code: 5, stdout: "" });
});

const ORDER = { customer: "Zoé", id: "12345678901234567890", count: 9007199254740991, share: 0.12345678901234566 };
const ORDER_TEXT = JSON.stringify(ORDER, null, "\t");

test("a byte-order mark, CRLF and CR do not change the data, nor does coming from stdin", async () => {
  const files = {
    bom: `\ufeff${ORDER_TEXT}`,
    crlf: `${ORDER_TEXT}\n\n`.replaceAll("\n", "\r\n"),
    cr: ORDER_TEXT.replaceAll("\n", "\r"),
  };
  const args = [...Object.keys(files), "-"].flatMap((name) => ["--data", `@${name}`]);
  expect((await send(args, { files, input: ORDER_TEXT })).message.parts).toEqual(Array(4).fill({ data: ORDER }));
});

test.each([
  ["Latin-1", Buffer.from(ORDER_TEXT, "latin1"), /"in" is not text in UTF-8\. Save it as UTF-8/],
  ["UTF-16", Buffer.from(`\ufeff${ORDER_TEXT}`, "utf16le"), /not text in UTF-8/],
  ["a trailing comma", '{"a":1,}', /--data @in is not JSON: .*position 7/],
  ["a Markdown fence", "```json\n{}\n```\n", /^error: --data @in is not JSON: .*```json.* Correct it.*\n$/],
  ["nothing in it", "", /not JSON: Unexpected end/],
  ["an id too long for a number", '{"id":12345678901234567890}', /arrive as 12345678901234567000\. Put it in quotes/],
  ["a number beyond a double", '{"a":[1e999]}', /a\[0\] is Infinity/],
])("a data file with %s is refused, and nothing is sent", async (_, content, cause) => {
  const outcome = await send(["--data", "@in"], { files: { in: content } });
  expect(outcome).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(cause), message: undefined });
});

test.each([
  [[], /nothing to send/],
  [["--data", "{a:1}"], /--data is not JSON.*Quote it/],
  [["--file", "absent.pdf"], /Cannot read "absent\.pdf": ENOENT/],
  [["-", "--data", "@-"], /stdin can be read only once/],
  [["hi", "--task-id", ""], /--task-id.*It is empty/],
  [["hi", "--question-id", "q"], /needs the --task-id/],
  [["hi", "--timeout", "30"], /needs a unit: 30s/],
  [["hi", "--retries", "many"], /--retries is "many"/],
  [["hi", "--async", "--save", "out"], /'--async' cannot be used with option '--save/],
  [["hi", "--stream", "-o", "json"], /Use -o jsonl/],
  [["hi", "--save", "file"], /Cannot save in file/],
])("%j is a usage error, and nothing is sent", async (args, cause) => {
  const outcome = await send(args, { files: { file: "" } });
  expect(outcome).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(cause), message: undefined });
});
