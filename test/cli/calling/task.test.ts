import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../../support/process.ts";
import { rpc } from "../../support/rpc.ts";
import { asker, mock, served, task } from "./agents.ts";
import { begin, run } from "./command.ts";

async function paused() {
  const { url } = await served(asker);
  return { url, ...(await rpc(url).send("PKG-1")) };
}

test("get shows a task and how to answer it, or its JSON, and saves its artifacts", async () => {
  const { url, id, contextId, status } = await paused();
  expect(await run(["task", "get", url, id])).toEqual({
    code: 0,
    stdout: `Task     ${id}
Context  ${contextId}
State    input-required
Updated  ${status.timestamp}
Status   Which depot?

User     PKG-1
Agent    Which depot?

Artifact plan
Plan for PKG-1
`,
    stderr: expect.stringContaining(`errand send ${url} --task-id ${id}`),
  });
  const dir = tempDir();
  const { stdout } = await run(["task", "get", url, id, "-o", "json", "--history-length", "1", "--save", dir]);
  expect(JSON.parse(stdout)).toEqual(await rpc(url).call("GetTask", { id, historyLength: 1 }));
  expect(readFileSync(join(dir, "plan.txt"), "utf8")).toBe("Plan for PKG-1\n");
});

test("watch stops at a question, and with --until-end waits for someone to answer it", async () => {
  const { url, id } = await paused();
  const atPause = await run(["task", "watch", url, id, "-o", "json"]);
  expect([atPause.code, JSON.parse(atPause.stdout)]).toEqual([0, await rpc(url).get(id)]);

  const watching = begin(["task", "watch", url, id, "--until-end"]);
  await watching.shows("input-required: Which depot?", "stderr");
  await rpc(url).send("Easton", { taskId: id });
  expect(await watching.exited).toMatchObject({ code: 0, stdout: "Plan for PKG-1\nSent to Easton" });
});

test("cancel exits 0 with its reason delivered; then get exits 8, and another cancel 1", async () => {
  const { url, id } = await paused();
  const cancel = () => run(["task", "cancel", url, id, "--reason", "Ordered twice"]);
  expect(await cancel()).toEqual({ code: 0, stdout: `${id} canceled\n`, stderr: "" });
  expect((await rpc(url).get(id)).status.message.metadata.reason).toBe("Ordered twice");
  expect((await run(["task", "get", url, id])).code).toBe(8);
  expect(await cancel()).toMatchObject({ code: 1, stdout: "" });
});

test("a cancel that changes nothing is no success", async () => {
  const { url } = await mock(() => task("WORKING").task);
  const outcome = await run(["task", "cancel", url, "t1"]);
  expect(outcome).toMatchObject({ code: 1, stderr: expect.stringContaining("the task is working") });
});

test("an unknown task is an error with no advice to pick it up", async () => {
  const { url } = await served(asker);
  const stderr = 'error: The task "nope" was not found.\n';
  expect(await run(["task", "watch", url, "nope"])).toEqual({ code: 1, stdout: "", stderr });
});

test("list pages and filters", async () => {
  const { url, id, contextId } = await paused();
  const others = [await rpc(url).send("PKG-2"), await rpc(url).send("PKG-3")];
  await rpc(url).send("Easton", { taskId: others[0].id });
  const list = (...flags) => run(["task", "list", url, ...flags]);
  const { tasks } = await rpc(url).call("ListTasks", {});

  const first = await list("--page-size", "2");
  expect(first.stdout).toMatch(/^ID +STATE +UPDATED +STATUS\n.*\n.*\n$/);
  const [, token] = /--page-token (\S+)/.exec(first.stderr);
  expect(JSON.parse((await list("--page-token", token, "-o", "jsonl")).stdout)).toEqual(tasks[2]);

  const all = JSON.parse((await list("--page-size", "1", "--all", "-o", "json")).stdout);
  expect(all).toEqual({ tasks, nextPageToken: "", pageSize: 3, totalSize: 3 });
  const filtered = await list("--status", "Input-Required", "--context-id", contextId, "--since", "1h");
  expect(filtered.stdout).toMatch(new RegExp(`^ID.*\n${id}  input-required  \\S+Z  Which depot\\?\n$`));
  expect(await list("--since", "2999-01-01T00:00:00+02:00")).toEqual({ code: 0, stdout: "", stderr: "No tasks.\n" });
});

test("--all stops at pages that go round", async () => {
  const { url } = await mock(() => ({ tasks: [], nextPageToken: "again", pageSize: 1, totalSize: 1 }));
  const outcome = await run(["task", "list", url, "--all"]);
  expect(outcome).toMatchObject({ code: 1, stderr: expect.stringContaining("in a circle") });
});

test.each([
  ["get card.json", /missing required argument 'task-id'/],
  ["list card.json --status done", /Allowed choices are submitted/],
  ["list card.json --since 01/02/2030", /a time with its zone/],
  ["list card.json --page-size 0", /whole number from 1/],
])("errand task %s is a usage error", async (line, cause) => {
  expect(await run(["task", ...line.split(" ")])).toEqual({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(cause),
  });
});
