import { createPushReceiver } from "errand";
import { expect, test, vi } from "vitest";
import { collect } from "../support/rpc.ts";
import { connected, failure } from "./support/clients.ts";
import { listen } from "./support/sockets.ts";
import { steerable } from "./support/steerable.ts";

/** Starts a task, and resolves when it is in its step. */
async function working(client, text, options = {}) {
  const following = client.stream(text, options);
  const events = collect(following);
  await expect.poll(() => following.task?.status.message?.parts[0].text).toBe("Planning");
  return { following, events, id: following.taskId };
}

test.for([{ transport: "jsonrpc" }, { transport: "rest" }, { a2aVersion: "0.3" }])(
  "a correction returns once it is stored, and the task reads it: %j",
  async (options) => {
    const { url, finish } = await steerable();
    const client = await connected(url, options);
    const following = client.stream("read");
    expect(await failure(following.correct("Too early"))).toMatchObject({ code: "INVALID_OPTIONS" });
    const result = following.result();
    await following.correct("No, Rome");
    const sent = await client.correct(following.taskId, "By train", { metadata: { source: "phone" } });
    expect(sent.metadata).toEqual({ source: "phone", correction: true });
    finish();
    expect((await result).text).toBe("Read: No, Rome + By train");
    expect(await result).not.toHaveProperty("unreadMessageIds");
    expect(await failure(following.correct("Late"))).toMatchObject({ code: "UNSUPPORTED_OPERATION" });
  },
);

test("a correction whose response is lost is sent again, and read once", async () => {
  const { url, finish } = await steerable();
  let lost = 0;
  const lossy = async (address, init) => {
    const response = await fetch(address, init);
    return String(init.body).includes("Rome") && lost++ === 0 ? new Response("", { status: 504 }) : response;
  };
  const { following } = await working(await connected(url, { fetch: lossy }), "read");
  await following.correct("Rome");
  finish();
  expect([lost, (await following.result()).text]).toEqual([2, "Read: Rome"]);
});

test("nothing is sent to an agent whose card does not announce corrections", async () => {
  const onWire = vi.fn();
  const client = await connected((await steerable({ steerable: false })).url, { onWire });
  onWire.mockClear();
  expect((await failure(client.correct("t1", "Rome"))).message).toMatch(/does not say that it takes corrections/);
  expect(onWire).not.toHaveBeenCalled();
});

test.for([
  ["trip", "Did trip"],
  ["quiet", ""],
])("the result of %s names the unread corrections, and its text is only the answer", async ([prompt, text]) => {
  const { url, finish } = await steerable();
  const { following } = await working(await connected(url), prompt);
  const { messageId } = await following.correct("Rome");
  finish();
  expect(await following.result()).toMatchObject({
    text,
    unreadMessageIds: [messageId],
    status: expect.stringContaining("before the agent had read"),
  });
});

test.for(["stream", "poll", "push"])("a follower by %s sees progress and a question once", async (way) => {
  const { url, finish } = await steerable({}, { allowOutbound: ["127.0.0.1"] });
  const client = await connected(url);
  const hook = await listen((request, response) => receiver.handler(request, response));
  const receiver = createPushReceiver({ url: hook.url, agent: client });
  const onInput = vi.fn();
  const options = { onInput, untilEnd: true, poll: way === "poll", push: way === "push" ? receiver : undefined };
  const { following, events, id } = await working(client, "ask", options);
  await following.correct("Rome");
  finish();
  await expect.poll(() => onInput).toHaveBeenCalled();
  await following.correct("yes");
  await following.correct("yes!");
  await client.send("no", { taskId: id });

  const statuses = (await events).map(({ task, statusUpdate }) => (task ?? statusUpdate)?.status);
  expect(statuses.flatMap((status) => status?.message?.parts[0].text ?? [])).toEqual(["Planning", "Pay 5000?"]);
  expect(onInput).toHaveBeenCalledOnce();
  expect((await following.result()).text).toBe("Approved: false. Read: Rome + yes + yes!");
});

test("a send to a working task does not answer a question that comes first", async () => {
  const { url, finish } = await steerable();
  const { following, id } = await working(await connected(url), "ask");
  const slow = async (address, init) => {
    if (String(init.body).includes('"yes"')) {
      finish();
      await expect.poll(() => following.task.status.state).toBe("TASK_STATE_INPUT_REQUIRED");
    }
    return fetch(address, init);
  };
  const client = await connected(url, { fetch: slow });
  expect((await client.send("yes", { taskId: id })).state).toBe("input-required");
});
