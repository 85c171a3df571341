import { expect, test } from "vitest";
import { rpc } from "../../support/rpc.ts";
import { asker, mock, served, slow, task } from "./agents.ts";
import { begin, run } from "./command.ts";

test("it carries the context always, and the task and the question only while they wait", async () => {
  const paused = task("INPUT_REQUIRED", {}, "Which depot?");
  paused.task.status.message.metadata = { questionId: "q1" };
  const { url, requests } = await mock(({ method, params }) => {
    if (method === "GetTask") return paused.task;
    const [{ text }] = params.message.parts;
    return [text === "ask" ? paused : task("COMPLETED", {}, `Got ${text}`)];
  });
  const outcome = await run(["chat", url], { input: "ask\r\n\nEaston\n//quit\n/new\n/etc/hosts\n/quit\nunsent\n" });
  expect(outcome).toMatchObject({ code: 0, stdout: "Which depot?\nGot Easton\nGot /quit\nGot /etc/hosts\n" });
  const sent = requests.flatMap(({ message }) => message ?? []);
  expect(sent.map(({ contextId, taskId, metadata }) => ({ contextId, taskId, metadata }))).toEqual([
    {},
    { contextId: "c1", taskId: "t1", metadata: { questionId: "q1" } },
    { contextId: "c1" },
    {},
  ]);
});

test("an answer does not print the task's artifacts again, and an open question is handed over", async () => {
  const { url } = await served(asker);
  const { code, stdout, stderr } = await run(["chat", url], { input: "A\nEaston\nB\n/cancel\nC" });
  const asked = (name) => `Plan for ${name}\nWhich depot?\n`;
  expect([code, stdout]).toEqual([0, `${asked("A")}Sent to Easton\n${asked("B")}${asked("C")}`]);
  expect(stderr).toMatch(/^Canceled\.\nThe task still waits\.\nTo answer:\n {2}errand send /);

  const [, id] = /--task-id (\S+)/.exec(stderr);
  const resumed = await run(["chat", url, "--task-id", id], { input: "Midvale\n" });
  expect(resumed).toEqual({ code: 0, stdout: `${asked("C")}Sent to Midvale\n`, stderr: "" });
});

test("errors do not end the session, and the last one is a script's exit code", async () => {
  const { url } = await mock(({ params }) => {
    const [{ text }] = params.message.parts;
    if (text === "refuse") return { error: { code: -32602, message: "Not like that" } };
    return [text === "fail" ? task("FAILED", {}, "No van") : task("COMPLETED", {}, "Fine")];
  });
  expect(await run(["chat", url], { input: "refuse\n/cancel\n/nwe\nfail\nhi\n" })).toEqual({
    code: 6,
    stdout: "Fine\n",
    stderr: expect.stringMatching(/Not like that.*no open task.*no command \/nwe.*failed: No van/s),
  });
});

test("a question that was closed elsewhere costs one line, and not the rest", async () => {
  const { url } = await served(asker);
  const chat = begin(["chat", url]);
  chat.type("A\n");
  await chat.shows("Which depot?");
  const { tasks } = await rpc(url).call("ListTasks", {});
  await rpc(url).call("CancelTask", { id: tasks[0].id });
  chat.type("Easton\nB\nMidvale\n/quit\n");
  const { stdout, stderr } = await chat.exited;
  expect(stderr).toMatch(/canceled/);
  expect(stdout).toMatch(/Plan for B\nWhich depot\?\nSent to Midvale\n$/);
});

test("a task that the agent has forgotten is let go", async () => {
  const { url, requests } = await mock(({ method }) =>
    method === "GetTask" ? { error: { code: -32001, message: "No such task" } } : [task("INPUT_REQUIRED")],
  );
  await run(["chat", url], { input: "A\nEaston\nB\n" });
  const { message } = requests.findLast(({ method }) => method !== "GetTask");
  expect(message).toMatchObject({ contextId: "c1", parts: [{ text: "B" }] });
  expect(message.taskId).toBeUndefined();
});

test("a signal ends a piped chat, and the later lines are not sent", async () => {
  const { url } = await slow();
  const chat = begin(["chat", url, "-o", "jsonl"], { input: "one\ntwo\n" });
  await chat.shows("North");
  chat.child.kill("SIGINT");
  expect((await chat.exited).code).toBe(130);
  expect((await rpc(url).call("ListTasks", {})).totalSize).toBe(1);
});
