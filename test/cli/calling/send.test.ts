import { Failed, Rejected } from "errand";
import { expect, test } from "vitest";
import { rpc } from "../../support/rpc.ts";
import { asker, mock, served, slow, status, task } from "./agents.ts";
import { begin, run, shell, suggestion } from "./command.ts";

test.each([["--transport=rest"], ["--transport=grpc"], ["--a2a-version=0.3"], ["--poll"]])(
  "with %s, stdout is the result and nothing else",
  async (flag) => {
    const { url } = await served(async (task) => {
      await task.progress("Thinking");
      await task.artifact("words", () => ["North", "wind"]);
      return { data: { knots: 12 } };
    });
    const stdout = 'Northwind\n{\n  "knots": 12\n}\n';
    expect(await run(["send", url, "hi", flag])).toEqual({ code: 0, stdout, stderr: "" });
  },
);

test("-o json is the protocol's response, and -o jsonl its events", async () => {
  const { url } = await served(() => "Done");
  const response = JSON.parse((await run(["send", url, "hi", "-o", "json"])).stdout);
  expect(response).toEqual({ task: await rpc(url).get(response.task.id) });

  const events = [task("WORKING"), status("WORKING", "Half"), status("COMPLETED", "Done")];
  const { stdout } = await run(["send", (await mock(() => events)).url, "hi", "-o", "jsonl"]);
  expect(stdout.trimEnd().split("\n").map(JSON.parse)).toEqual(events);
});

test("a direct reply is printed, also with --async", async () => {
  const { url } = await served({ reply: () => ["One", "Two"] });
  expect(await run(["send", url, "hi"])).toEqual({ code: 0, stdout: "One\nTwo", stderr: "" });
  expect(await run(["send", url, "hi", "--async"])).toEqual({
    code: 0,
    stdout: "One\nTwo",
    stderr: expect.stringContaining("made no task"),
  });
});

test("the last words of a task with no artifact are its result", async () => {
  const { url } = await mock(() => [task("WORKING"), status("COMPLETED", "All done")]);
  expect(await run(["send", url, "hi"])).toEqual({ code: 0, stdout: "All done", stderr: "" });
});

test.each([
  [new Failed("No van"), 6, /failed: No van\n$/],
  [new Rejected("Not my job"), 7, /was rejected: Not my job\n$/],
])("%s has its exit code, and its reason on stderr", async (error, code, reason) => {
  const { url } = await served(() => Promise.reject(error));
  expect(await run(["send", url, "hi"])).toEqual({ code, stdout: "", stderr: expect.stringMatching(reason) });
});

test("a pause exits 0 with a command that answers it, and that holds no secret", async (context) => {
  const token = "secret".padEnd(32, "x");
  const { url } = await served(asker, { tokens: { ann: token } });
  expect(await run(["send", url, "hi"])).toMatchObject({ code: 1, stderr: expect.stringContaining("ERRAND_AUTH") });

  const flags = ["--auth", `Bearer ${token}`, "-H", "X-Key: secret-too", "--transport", "rest", "-v"];
  const { code, stdout, stderr } = await run(["send", url, "PKG-1", ...flags]);
  expect([code, stdout]).toEqual([0, "Plan for PKG-1\n"]);
  expect(stderr).toMatch(/^Which depot\?\n\nTo answer:\n.*\nAdd the same --auth and --header;/m);
  expect(stderr).not.toContain("secret-too");
  expect(stderr).not.toContain(token);

  const line = suggestion(stderr);
  expect(line).toMatch(/--transport rest --task-id \S+ --context-id \S+ --question-id \S+ 'your answer'$/);
  const env = { ERRAND_AUTH: `Bearer ${token}` };
  const stale = await shell(context, line.replace("--question-id ", "--question-id old"), { env });
  expect(stale).toMatchObject({ code: 1, stderr: expect.stringContaining("does not name the open question") });
  expect(await shell(context, line, { env })).toEqual({
    code: 0,
    stdout: "Plan for PKG-1\nSent to your answer",
    stderr: "",
  });
});

test.for(["-it's $(echo no) `here`", "two\nlines\x1b[2J é"])(
  "the id %j comes back through a shell as it was",
  async (id, context) => {
    const { task: paused } = task("AUTH_REQUIRED", { id });
    const { url, requests } = await mock(({ method }) =>
      method === "SendStreamingMessage" ? [{ task: paused }] : [task("COMPLETED", { id })],
    );
    const { stderr } = await run(["send", `${url}/?token=secret-value`, "hi"]);
    expect(stderr).toContain("waits for a credential");
    expect(stderr).not.toContain("secret-value");
    expect(stderr).not.toContain("\x1b");
    await shell(context, suggestion(stderr));
    expect(requests.filter(({ method }) => method !== "GetTask")[1]).toEqual({ method: "SubscribeToTask", id });
  },
);

test("--async prints the id alone while the task works, and --message-id repeats the send", async () => {
  const { url } = await slow();
  const send = () => run(["send", url, "hi", "--async", "--message-id", "m1"]);
  const first = await send();
  expect(first).toEqual({ code: 0, stdout: expect.stringMatching(/^[\w-]+\n$/), stderr: "" });
  expect(await rpc(url).state(first.stdout.trim())).toBe("TASK_STATE_WORKING");
  expect(await send()).toEqual(first);
});

test.for([
  ["SIGINT", 130],
  ["SIGTERM", 143],
])("%s cancels nothing, and tells how to pick the task up", async ([signal, code], context) => {
  const { url, finish } = await slow();
  const sending = begin(["send", url, "hi", "--stream"]);
  await sending.shows("North");
  sending.child.kill(signal);
  const stopped = await sending.exited;
  expect(stopped).toEqual({
    code,
    stdout: "North",
    stderr: expect.stringMatching(/^working: Reading the vane\nStopped\.\nThe task \S+ was not canceled/),
  });
  finish();
  expect(await shell(context, suggestion(stopped.stderr))).toEqual({ code: 0, stdout: "Northwind", stderr: "" });
});

test("Ctrl-C before the agent has answered says that the message may have arrived", async () => {
  const { url } = await served({
    reply() {
      sending.child.kill("SIGINT");
      return sending.exited.then(() => "Late");
    },
  });
  const sending = begin(["send", url, "hi", "--message-id", "m1"]);
  expect(await sending.exited).toMatchObject({ code: 130, stderr: expect.stringMatching(/add --message-id m1\n$/) });
});

test("a task that is canceled under the command exits 8", async () => {
  const { url } = await slow();
  const sending = begin(["send", url, "hi", "-o", "jsonl"]);
  await sending.shows("North");
  await rpc(url).call("CancelTask", { id: JSON.parse(sending.output.stdout.split("\n")[0]).task.id });
  expect(await sending.exited).toMatchObject({ code: 8, stderr: expect.stringContaining("was canceled") });
});
