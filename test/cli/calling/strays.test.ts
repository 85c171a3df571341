import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agentMessage, task } from "../../client/support/mock.ts";
import { ANSWERING, ASKING, FAILING, REASON, serveStray, TIDE } from "../../client/support/strays.ts";
import { tempDir } from "../../support/process.ts";
import { run, shell, suggestion } from "./command.ts";

test.each([
  ["sends a Message for each chunk", [], ""],
  ["answers only in its history", [], ""],
  ["gives each chunk a new artifact id", ["--stream"], ""],
  ["shows its tool calls as artifacts", ["--stream"], ""],
  ["thinks aloud in its artifact", ["--stream"], "Thoughts: Let me think.\n"],
])("the answer of an agent that %s is all that goes to stdout", async (name, flags, stderr) => {
  const { url } = await serveStray(ANSWERING[name]);
  expect(await run(["send", url, "When?", ...flags])).toEqual({ code: 0, stdout: TIDE, stderr });
});

test("a task whose answer was only in its progress is said to have no text", async () => {
  const { url } = await serveStray({
    streaming: false,
    send: (call) => call.result({ task: task("WORKING") }),
    stored: task("COMPLETED"),
  });
  const stderr = "The task t1 completed, but the agent gave no text, data or file.\n";
  expect(await run(["send", url, "When?"])).toEqual({ code: 0, stdout: "", stderr });
});

test("task get saves no answered question as the reply", async () => {
  const stored = task("COMPLETED", undefined, { history: [agentMessage("Which port?")] });
  const { url } = await serveStray({ send: undefined, stored });
  const dir = tempDir();
  const { code, stderr } = await run(["task", "get", url, "t1", "--save", dir]);
  expect([code, readdirSync(dir), stderr]).toEqual([0, [], expect.stringContaining("no text")]);
  expect(stderr).toContain("The agent's last message was taken for a question: Which port?");
});

test("a reason that was only in the stream is printed, and is no success", async () => {
  const { url } = await serveStray(FAILING["raises, and says why only in its stream"]);
  const { code, stderr } = await run(["send", url, "When?"]);
  expect([code > 0, stderr]).toEqual([true, `The task t1 failed: ${REASON}\n`]);
});

test("the advice for a pause on a tool call sends that tool's response", async (context) => {
  const { url } = await serveStray(ASKING["pauses on a tool call"]);
  const line = suggestion((await run(["send", url, "When?"])).stderr);
  expect(line).toContain("--part");
  expect(await shell(context, line)).toMatchObject({ code: 0, stdout: "High tide at your answer" });
});

test("a --part that is no part is refused before anything is sent", async () => {
  const { url, calls } = await serveStray(ASKING["pauses on a tool call"]);
  const { code, stderr } = await run(["send", url, "--part", '{"id":1}']);
  expect([code, stderr, calls]).toEqual([2, expect.stringContaining("--part is not a part"), []]);
});

test("--save writes each file of an artifact whole", async () => {
  const csv = (text, filename = undefined) => ({ text, filename, mediaType: "text/csv" });
  const raw = (text, fields = {}) => ({ raw: Buffer.from(text).toString("base64"), ...fields });
  const pdf = { filename: "report.pdf", mediaType: "application/pdf" };
  const artifacts = Object.entries({
    named: [csv("a\n", "a.csv"), csv("b\n", "b.csv"), csv("1\n", "a.csv"), csv("2\n", "b.csv")],
    tables: [csv("id\n1\n"), csv("id\n2\n")],
    mixed: [{ text: "Total" }, { data: { total: 3 } }, csv("x\n")],
    chunks: [raw("%PDF-1.7", pdf), raw(" body", pdf), raw(" end")],
    scans: [raw("%PDF-1.7 one", { mediaType: pdf.mediaType }), raw("%PDF-1.7 two", { mediaType: pdf.mediaType })],
  }).map(([name, parts]) => ({ artifactId: name, name, parts }));
  const { url } = await serveStray({
    send: (call) => call.result({ task: task("COMPLETED", undefined, { artifacts }) }),
  });
  const dir = tempDir();
  expect((await run(["send", url, "go", "--save", dir])).code).toBe(0);
  expect(Object.fromEntries(readdirSync(dir).map((name) => [name, readFileSync(join(dir, name), "utf8")]))).toEqual({
    "a.csv": "a\n1\n",
    "b.csv": "b\n2\n",
    "tables.csv": "id\n1\n",
    "tables-2.csv": "id\n2\n",
    "mixed.txt": "Total",
    "mixed.json": '{\n  "total": 3\n}\n',
    "mixed.csv": "x\n",
    "report.pdf": "%PDF-1.7 body end",
    "scans.pdf": "%PDF-1.7 one",
    "scans-2.pdf": "%PDF-1.7 two",
  });
});
