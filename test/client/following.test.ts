import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { collect } from "../support/rpc.ts";
import { gate } from "../support/server.ts";
import { connected, Transcript, untilText } from "./support/clients.ts";
import { PEERS } from "./support/script.ts";

const CASES = PEERS.flatMap((peer) => [
  { peer, how: `${peer.name}, streaming`, poll: false },
  { peer, how: `${peer.name}, polling`, poll: true },
]);

describe.each(CASES)("$how", ({ peer, poll }) => {
  test("send resolves to a reply, and to a task however it ends", async () => {
    const { client } = await peer.start();
    const results = await Promise.all(["hello", "echo", "fail", "reject"].map((text) => client.send(text, { poll })));
    expect(results).toMatchObject([
      { state: "replied", text: "Hello to you" },
      { state: "completed", text: "echo", artifacts: { result: { text: "echo" } } },
      { state: "failed", status: "Out of stock" },
      { state: "rejected", status: "Not today" },
    ]);
  });

  test("onTask is waited for, then comes the task, then each chunk once", async () => {
    const requests = [];
    const onWire = ({ kind, url, body }) => kind === "request" && requests.push(`${url} ${body}`);
    const { client, open } = await peer.start({ onWire });
    const order = [];
    const onTask = async (ids) => {
      await nextTurn();
      order.push(ids);
    };
    const following = client.stream("stream", { poll, onTask });
    const transcript = new Transcript();
    for await (const event of following) {
      order.push(event);
      transcript.add(event);
      if (transcript.text === "North") open();
    }
    const [saved, { task }, ...updates] = order;
    expect(saved).toEqual({ id: task.id, contextId: task.contextId });
    expect(updates.filter((event) => !event.statusUpdate && !event.artifactUpdate)).toEqual([]);
    expect(transcript).toEqual({ text: "Northwind", replacements: 0 });
    expect(await following.result()).toMatchObject({ id: task.id, state: "completed", text: "Northwind" });
    expect(requests.some((request) => /SendStreamingMessage|message[:/]stream/.test(request))).toBe(!poll);
  });

  test("a callback answers the question", async () => {
    const { client } = await peer.start();
    const asked = [];
    const onInput = ({ text }) => asked.push(text) && "Leeds";
    expect(await client.send("ask", { poll, onInput })).toMatchObject({ state: "completed", text: "To Leeds" });
    expect(asked).toEqual(["Which depot?"]);
  });

  test("with no callback it ends at the question, which the task's id answers", async () => {
    const { client } = await peer.start();
    const paused = await client.send("ask", { poll });
    expect(paused).toMatchObject({ state: "input-required", status: "Which depot?" });
    const { id, contextId } = paused;
    expect(await client.send("York", { poll, taskId: id })).toMatchObject({ id, contextId, text: "To York" });
  });

  test("untilEnd waits through a question that another client answers", async () => {
    const { client, url } = await peer.start();
    const other = await connected(url, peer.options);
    const following = client.stream("ask", { poll, untilEnd: true });
    for await (const event of following) {
      const state = (event.task ?? event.statusUpdate)?.status.state;
      if (state === "TASK_STATE_INPUT_REQUIRED") await other.send("Hull", { taskId: following.taskId });
    }
    expect(await following.result()).toMatchObject({ state: "completed", text: "To Hull" });
  });

  test("stopping leaves the task running, and another client picks it up by its id", async () => {
    const { client, url, open } = await peer.start();
    const first = client.stream("stream", { poll });
    await untilText(first);
    first.stop();
    expect(await first.result()).toMatchObject({ state: expect.stringMatching(/working|submitted/), text: "North" });
    await client.close();

    const other = await connected(url, peer.options);
    const second = other.follow(first.taskId, { poll });
    const transcript = await untilText(second);
    open();
    for await (const event of second) transcript.add(event);
    expect(transcript).toEqual({ text: "Northwind", replacements: 0 });

    const late = await collect(other.follow(first.taskId, { poll }));
    expect(late).toMatchObject([{ task: { status: { state: "TASK_STATE_COMPLETED" } } }]);
    expect(Transcript.of(late).text).toBe("Northwind");
  });

  test("cancelling ends the task, and following sees it end", async () => {
    const { client } = await peer.start();
    const following = client.stream("stream", { poll });
    await untilText(following);
    expect((await following.cancel("Too slow")).state).toBe("canceled");
    expect((await following.result()).state).toBe("canceled");
  });

  test("cancelling withdraws the question from its callback", async () => {
    const { client } = await peer.start();
    const { open, opened } = gate();
    const following = client.stream("ask", { poll, onInput: ({ signal }) => new Promise(() => open(signal)) });
    const result = following.result();
    const signal = await opened;
    await following.cancel();
    expect([(await result).state, signal.aborted]).toEqual(["canceled", true]);
  });

  if (!peer.official) return;
  test("auth-required ends the wait, unless onAuth waits for a credential", async () => {
    const { client, open } = await peer.start();
    const onInput = () => expect.unreachable("It is no question");
    expect(await client.send("sign in", { poll, onInput })).toMatchObject({ state: "auth-required" });
    const told = [];
    const onAuth = ({ text }) => open(told.push(text));
    expect(await client.send("sign in", { poll, onAuth })).toMatchObject({ state: "completed", text: "Signed in" });
    expect(told).toEqual(["Sign in first"]);
  });
});
