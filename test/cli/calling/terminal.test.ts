import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Refused } from "errand";
import { expect, test } from "vitest";
import { tempDir } from "../../support/process.ts";
import { gate, serveForTest } from "../../support/server.ts";
import { asker, chunk, mock, served, slow, status, task } from "./agents.ts";
import { onTerminal } from "./command.ts";

const ERASE = "\r\x1b[K";
const CTRL_C = "\x03";
const CTRL_D = "\x04";

/** What is left on the screen once the status line has been erased. */
const visible = (stdout) => stdout.split("\r\n").map((line) => line.split(ERASE).at(-1));

test("progress is live and leaves no trace, and text comes as it is made", async (context) => {
  const [thought, spoke] = [gate(), gate()];
  const { url } = await mock(async ({ emit }) => {
    emit(task("WORKING", {}, "Reading the vane"));
    await thought.opened;
    emit(chunk("a", "North"));
    await spoke.opened;
    return [chunk("a", "wind", { append: true }), status("COMPLETED")];
  });
  const terminal = onTerminal(context, ["send", url, "hi"]);
  await terminal.shows("working: Reading the vane");
  thought.open();
  await terminal.shows("North");
  spoke.open();
  const { code, stdout } = await terminal.exited;
  expect([code, visible(stdout)]).toEqual([0, ["Northwind", ""]]);
});

test("with stdout in a file, progress and trouble show on the terminal, and Ctrl-C stops", async (context) => {
  const { url, close } = await slow();
  const file = join(tempDir(), "out");
  const terminal = onTerminal(context, ["send", url, "hi"], `>'${file}'`);
  await terminal.shows("working: Reading the vane");
  await close();
  await terminal.shows("retrying: Cannot reach");
  terminal.type(CTRL_C);
  const { code, stdout } = await terminal.exited;
  expect([code, readFileSync(file, "utf8")]).toEqual([130, ""]);
  expect(stdout).toContain(`errand task watch ${url} `);
});

test("a wait that the agent asks for is shown", async (context) => {
  const reply = () => Promise.reject(new Refused("RATE_LIMITED", "Busy", { retryAfter: "90s" }));
  const { url } = await serveForTest({ name: "Busy", description: "Has no time", reply });
  const terminal = onTerminal(context, ["send", url, "hi"]);
  await terminal.shows("retrying: the agent asks for a wait of 90 s");
  terminal.type(CTRL_C);
  expect((await terminal.exited).code).toBe(130);
});

test("send with no message does not wait for the keyboard", async (context) => {
  const { url } = await mock(() => undefined);
  const outcome = await onTerminal(context, ["send", url]).exited;
  expect(outcome).toMatchObject({ code: 2, stdout: expect.stringContaining("nothing to send") });
});

/** Sets the title, clears the screen in the 8-bit form, rubs out, and turns the text around. */
const CONTROLS = "\x1b]0;title\x07\x9b2J\b\x7f\u202e";

test.for([
  ["send", "hi"],
  ["send", "hi", "-o", "json"],
  ["send", "hi", "-o", "jsonl", "-v"],
  ["task get", "id"],
  ["task list"],
  ["task cancel", "id"],
])("no control character of the agent's reaches the terminal: %j", async ([name, ...rest], context) => {
  const parts = [{ text: CONTROLS }, { data: CONTROLS }, { raw: "AA==", filename: CONTROLS, mediaType: CONTROLS }];
  const history = [{ messageId: "m", role: "ROLE_USER", parts }];
  const artifacts = [{ artifactId: "a", name: CONTROLS, parts }];
  const paused = task("INPUT_REQUIRED", { id: CONTROLS, contextId: CONTROLS, history, artifacts }, CONTROLS);
  const results = {
    SendStreamingMessage: [task("WORKING", { id: CONTROLS }, CONTROLS), paused],
    GetTask: paused.task,
    ListTasks: { tasks: [paused.task], nextPageToken: CONTROLS, pageSize: 1, totalSize: 2 },
    CancelTask: { error: { code: -32002, message: CONTROLS } },
  };
  const { url } = await mock(({ method }) => results[method]);
  const { stdout } = await onTerminal(context, [...name.split(" "), url, ...rest]).exited;
  expect(stdout).toContain("]0;title");
  for (const raw of ["\x1b]", "\x07", "\x9b", "\b", "\x7f", "\u202e"]) expect(stdout).not.toContain(raw);
});

test("nor through the status line, or the name that chat greets", async (context) => {
  const { url } = await mock(({ emit }) => emit(task("WORKING", {}, `${CONTROLS}\nlast`)), { name: CONTROLS });
  const terminal = onTerminal(context, ["chat", url]);
  await terminal.shows("> ");
  terminal.type("hi\r");
  await terminal.shows(/working: .*title.* last/);
  expect(terminal.output.stdout).not.toContain("\x1b]");
});

test("chat prompts for an answer, and Ctrl-D leaves", async (context) => {
  const terminal = onTerminal(context, ["chat", (await served(asker)).url]);
  await terminal.shows(/Talking to Test.*> /s);
  terminal.type("PKG-1\r");
  await terminal.shows(/Which depot\?.*answer> /s);
  terminal.type("Easton\r");
  await terminal.shows(/Sent to Easton.*> /s);
  terminal.type(CTRL_D);
  expect((await terminal.exited).code).toBe(0);
});

test("in chat, Ctrl-C stops the turn, /cancel then ends its task, and Ctrl-C at the prompt leaves", async (context) => {
  const terminal = onTerminal(context, ["chat", (await slow()).url]);
  await terminal.shows("> ");
  terminal.type("hi\r");
  await terminal.shows("North");
  terminal.type(CTRL_C);
  await terminal.shows(/was not canceled.*> /s);
  terminal.type("/cancel\r");
  await terminal.shows(/Canceled\..*> /s);
  terminal.type(CTRL_C);
  expect((await terminal.exited).code).toBe(0);
});
