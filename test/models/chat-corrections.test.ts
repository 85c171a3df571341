import { a2aChatTransport } from "errand/ai-sdk/chat";
import { describe, expect, test } from "vitest";
import { connected } from "../client/support/clients.ts";
import { steerable } from "../client/support/steerable.ts";
import { about, texts, tools, VERSIONS } from "./chat/support.ts";

describe.each(VERSIONS)("ai $version", ({ open }) => {
  test("another client's correction is not shown as the answer to an approval", async () => {
    const { url, finish } = await steerable();
    const client = await connected(url);
    const chat = open(url);
    finish();
    await chat.sendMessage({ text: "ask" });
    const { taskId } = about(chat);
    await client.correct(taskId, "yes");
    const load = async () => ({ messages: await a2aChatTransport(url).loadMessages("chat-1") });
    expect((await load()).messages[1].parts).toMatchObject([{ state: "approval-requested" }]);
    await client.send("no", { taskId });
    expect(tools(await load())).toMatchObject([{ state: "output-denied" }]);
  });

  test("the note about its unread correction is not the assistant's answer", async () => {
    const { url, finish } = await steerable();
    const chat = open(url);
    const sent = chat.sendMessage({ text: "quiet" });
    await expect.poll(() => about(chat)?.progress).toBe("Planning");
    await (await connected(url)).correct(about(chat).taskId, "Rome");
    finish();
    await sent;
    expect([about(chat).state, texts(chat)]).toEqual(["completed", ["quiet", ""]]);
  });

  test("a queued task is waited for, also after a reload", async () => {
    const { url, finish } = await steerable({ overlap: "queue" });
    const chat = open(url);
    void chat.sendMessage({ text: "one" });
    await expect.poll(() => about(chat)?.progress).toBe("Planning");
    await chat.stop();
    const sent = chat.sendMessage({ text: "two" });
    await expect.poll(() => about(chat)?.state).toBe("submitted");
    const reloaded = open(url, { messages: await a2aChatTransport(url).loadMessages("chat-1") });
    const resumed = reloaded.resumeStream();
    finish();
    await Promise.all([sent, resumed]);
    for (const one of [chat, reloaded]) expect(texts(one)).toEqual(["one", "", "two", "Did two"]);
  });
});
