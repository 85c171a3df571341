import { createAnthropic } from "@ai-sdk/anthropic";
import { tool } from "ai";
import { fromAiSdk } from "errand/ai-sdk";
import { a2aChatTransport } from "errand/ai-sdk/chat";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { connected } from "../client/support/clients.ts";
import { modelServer } from "../support/models.ts";
import { serveForTest } from "../support/server.ts";
import { agentOf } from "../trust/support.ts";
import { about, saved, texts, tools, VERSIONS } from "./chat/support.ts";

const twoApprovals = agentOf(async (task) => {
  const first = await task.approve("small", "Pay 5?");
  const second = await task.approve("large", "Pay 5000?");
  return `${first.approved} ${second.approved} ${second.note}`;
});

const states = (chat) => tools(chat).map(({ toolName, state }) => `${toolName} ${state}`);

/** Responds to the last approval, and waits for the request that this starts to end. */
async function respond(chat, approved, reason = undefined) {
  const statuses = [];
  const stop = chat["~registerStatusCallback"](() => statuses.push(chat.status));
  await chat.addToolApprovalResponse({ id: tools(chat).at(-1).approval.id, approved, reason });
  await expect.poll(() => statuses.at(-1)).toMatch(/ready|error/);
  stop();
}

describe.each(VERSIONS)("ai $version", ({ open, ai }) => {
  test("approvals with no tool call are answered one by one, also after a reload", async () => {
    const { url } = await serveForTest(twoApprovals);
    const chat = open(url);
    await chat.sendMessage({ text: "go" });
    expect(tools(chat)).toMatchObject([{ state: "approval-requested", input: { question: "Pay 5?" } }]);
    await respond(chat, true);
    expect(states(chat)).toEqual(["small output-available", "large approval-requested"]);
    const reloaded = open(url, { messages: saved(chat) });
    await reloaded.resumeStream();
    expect(states(reloaded)).toEqual(states(chat));
    await respond(reloaded, false, "Too much");
    const loaded = { messages: await a2aChatTransport(url).loadMessages("chat-1") };
    await chat.resumeStream();
    for (const one of [reloaded, loaded, chat]) {
      expect(texts(one)).toEqual(["go", "true false Too much"]);
      expect(states(one)).toEqual(["small output-available", "large output-denied"]);
      expect(await ai.validateUIMessages({ messages: saved(one) })).toHaveLength(2);
    }
  });

  test.each(["button", "text"])("a late yes by %s never answers the next question", async (way) => {
    const { url } = await serveForTest(twoApprovals);
    const chat = open(url);
    await chat.sendMessage({ text: "go" });
    const { taskId } = about(chat);
    const other = await connected(url);
    await other.send("no", { taskId });
    await (way === "button" ? respond(chat, true) : chat.sendMessage({ text: "yes" }));
    expect(chat.error.message).toMatch(/no longer open/);
    expect(await other.follow(taskId).result()).toMatchObject({ state: "input-required", status: "Pay 5000?" });
    await chat.resumeStream();
    expect(states(chat)).toEqual(["small output-denied", "large approval-requested"]);
  });

  test("an approval that is put again, after a message that is no decision, can be answered", async () => {
    const chat = open((await serveForTest(twoApprovals)).url);
    await chat.sendMessage({ text: "go" });
    await chat.sendMessage({ text: "Why?" });
    await respond(chat, true);
    expect(states(chat).slice(1)).toEqual(["small output-available", "large approval-requested"]);
  });

  test("text on both sides of a question is shown once, with or without saved messages", async () => {
    const agent = agentOf(async (task) => {
      await task.step("before", ({ write }) => write("answer", "One. "));
      const { text } = await task.ask("depot", "Which depot?");
      await task.step("after", ({ write }) => write("answer", `To ${text}.`));
    });
    const { url } = await serveForTest(agent);
    await open(url).sendMessage({ text: "go" });
    const chat = open(url);
    await chat.resumeStream();
    await chat.sendMessage({ text: "Leeds" });
    const expected = ["One. Which depot?", "Leeds", "To Leeds."];
    expect(texts(chat)).toEqual(expected);
    await chat.resumeStream();
    expect(texts(chat)).toEqual(expected);
    await chat.regenerate();
    expect(texts(chat)).toEqual(expected);
    expect(texts({ messages: await a2aChatTransport(url).loadMessages("chat-1") })).toEqual(["go", ...expected]);
  });

  test("a request for a credential shows its link, and the answer follows once it is given", async () => {
    const agent = agentOf(async (task) => `Got ${(await task.requireAuth("key", "I need a key.")).length}`);
    const { url } = await serveForTest(agent);
    const chat = open(url);
    const sent = chat.sendMessage({ text: "go" });
    await expect.poll(() => about(chat)?.state).toBe("auth-required");
    expect(chat.status).toBe("streaming");
    const [link] = new RegExp(`${url}/[\\w/.~-]+\\w-?`).exec(texts(chat)[1]);
    await fetch(link, { method: "POST", headers: { "content-type": "text/plain" }, body: "abc" });
    await sent;
    expect(texts(chat)[1]).toMatch(/^I need a key\..*Got 3$/s);
    expect(texts(chat)[1]).not.toContain("Waiting");
  });

  test("a model's tools are shown in order, and the page is not asked to run them", async () => {
    const replies = [
      {
        text: ["First. "],
        calls: [
          ["find", { id: 1 }],
          ["broken", {}],
        ],
      },
      { text: ["Second. "], calls: [["pay", { amount: 5 }]] },
      { text: ["Done."] },
    ];
    const { settings } = await modelServer(({ number }) => replies[number - 1]);
    const any = (execute, more = {}) => tool({ inputSchema: z.looseObject({}), execute, ...more });
    const agent = fromAiSdk({
      name: "Desk",
      description: "An agent under test",
      model: createAnthropic(settings)("claude-haiku-4-5"),
      show: { toolResults: true },
      tools: {
        find: any(() => "found"),
        broken: any(() => Promise.reject(new Error("No"))),
        pay: any(() => "paid", { needsApproval: true }),
      },
    });
    const askedOfThePage = [];
    const chat = open((await serveForTest(agent)).url, { onToolCall: (call) => askedOfThePage.push(call) });
    await chat.sendMessage({ text: "go" });
    await respond(chat, true);
    expect(chat.lastMessage.parts.filter(({ type }) => type !== "step-start")).toMatchObject([
      { text: "First. ", state: "done" },
      { toolName: "find", state: "output-available", input: { id: 1 }, output: "found" },
      { toolName: "broken", state: "output-error" },
      { text: "Second. " },
      { toolName: "pay", state: "output-available", input: { amount: 5 }, output: "paid", preliminary: undefined },
      { text: "Done.", state: "done" },
    ]);
    expect(askedOfThePage).toEqual([]);
  });
});
