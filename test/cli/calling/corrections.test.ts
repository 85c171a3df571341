import { expect, test } from "vitest";
import { steerable } from "../../client/support/steerable.ts";
import { rpc } from "../../support/rpc.ts";
import { begin, onTerminal, run } from "./command.ts";

const CTRL_C = "\x03";

const latest = async (url) => (await rpc(url).call("ListTasks", {})).tasks[0];
const reaches = (url, state) => expect.poll(async () => (await latest(url)).status.state).toBe(`TASK_STATE_${state}`);

/** A chat whose task is working. */
async function chatting(context, prompt, more = {}) {
  const server = await steerable(more);
  const terminal = onTerminal(context, ["chat", server.url]);
  await terminal.shows("> ");
  terminal.type(`${prompt}\r`);
  await terminal.shows("working: Planning");
  return { ...server, terminal };
}

test("a line typed while the task works is a correction, also after Ctrl-C", async (context) => {
  const { terminal, finish } = await chatting(context, "read");
  terminal.type(`Oslo${CTRL_C}No, Rome\r`);
  await terminal.shows(/correction> .*No, Rome.*Sent as a correction\./s);
  terminal.type(CTRL_C);
  await terminal.shows(/was not canceled.*correction> /s);
  terminal.type("By train\r");
  await terminal.shows(/By train.*Sent as a correction\./s);
  finish();
  await terminal.shows(/Read: No, Rome \+ By train.*> /s);
  expect(terminal.output.stdout).not.toContain("next message");
});

test("a correction that was not read goes as the next message", async (context) => {
  const { terminal, finish } = await chatting(context, "trip");
  terminal.type("Rome\r");
  await terminal.shows("Sent as a correction.");
  finish();
  await terminal.shows(/Did trip.*before the agent had read.*your next message: Rome.*Did Rome.*> /s);
});

test("so does one whose task ended while it was being typed", async (context) => {
  const { terminal, finish, url } = await chatting(context, "trip");
  terminal.type("Ro");
  await terminal.shows(/correction> .*Ro/);
  finish();
  await reaches(url, "COMPLETED");
  terminal.type("me\r");
  await terminal.shows(/Rome.*no longer takes corrections.*your next message: Rome.*Did Rome/s);
});

test("a line that was begun before a question does not answer it, and /cancel starts nothing", async (context) => {
  const { terminal, finish, url } = await chatting(context, "ask");
  terminal.type("ye");
  await terminal.shows(/correction> .*ye/);
  finish();
  await reaches(url, "INPUT_REQUIRED");
  terminal.type("s\r");
  await terminal.shows(/Sent as a correction\..*answer> /s);
  expect(terminal.output.stdout.match(/Pay 5000\?/g)).toHaveLength(1);
  terminal.type("/cancel\r");
  await terminal.shows(/Canceled\..*Not read: yes.*> /s);
  expect((await rpc(url).call("ListTasks", {})).totalSize).toBe(1);
});

test("a task that was picked up can be corrected", async (context) => {
  const { url, finish } = await steerable();
  const { stdout: id } = await run(["send", url, "read", "--async"]);
  const terminal = onTerminal(context, ["chat", url, "--task-id", id.trim()]);
  await terminal.shows("working: Planning");
  terminal.type("Rome\r");
  await terminal.shows("Sent as a correction.");
  finish();
  await terminal.shows("Read: Rome");
});

test("with another agent, a line waits for its turn", async (context) => {
  const { terminal, finish } = await chatting(context, "trip", { steerable: false });
  terminal.type("Rome\r");
  await terminal.shows("Rome");
  finish();
  await terminal.shows(/Did trip.*Did Rome/s);
  expect(terminal.output.stdout).not.toContain("correct");
});

test("piped lines take turns", async () => {
  const { url, finish } = await steerable();
  finish();
  const { stdout } = await run(["chat", url], { input: "ask\nyes\n" });
  expect(stdout).toMatch(/Approved: true\. Read: \n$/);
});

test.for([
  ["trip", "Did trip"],
  ["quiet", ""],
])("send --correct follows %s, and says on stderr that it was not read", async ([prompt, stdout]) => {
  const { url, finish } = await steerable();
  const { stdout: id } = await run(["send", url, prompt, "--async"]);
  const sending = begin(["send", url, "--task-id", id.trim(), "--correct", "Rome"], { input: "" });
  await expect.poll(async () => (await latest(url)).history.at(-1).metadata).toEqual({ correction: true });
  finish();
  const empty = stdout ? "" : `The task ${id.trim()} completed, but the agent gave no text, data or file.\n`;
  const stderr = `${empty}The task ended before the agent had read your last message.\n`;
  expect(await sending.exited).toEqual({ code: 0, stdout, stderr });
});

test("send --correct answers no question, and needs a task and a steerable agent", async () => {
  const { url, finish } = await steerable();
  finish();
  await run(["send", url, "ask"]);
  const corrected = await run(["send", url, "--task-id", (await latest(url)).id, "--correct", "yes"]);
  expect(corrected).toMatchObject({ code: 0, stderr: expect.stringMatching(/Pay 5000\?.*To answer/s) });
  expect(await run(["send", url, "--correct", "yes"])).toMatchObject({ code: 2 });
  const other = await steerable({ steerable: false });
  expect((await run(["send", other.url, "--task-id", "t1", "--correct", "yes"])).stderr).toMatch(/nothing was sent/);
});
