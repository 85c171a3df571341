import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder } from "../folder.ts";
import { chunk, delivering, mock, status, task } from "./agents.ts";
import { begin, run, shell } from "./command.ts";

const APPEND = { append: true };
const LAST = { append: true, lastChunk: true };
const STARTED_OVER = 'warning: The agent started "a" over. What follows replaces its text above.\n';
const streaming = (...events) => mock(() => [task("WORKING"), ...events, status("COMPLETED")]);

test.each([
  [
    "a restart that repeats the text is not doubled",
    [chunk("a", "North"), chunk("a", "No"), chunk("a", "rthwi", APPEND), chunk("a", "nd", LAST)],
    { stdout: "Northwind" },
  ],
  [
    "a restart with other text is announced",
    [chunk("a", "North"), chunk("a", "No"), chunk("a", " wind", LAST)],
    { stdout: "North\nNo wind", stderr: STARTED_OVER },
  ],
  [
    "a restart that ends sooner is announced",
    [chunk("a", "Northwind"), chunk("a", "North")],
    { stdout: "Northwind\nNorth", stderr: STARTED_OVER },
  ],
  [
    "a withdrawal is announced",
    [chunk("a", "North"), status("COMPLETED", undefined, { discardedArtifacts: ["a"] })],
    { stdout: "North", stderr: expect.stringContaining('withdrew "a"') },
  ],
  [
    "two artifacts at once are not shuffled",
    [chunk("a", "North"), chunk("b", "Low"), chunk("b", " tide", LAST), chunk("a", "wind", LAST)],
    { stdout: "Northwind\nLow tide" },
  ],
  [
    "controls, and a character split between chunks, are kept",
    [chunk("a", "\x1b[1m\0\r"), chunk("a", "\n\ud83c", APPEND), chunk("a", "\udf0a\r", APPEND)],
    { stdout: "\x1b[1m\0\r\n🌊\r" },
  ],
])("streaming to a pipe, %s", async (_, events, expected) => {
  const { url } = await streaming(...events);
  expect(await run(["send", url, "hi", "--stream"])).toEqual({ code: 0, stderr: "", ...expected });
});

test("without --stream, a pipe gets only an artifact's last version", async () => {
  const { url } = await streaming(chunk("a", "North"), chunk("a", "South"));
  expect(await run(["send", url, "hi"])).toEqual({ code: 0, stdout: "South", stderr: "" });
});

const LARGE = [{ artifactId: "a", parts: [{ text: "0123456789abcde\n".repeat(2 ** 18) }] }];

test("large output is whole, also when the task fails", async (context) => {
  const { url } = await mock(() => [task("FAILED", { artifacts: LARGE })]);
  const { code, stdout } = await shell(context, `errand send ${url} hi | wc -c`);
  expect([code, Number(stdout)]).toEqual([6, 2 ** 22]);
});

test("a reader that leaves ends the command quietly, while the task still works", async (context) => {
  const { url } = await mock(({ emit }) => emit(task("WORKING", { artifacts: LARGE })));
  const outcome = await shell(context, `errand send ${url} hi --stream | head -n 1`);
  expect(outcome).toEqual({ code: 0, stdout: "0123456789abcde\n", stderr: "" });
});

test("a reader that leaves does not cost the files of --save", async () => {
  const { url } = await streaming(chunk("a", "North"), chunk("a", "wind", LAST));
  const cwd = folder({});
  const sending = begin(["send", url, "hi", "--stream", "--save", "."], { cwd });
  sending.child.stdout.destroy();
  expect(await sending.exited).toMatchObject({ code: 0, stderr: "Saved a.txt\n" });
  expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe("Northwind");
});

test.runIf(existsSync("/dev/full"))("output that cannot be written is an error", async (context) => {
  const { url } = await streaming(chunk("a", "North"));
  const outcome = await shell(context, `errand send ${url} hi >/dev/full`);
  expect(outcome).toMatchObject({ code: 1, stderr: expect.stringMatching(/^error: Cannot write to stdout: ENOSPC/) });
});

test("--save gives each kind of part its file, and lists a URL without fetching it", async () => {
  const elsewhere = await mock(() => undefined);
  const parts = [
    { text: "North", mediaType: "text/markdown" },
    { data: { knots: 12 } },
    { text: "wind" },
    { raw: "AP8B", mediaType: "image/png" },
    { url: `${elsewhere.url}/chart`, filename: "chart.json" },
  ];
  const { url } = await delivering([{ artifactId: "a", name: "report", parts }]);
  const cwd = folder({});
  const { code, stderr } = await run(["send", url, "hi", "--save", "new/out"], { cwd });
  const saved = (name) => readFileSync(join(cwd, "new/out", name), "latin1");
  expect(code).toBe(0);
  expect(readdirSync(join(cwd, "new/out")).map((name) => [name, saved(name)])).toEqual([
    ["report.json", '{\n  "knots": 12\n}\n'],
    ["report.md", "Northwind"],
    ["report.png", "\x00\xff\x01"],
  ]);
  expect(stderr).toContain(`Link "chart.json": ${elsewhere.url}/chart\n`);
  expect(elsewhere.fetched).toEqual([]);

  const unsaved = await run(["send", url, "hi"]);
  expect(unsaved.stderr).toMatch(/^File "report": image\/png, 3 bytes\n.*errand task get \S+ --save \. t1\n$/s);
});

test("--save keeps to its folder, with harmless names, and overwrites nothing", async () => {
  const cwd = folder({ "out/taken.txt": "mine" });
  symlinkSync("../target.txt", join(cwd, "out/link.txt"));
  const names = {
    "../up.txt": "up.txt",
    [join(cwd, "absolute.txt")]: "absolute.txt",
    "C:\\dir\\win.txt": "win.txt",
    "..": "artifact.txt",
    ".npmrc": "artifact.npmrc",
    ".hidden.txt": "hidden.txt",
    "\u200b.unseen.txt": "_.unseen.txt",
    "--force": "force.txt",
    "NUL.tar.gz": "NUL_.tar.gz",
    "a\0b\x1b\u202e:c.txt": "a_b___c.txt",
    [`${"潮".repeat(300)}.md`]: `${"潮".repeat(72)}.md`,
    [`x.${"y".repeat(300)}`]: `x.${"y".repeat(70)}.txt`,
    "taken.txt": "taken-2.txt",
    taken: "taken-3.txt",
    "link.txt": "link-2.txt",
  };
  const artifacts = Object.keys(names).map((name, at) => ({ artifactId: `${at}`, name, parts: [{ text: `${at}` }] }));
  const { code, stderr } = await run(["send", (await delivering(artifacts)).url, "hi", "--save", "out"], { cwd });
  const read = (name) => readFileSync(join(cwd, "out", name), "utf8");
  expect(code).toBe(0);
  expect(stderr.trimEnd().split("\n")).toEqual(Object.values(names).map((name) => `Saved ${join("out", name)}`));
  expect(Object.values(names).map(read)).toEqual(artifacts.map(({ artifactId }) => artifactId));
  expect([readdirSync(cwd), read("taken.txt")]).toEqual([["out"], "mine"]);
});
