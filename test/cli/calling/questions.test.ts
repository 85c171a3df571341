import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { CLI, tempDir } from "../../support/process.ts";
import { rpc } from "../../support/rpc.ts";
import { serveForTest } from "../../support/server.ts";
import { mock, served, task } from "./agents.ts";
import { begin, onTerminal, run, shell } from "./command.ts";

const agent = (name, run) => ({ name, description: "An agent under test", run });
const asking = (question) => async (task) => `${question} ${(await task.ask("it", question)).text}`;
const wantsKey = async (task) => `The key has ${(await task.requireAuth("key", "I need the key.")).length} letters`;
const commandsIn = (output) => output.match(/(?<=^ {2})errand .*/gm);
const linkIn = (output) => /http:\S+\/credentials\/\S+/.exec(output)[0];

/** A task whose two children have both asked. `askers` has their names, in the order of their questions. */
async function trip(flights = asking("Which seat?")) {
  const { url } = await serveForTest([
    agent("Trip", async (task) => {
      const both = await Promise.all(["hotels", "flights"].map((child) => task.delegate(child, child, "go")));
      return both.map(({ text }) => text).join("\n");
    }),
    agent("Hotels", async (task) => {
      await task.cost({ amount: 0.0000005, currency: "USD", tokens: 3400 });
      return asking("Which night?")(task);
    }),
    agent("Flights", flights),
  ]);
  const { id } = await rpc(url).send("go");
  const questions = async () => (await rpc(url).call("GetTask", { id })).status.message?.metadata?.questions;
  await expect.poll(questions).toHaveLength(2);
  const askers = (await questions()).map(({ question }) => question.from[0]);
  return { url, id, askers };
}

const answersFor = (askers) => askers.map((asker) => (asker === "Hotels" ? "Friday" : "12A"));
const BOOKED = "Which night? Friday\nWhich seat? 12A";
const COST = "0.0000005 USD, 3400 tokens";

test("each of several questions has its own command, and they work in any order", async (context) => {
  const { url, id, askers } = await trip();
  const { stderr } = await run(["task", "watch", url, id]);
  expect(stderr).toMatch(`Cost so far: ${COST}\n1. ${askers[0]} asks:\n`);
  expect(stderr.match(/^To .*/gm)).toEqual([`To answer 1 (${askers[0]}):`, `To answer 2 (${askers[1]}):`]);
  expect(stderr).not.toContain("metadata");

  const answers = answersFor(askers);
  const [first, second] = commandsIn(stderr).map((line, index) => line.replace("your answer", answers[index]));
  const rest = await shell(context, second);
  expect(rest.stderr).toContain(`\n${askers[0]} asks:\n`);
  expect(commandsIn(rest.stderr)).toEqual([commandsIn(stderr)[0]]);
  expect(await shell(context, second)).toMatchObject({ code: 1, stderr: expect.stringContaining("does not name") });
  expect(await shell(context, first)).toEqual({ code: 0, stdout: BOOKED, stderr: `Cost: ${COST}\n` });

  expect((await run(["task", "get", url, id])).stdout).toContain(`\nCost     ${COST}\n`);
  expect((await run(["task", "watch", url, id, "-o", "json"])).stderr).toBe("");
});

test("send leads through both, however many it is shown at a time", async (context) => {
  const answerFirst = ({ stderr }) => {
    const [answer] = answersFor([/(\w+) asks:/.exec(stderr)[1]]);
    return shell(context, commandsIn(stderr)[0].replace("your answer", answer));
  };
  const asked = await run(["send", (await trip()).url, "go"]);
  expect((await answerFirst(await answerFirst(asked))).stdout).toBe(BOOKED);
});

test("in chat, /answer picks a question by its number, and a line answers the first", async () => {
  const { url, id, askers } = await trip();
  const [first, second] = answersFor(askers);
  const input = `/answer 3 x\n/answer 0 x\n/answer ${second}\n/answer 2\n/answer 2 ${second}\n${first}\n/answer 1 x\n/watch\n`;
  const { code, stdout, stderr } = await run(["chat", url, "--task-id", id], { input });
  expect([code, stdout.endsWith(`${BOOKED}\n`)]).toEqual([2, true]);
  expect(stderr).toContain("For another, type /answer <number> <text>.");
  expect(stderr.match(/^error: .*/gm).join()).toMatch(
    /question 3.*question 0.*number and then.*number and then.*question 1.*no open task to watch/,
  );
  expect((await rpc(url).call("ListTasks", {})).totalSize).toBe(1);
});

test("beside a question, a child's link is only to be declined", async () => {
  const { url, id } = await trip(wantsKey);
  const { stderr } = await run(["task", "watch", url, id]);
  expect(stderr).toMatch(/\nTo answer 1 \(Hotels\):\n.* 'your answer'\nTo decline 2 \(Flights\):\n.* no\n$/);
  const chat = await run(["chat", url, "--task-id", id, "-v"], { input: "/answer 2 open-sesame\n" });
  expect(chat.stderr).toContain("That line was not sent.");
  expect(chat.stderr).not.toContain("open-sesame");
});

test("for a link, send tells how to watch and how to decline, and invites no answer", async (context) => {
  const { url } = await served(wantsKey);
  const { code, stderr } = await run(["send", url, "go"]);
  expect([code, stderr]).toEqual([0, expect.not.stringMatching(/answer/i)]);
  const watching = shell(context, commandsIn(stderr)[0]);
  await fetch(linkIn(stderr), { method: "POST", body: "open-sesame" });
  expect(await watching).toMatchObject({ code: 0, stdout: "The key has 11 letters" });

  const [, decline] = commandsIn((await run(["send", url, "go"])).stderr);
  expect(await shell(context, decline)).toMatchObject({ code: 6, stderr: expect.stringMatching(/declined/) });
});

test("for a link, chat sends nothing but a no, and /watch goes on once the credential is there", async () => {
  const chat = begin(["chat", (await served(wantsKey)).url, "-v"]);
  chat.type("go\nopen-sesame\n");
  await chat.shows("That line was not sent.", "stderr");
  await chat.shows("/credentials/");
  await fetch(linkIn(chat.output.stdout), { method: "POST", body: "open-sesame" });
  chat.type("/watch\ngo\nNo\n/quit\n");
  const { stdout, stderr } = await chat.exited;
  expect(stdout).toContain("The key has 11 letters\n");
  expect(stderr).toMatch(/^The task \S+ failed: .*declined/m);
  expect(stderr).not.toContain("open-sesame");
});

test("and its prompt asks for no answer", async (context) => {
  const terminal = onTerminal(context, ["chat", (await served(wantsKey)).url]);
  await terminal.shows("> ");
  terminal.type("go\r");
  await terminal.shows("/watch or no> ");
  expect(terminal.output.stdout).not.toContain("answer>");
});

test.each([
  ["no link", { question: { kind: "auth" } }],
  ["metadata of another shape", { questionId: 7, question: "key", questions: [1, 2] }],
])("an agent with %s may still be answered, and a cost that is none is not shown", async (_, metadata) => {
  const paused = task("AUTH_REQUIRED", { metadata: { "urn:errand:delegation:v1": { cost: { "\x1b": 1 } } } }, "Code?");
  paused.task.status.message.metadata = metadata;
  const { stderr } = await run(["send", (await mock(() => [paused])).url, "go"]);
  expect(stderr).toMatch(/^Code\?\n.*\nTo answer:\n.* --context-id c1 'your answer'\n$/s);
});

test("the hint says which scope an answer needs", async () => {
  const { url } = await serveForTest(agent("Desk", (task) => task.approve("pay", "Pay?", { scope: "managers" })));
  expect((await run(["send", url, "Go"])).stderr).toContain(
    "To answer, with credentials that have the scope managers:",
  );
});

test("the command for a question with a form names its fields, and answers it once they are filled", async (context) => {
  const schema = z.object({ seats: z.number(), names: z.array(z.string()) });
  const { url } = await serveForTest(
    agent("Trip", async (task) => JSON.stringify((await task.ask("seats", "Who?", { schema })).data)),
  );
  const [line] = commandsIn((await run(["send", url, "go"])).stderr);
  expect(line).toContain(`--data '{"seats": <number>, "names": [<string>]}'`);
  const { stdout } = await shell(context, line.replace("<number>", "2").replace("<string>", '"Ann"'));
  expect(stdout).toBe('{"seats":2,"names":["Ann"]}');
});

test("a command that is installed in a project suggests itself by its path", async (context) => {
  const { url } = await serveForTest(agent("Trip", asking("Where?")));
  const program = join(tempDir(), "node_modules/.bin/errand");
  mkdirSync(dirname(program), { recursive: true });
  symlinkSync(CLI, program);
  const { stderr } = await shell(context, `${program} send ${url} go`);
  const line = stderr.split("\n").find((one) => one.startsWith(`  ${program} send `));
  expect(await shell(context, line)).toMatchObject({ code: 0, stdout: "Where? your answer" });
});
