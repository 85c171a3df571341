/** What is shown, copied and downloaded is what the agent sent. */
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { piecesOf } from "../../ui/content/pieces.ts";
import { agentMessage, task } from "../client/support/mock.ts";
import { agentOf } from "../console/support.ts";
import { converse, converseBeside } from "./conversing.ts";

const LONG = { timeout: 180_000 };
/** Two pages: a red one, and a blue one. */
const PDF = Buffer.from(`%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R 4 0 R]/Count 2/MediaBox[0 0 200 100]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/Contents 5 0 R>> endobj
4 0 obj <</Type/Page/Parent 2 0 R/Contents 6 0 R>> endobj
5 0 obj <</Length 25>> stream
1 0 0 rg 0 0 200 100 re f
endstream endobj
6 0 obj <</Length 25>> stream
0 0 1 rg 0 0 200 100 re f
endstream endobj
trailer <</Root 1 0 R>>
%%EOF`);

const colourOf = (page, name) =>
  expect.poll(
    () =>
      page.getByRole("img", { name }).evaluate((canvas) => [...canvas.getContext("2d").getImageData(9, 9, 1, 1).data]),
    { timeout: 60_000 },
  );

test.each([
  [
    "chunks that take turns",
    [
      ["a", "1"],
      ["b", "2"],
      ["a", "3"],
      [undefined, "4"],
    ],
    ["a 134", "b 2"],
  ],
  [
    "a text before a file",
    [
      [undefined, "Here"],
      ["a", "1"],
    ],
    ["undefined Here", "a 1"],
  ],
  [
    "a closing empty chunk",
    [
      [undefined, ""],
      ["a", "1"],
      [undefined, ""],
    ],
    ["a 1"],
  ],
])("an artifact's files: %s", (_, parts, expected) => {
  const pieces = piecesOf(
    parts.map(([filename, text]) => ({ filename, text })),
    true,
  );
  expect(pieces.map(({ filename, text }) => `${filename} ${text}`)).toEqual(expected);
});

test("two whole files with no names stay two, and a message's files are never chunks", () => {
  const pdf = { raw: PDF.toString("base64"), mediaType: "application/pdf" };
  const csv = { raw: btoa("a,b"), filename: "a.csv" };
  expect([piecesOf([pdf, pdf], true).length, piecesOf([csv, csv], false).length]).toEqual([2, 2]);
  const tables = ["a,b\n1,2\n", "3,4\n", "a,b\n5,6\n"].map((text) => ({ text, mediaType: "text/csv" }));
  expect(piecesOf(tables, true).map(({ text }) => text)).toEqual(["a,b\n1,2\n3,4\n", "a,b\n5,6\n"]);
});

test("the page joins chunks as --save does", () => {
  const filesIn = (...parts) => piecesOf(parts, true).map(({ text, chunks }) => text ?? chunks.map(atob).join(""));
  const raw = (bytes, mediaType = undefined) => ({ raw: btoa(bytes), mediaType });
  expect(filesIn(raw("%PDF-1.7"), { text: "Half done" }, raw(" end"))).toEqual(["%PDF-1.7 end", "Half done"]);
  expect(filesIn({ text: "High " }, { text: "tide", mediaType: "text/plain; charset=utf-8" })).toEqual(["High tide"]);
  for (const [start, type] of [
    ["RIFF....WEBP", "image/webp"],
    ["ID3\x04", "audio/mpeg"],
    ["a,b\n", "text/csv; charset=utf-8"],
  ])
    expect(filesIn(raw(`${start}1`, type), raw(`${start}2`, type))).toEqual([`${start}1`, `${start}2`]);
  const around = [{ text: "Before" }, raw("GIF89a"), { text: "After" }];
  expect(filesIn(...around)).toEqual(["Before", "GIF89a", "After"]);
});

test("a PDF's page that cannot be drawn leaves the way back", LONG, async (context) => {
  const { app, agent, last } = await converse(context);
  const raw = btoa(String(PDF).replace("3 0 R 4 0 R", "3 0 R 3 0 R"));
  const artifacts = [{ artifactId: "a", parts: [{ raw, filename: "r.pdf" }] }];
  agent.answer = { task: task("COMPLETED", undefined, { artifacts }) };
  await app.say("Go");
  await colourOf(app.page, "Page 1 of r.pdf").toEqual([255, 0, 0, 255]);
  await app.click("Next page");
  await app.sees(/No preview/, last);
  await app.click("Previous page");
  await app.sees(/Page 1 of 2/, last);
});

test("each file of an artifact is whole, and text and numbers are as they were sent", LONG, async (context) => {
  const { app, agent, mock, last } = await converse(context);
  const { page, sees, say, click } = app;
  const saved = async (name) => readFileSync((await app.download(`Download ${name}`)).path);
  const csv = (filename, text) => ({ filename, text, mediaType: "text/csv" });
  const chunks = [PDF.subarray(0, 100), PDF.subarray(100, 201), PDF.subarray(201)];
  const parts = {
    tables: [csv("a.csv", "a,b\r\n1,2\r\n"), csv("b.csv", "c\n3\n")],
    mixed: [{ text: "The total" }, { data: { id: "BIG" } }],
    report: chunks.map((chunk) => ({ raw: chunk.toString("base64"), filename: "r.pdf", mediaType: "application/pdf" })),
    code: [{ text: "```python\ndef f(): return 1\n```" }],
  };
  const artifacts = Object.entries(parts).map(([artifactId, parts]) => ({ artifactId, parts }));
  agent.answer = JSON.stringify({ task: task("COMPLETED", undefined, { artifacts }) }).replace(
    '"BIG"',
    "1234567890123456789",
  );
  await click("Send as a data part");
  await say('{"order": 9007199254740993, "price": 1.10}');
  await sees(/"order": 9007199254740993,\s+"price": 1.10.*"id": 1234567890123456789/s, last);
  expect(mock.calls.at(-1).text).toMatch(/"order": ?9007199254740993,\s*"price": ?1.10\s*}/);
  await page.reload();
  await sees(/"order": 9007199254740993,\s+"price": 1.10.*"id": 1234567890123456789/s, last);
  const names = ["a.csv", "b.csv", "mixed.txt", "mixed.json"];
  const texts = [];
  for (const name of names) texts.push(String(await saved(name)));
  expect(texts).toEqual(["a,b\r\n1,2\r\n", "c\n3\n", "The total", '{\n  "id": 1234567890123456789\n}']);
  expect(await saved("r.pdf")).toEqual(PDF);
  await colourOf(page, "Page 1 of r.pdf").toEqual([255, 0, 0, 255]);
  await click("Next page");
  await colourOf(page, "Page 2 of r.pdf").toEqual([0, 0, 255, 255]);
  expect(await last.locator(".hljs-keyword").allInnerTexts()).toEqual(["def", "return"]);

  agent.answer = '{"message":{"messageId":"m","role":"ROLE_AGENT","parts":[{"data":12345678901234567891}]}}';
  await say("98765432109876543219");
  await sees(/98765432109876543219.*12345678901234567891/s, last);
  expect(mock.calls.at(-1).text).toMatch(/"data": ?98765432109876543219/);

  await app.choose("Version", "0.3");
  agent.answer =
    '{"kind":"message","messageId":"m","role":"agent","parts":[{"kind":"data","data":{"id":22345678901234567891}}]}';
  await say("88765432109876543219");
  await sees(/88765432109876543219.*22345678901234567891/s, last);
  expect(mock.calls.at(-1).text).toMatch(/"value": ?88765432109876543219/);
  await app.choose("Version", "1.0");

  await click("Send as a data part");
  const literal = "2*3*4, 2**8**2, (a+b)*c*d, __init__, ~5~, \\\\server\\_x, &amp;";
  for (const [part, shown] of [
    [{ text: "2*3*4" }, "2*3*4"],
    [{ text: "    a  b\n---" }, "    a  b\n---"],
    [{ text: `**Sum** ${literal}\n\n[x]: 9000` }, `Sum ${literal}\n\n[x]: 9000`],
    [{ text: "# *a*", mediaType: "text/plain" }, "# *a*"],
    [{ text: "a*b*c", mediaType: "text/markdown" }, "abc"],
  ]) {
    agent.answer = { message: agentMessage("id", { parts: [part] }) };
    await say("Next");
    await expect.poll(() => last.locator(".bubble:not(.mine) .parts").innerText()).toBe(shown);
  }
  await click("Copy the message");
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe("a*b*c");
});

test("a PDF in the agent's store has a preview", LONG, async (context) => {
  const agent = agentOf("Printer", (task) => task.file("r.pdf", PDF, { mediaType: "application/pdf" }).then(() => {}));
  const { app } = await converseBeside(context, [agent]);
  await app.say("Print");
  await app.click("Preview r.pdf");
  await colourOf(app.page, "Page 1 of r.pdf").toEqual([255, 0, 0, 255]);
});
