import { defineAgent } from "errand";
import { expect, test } from "vitest";
import { collect } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { connected, failure } from "./support/clients.ts";
import { mockAgent, task } from "./support/mock.ts";

test("a task that is answered after the first page is still listed, once", async () => {
  const run = async (task) => (await task.ask("port", "Which port?")).text;
  const client = await connected((await serveForTest(defineAgent({ name: "Tides", description: "Asks", run }))).url);
  const ids = [];
  for (let count = 0; count < 6; count++) ids.push((await client.send("When?")).id);
  const listed = [];
  for await (const { id } of client.allTasks({ pageSize: 2 })) {
    if (listed.push(id) === 2) await client.send("Dover", { taskId: ids[0] });
  }
  expect(listed.toSorted()).toEqual(ids.toSorted());
});

test.each([true, false])("pages by offset lose and repeat nothing (with timestamps: %s)", async (isStamped) => {
  const order = ["f", "e", "d", "c", "b", "a"];
  const { client } = await mockAgent((call) => {
    if (call.nth === 2) order.unshift(order.pop());
    const at = Number(call.params.pageToken ?? 0);
    const timeOf = (id) => new Date(id === "a" && call.nth > 1 ? 1e9 : id.charCodeAt(0)).toISOString();
    const tasks = order
      .slice(at, at + 2)
      .map((id) => ({ id, status: { state: 2, timestamp: isStamped ? timeOf(id) : undefined } }));
    call.result({ tasks, nextPageToken: at < 4 ? String(at + 2) : "" });
  });
  expect((await collect(client.allTasks())).map(({ id }) => id)).toEqual(["f", "e", "d", "c", "b", "a"]);
});

test("one page takes one request, and pages in a circle are an error", async () => {
  const single = await mockAgent((call) => call.result({ tasks: [task("WORKING")] }));
  expect([(await collect(single.client.allTasks())).length, single.calls.length]).toEqual([1, 1]);
  const { client } = await mockAgent((call) => call.result({ tasks: [task("WORKING")], nextPageToken: "again" }));
  expect((await failure(collect(client.allTasks()))).message).toContain("in a circle");
});
