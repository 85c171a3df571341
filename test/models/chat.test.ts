import { a2aChatTransport } from "errand/ai-sdk/chat";
import { describe, expect, test } from "vitest";
import { agentMessage, cardAt, chunk, mockServer, status, task } from "../client/support/mock.ts";
import { serveOfficial, serveOfficial03 } from "../client/support/official.ts";
import { clerk, newScript } from "../client/support/script.ts";
import { serveForTest } from "../support/server.ts";
import { about, saved, texts, VERSIONS } from "./chat/support.ts";

const SERVERS = [
  { name: "Errand", lists: true, serve: (script) => serveForTest(clerk(script)) },
  { name: "Errand with no streams", lists: true, serve: (script) => serveForTest(clerk(script, { streaming: false })) },
  { name: "the SDK 1.3", lists: true, serve: serveOfficial },
  { name: "the SDK 0.3", lists: false, serve: serveOfficial03 },
];

async function mock(handle) {
  const { url, calls } = await mockServer(handle);
  return { card: cardAt(url, { capabilities: { streaming: true } }), calls };
}

describe.each(VERSIONS)("ai $version", ({ open, ai }) => {
  test.each(SERVERS)("a conversation with $name", async ({ serve, lists }) => {
    const script = newScript();
    const { url } = await serve(script);
    const chat = open(url);
    for (const text of ["hello", "ask", "Leeds"]) await chat.sendMessage({ text });
    const streamed = chat.sendMessage({ text: "stream" });
    await expect.poll(() => texts(chat).at(-1)).toBe("North");
    script.open();
    await streamed;
    const expected = ["hello", "Hello to you", "ask", "Which depot?", "Leeds", "To Leeds", "stream", "Northwind"];
    expect(texts(chat)).toEqual(expected);
    expect([chat.status, about(chat).state]).toEqual(["ready", "completed"]);

    const reloaded = open(url, { messages: saved(chat) });
    await reloaded.resumeStream();
    expect([reloaded.status, texts(reloaded)]).toEqual(["ready", expected]);
    const loading = a2aChatTransport(url).loadMessages("chat-1");
    if (lists) expect(texts({ messages: await loading })).toEqual(expected.slice(2));
    else await expect(loading).rejects.toMatchObject({ code: "UNSUPPORTED_OPERATION" });

    for (const [text, error] of [
      ["fail", "The task failed. Out of stock"],
      ["reject", "The task was rejected. Not today"],
    ]) {
      await chat.sendMessage({ text });
      expect([chat.status, chat.error.message, texts(chat).at(-1)]).toEqual(["error", error, error]);
    }
  });

  test("text, files and data go both ways", async () => {
    const chat = open((await serveForTest(clerk())).url);
    const parts = [
      { type: "text", text: "Look" },
      { type: "file", mediaType: "image/png", filename: "a.png", url: "data:image/png;base64,iVBORw0KGgo=" },
      { type: "file", mediaType: "text/csv", url: "https://files.example/a.csv" },
      { type: "data-json", data: { parcel: 7 } },
    ];
    await chat.sendMessage({ parts: [...parts, { type: "file", mediaType: "text/plain", url: "data:,é%20!" }] });
    const encoded = `data:text/plain;base64,${Buffer.from("é !").toString("base64")}`;
    expect(chat.lastMessage.parts).toMatchObject([...parts, { url: encoded }]);
    expect(await ai.validateUIMessages({ messages: saved(chat) })).toHaveLength(2);
    await chat.sendMessage({ files: [{ type: "file", mediaType: "image/png", url: "blob:local" }] });
    expect(chat.error.code).toBe("INVALID_CONTENT");
  });

  test("stop leaves the task running, regenerate picks it up, and only then starts another", async () => {
    const script = newScript();
    const { url } = await serveForTest(clerk(script));
    const chat = open(url);
    void chat.sendMessage({ text: "stream" });
    await expect.poll(() => texts(chat)).toEqual(["stream", "North"]);
    const { taskId } = about(chat);
    await chat.stop();
    script.open();
    await chat.regenerate();
    expect([texts(chat), about(chat).taskId]).toEqual([["stream", "Northwind"], taskId]);
    await chat.regenerate();
    expect(texts(chat)).toEqual(["stream", "Northwind"]);
    expect(about(chat).taskId).not.toBe(taskId);
    expect(await a2aChatTransport(url).loadMessages("chat-1")).toMatchObject(chat.messages.map(({ id }) => ({ id })));
  });

  test("cancel ends the task, and takes back text that the agent discards", async () => {
    const { url } = await serveForTest(clerk(newScript(), { partialArtifacts: "discard" }));
    const chat = open(url);
    const sent = chat.sendMessage({ text: "stream" });
    await expect.poll(() => texts(chat).at(-1)).toBe("North");
    await a2aChatTransport(url).cancel("chat-1");
    await sent;
    expect([chat.status, about(chat).state]).toEqual(["error", "canceled"]);
    expect(texts(chat).at(-1)).toMatch(/^The task was canceled\./);
  });

  test("a retry after a lost response does not start a second task", async () => {
    const { url } = await serveForTest(clerk());
    const sends = [];
    const lossy = async (address, init) => {
      const response = await fetch(address, init);
      if (!String(init.body).includes("SendStreamingMessage")) return response;
      sends.push(await response.text());
      throw new TypeError("Failed to fetch");
    };
    const chat = open(url, { options: { fetch: lossy, retry: { retries: 0, patience: 1 } } });
    await chat.sendMessage({ text: "Pay" });
    expect(chat.error.code).toBe("UNREACHABLE");
    const attempts = sends.length;
    await chat.regenerate();
    expect([chat.status, texts(chat), sends.length]).toEqual(["ready", ["Pay", "Pay"], attempts]);
  });

  const replacing = (call) =>
    call.method === "SendStreamingMessage"
      ? call.events(
          { task: task("WORKING") },
          chunk("Old "),
          chunk("text"),
          chunk("New", false),
          chunk("!"),
          status("COMPLETED"),
        )
      : call.events({ task: task("COMPLETED", "New!") });

  test("replaced text is never shown beside the text that replaces it", async () => {
    const chat = open((await mock(replacing)).card);
    const seen = new Set();
    chat["~registerMessagesCallback"](() => seen.add(texts(chat)[1] ?? ""));
    await chat.sendMessage({ text: "go" });
    expect([...seen]).toEqual(["", "Old ", "Old text", "New", "New!"]);
  });

  test("where the chunks are copied, a replacement is an error, and a resume shows the new text", async () => {
    const inner = a2aChatTransport((await mock(replacing)).card);
    const copies = () => new TransformStream({ transform: (one, out) => out.enqueue(structuredClone(one)) });
    const sendMessages = async (request) => (await inner.sendMessages(request)).pipeThrough(copies());
    const chat = open(undefined, { transport: { ...inner, sendMessages } });
    await chat.sendMessage({ text: "go" });
    expect([texts(chat), chat.error.message]).toEqual([["go", "Old text"], expect.stringContaining("resumeStream")]);
    await chat.resumeStream();
    expect(texts(chat)).toEqual(["go", "New!"]);
  });

  test("an agent's thoughts are reasoning, and not its answer", async () => {
    const thought = (text) => ({ text, metadata: { adk_thought: true } });
    const parts = [thought("Let me "), thought("think."), { text: "At noon" }];
    const ended = (artifactParts, message = undefined) => ({
      task: {
        ...task("COMPLETED", undefined, { artifacts: [{ artifactId: "a", parts: artifactParts }] }),
        status: { state: "TASK_STATE_COMPLETED", message },
      },
    });
    for (const event of [
      ended(parts),
      ended(parts.slice(0, 2), agentMessage("At noon")),
      { message: agentMessage("m", { parts: [thought("Let me think."), parts[2]] }) },
    ]) {
      const chat = open((await mock((call) => call.events(event).end())).card);
      await chat.sendMessage({ text: "When?" });
      expect(chat.messages[1].parts.map(({ type, text }) => [type, text])).toEqual([
        ["reasoning", "Let me think."],
        ["text", "At noon"],
      ]);
    }
  });

  test("progress is in the metadata, and a held task is an error", async () => {
    const working = (message) => ({
      statusUpdate: { ...status("WORKING").statusUpdate, status: { state: "TASK_STATE_WORKING", message } },
    });
    const { card, calls } = await mock((call) =>
      call.events({ task: task("WORKING") }, working(agentMessage("Looking"))),
    );
    const chat = open(card);
    const sent = chat.sendMessage({ text: "go" });
    await expect.poll(() => about(chat)?.progress).toBe("Looking");
    calls[0].events(working(agentMessage("It is held.", { metadata: { held: true } })));
    await sent;
    expect([chat.error.message, about(chat).state, texts(chat)[1]]).toEqual(["It is held.", "held", "It is held."]);
  });

  test("credentials and metadata reach the agent, and a context of its own is kept", async () => {
    const reply = agentMessage("Hi", { contextId: "its-own" });
    const { card, calls } = await mock((call) => call.events({ message: reply }).end());
    const chat = open(card, { options: { auth: "Bearer one", headers: { "X-Team": "a" }, skill: "greet" } });
    await chat.sendMessage({ text: "1" });
    await chat.sendMessage({ text: "2" }, { headers: { Authorization: "Bearer two" }, body: { locale: "fr" } });
    expect(texts(chat)).toEqual(["1", "Hi", "2", "Hi"]);
    expect(calls.map(({ headers, params }) => ({ ...headers, ...params.message }))).toMatchObject([
      { authorization: "Bearer one", "x-team": "a", contextId: "chat-1", metadata: { skillId: "greet" } },
      { authorization: "Bearer two", "x-team": "a", contextId: "its-own", metadata: { locale: "fr" } },
    ]);
  });
});
