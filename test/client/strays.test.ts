import { defineAgent } from "errand";
import { describe, expect, test } from "vitest";
import { collect } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { connected, failure } from "./support/clients.ts";
import { agentMessage, cardAt, chunk, mockAgent, mockServer, status, task } from "./support/mock.ts";
import { ANSWERING, ASKING, FAILING, REASON, serveStray, TIDE } from "./support/strays.ts";

const clientOf = async (stray) => connected((await serveStray(stray)).url);

test.each(Object.entries(ANSWERING))("an agent that %s is understood", async (_, stray) => {
  const { state, text, data } = await (await clientOf(stray)).send("When?");
  expect({ state, text, data }).toEqual({ state: expect.stringMatching(/completed|replied/), text: TIDE });
});

test.each(Object.entries(FAILING))("an agent that %s ends with its own words", async (_, stray) => {
  const outcome = await (await clientOf(stray)).send("When?").then(
    ({ state, status }) => `${state}: ${status}`,
    ({ code, message }) => `${code}: ${message}`,
  );
  expect(outcome).toMatch(new RegExp(`^(failed|INTERNAL_ERROR|INVALID_AGENT_RESPONSE): .*${REASON}`));
});

test.each(Object.entries(ASKING))("an agent that %s takes a plain answer, once", async (_, stray) => {
  const questions = [];
  const onInput = ({ text, data }) => questions.push(text || data.name) && "Dover";
  expect((await (await clientOf(stray)).send("When?", { onInput })).text).toBe("High tide at Dover");
  expect(questions).toEqual([expect.stringMatching(/Which port\?|pick/)]);
});

test.each([
  ["COMPLETED", [], ""],
  ["FAILED", [], ""],
  ["COMPLETED", [agentMessage(TIDE, { messageId: "Which port?" })], TIDE],
])("a question that was answered is not the last word of a task that is %s", async (state, later, words) => {
  const question = agentMessage("Which port?");
  let stored = { ...task("WORKING"), status: { state: "TASK_STATE_INPUT_REQUIRED", message: question } };
  const send = (call) => {
    const { message } = call.params;
    // The agent moves a status message to the history only when the next status replaces it.
    if (message.taskId) stored = task(state, undefined, { history: [message, question, ...later] });
    call.events({ task: stored }).end();
  };
  const client = await clientOf({ send, stored: () => stored });
  const { id } = (await client.send("When?")).task;
  expect((await client.send("Dover", { taskId: id })).status).toBe(words);
});

describe("a task that has ended before it is first read", () => {
  const user = (text) => agentMessage(text, { role: "ROLE_USER" });
  const [when, dover, question] = [user("When?"), user("Dover"), agentMessage("Which port?")];
  const call = { data: { id: "call-1", name: "pick" }, metadata: { adk_type: "function_call" } };
  const offer = `${TIDE}. Anything else?`;

  test.each([
    ["a question, and none of the user's messages", [agentMessage("There are two ports. Which one?")], ""],
    ["a question, and not its answer", [when, agentMessage("Looking"), question], ""],
    ["a request, and not its answer", [when, agentMessage("Please name the port.")], ""],
    ["a question in Chinese", [when, agentMessage("哪个港口？")], ""],
    ["a tool call with no response", [when, agentMessage("q", { parts: [{ text: "Choose." }, call] })], ""],
    ["a question after its answer", [when, dover, agentMessage("Name the port.")], ""],
    ["progress, and a question after its answer", [when, agentMessage("Looking"), dover, question], ""],
    ["two questions, each after its answer", [when, dover, question, user("Today"), agentMessage("Name a day.")], ""],
    ["a late question and then the result", [when, dover, question, agentMessage(TIDE)], TIDE],
    ["a question and the result alone", [question, agentMessage(TIDE)], TIDE],
    ["a result that ends with an offer", [when, agentMessage(offer)], offer],
    ["such a result after a question", [when, question, dover, agentMessage(offer)], offer],
  ])("with %s in its history", async (_, history, text) => {
    const client = await clientOf({ send: undefined, stored: task("COMPLETED", undefined, { history }) });
    expect(await client.follow("t1").result()).toMatchObject({ state: "completed", text, data: undefined });
  });
});

test("a task that was never seen to pause may have a question as its result", async () => {
  const history = [agentMessage("How can I help?")];
  const { client } = await mockAgent((call) => call.result({ task: task("COMPLETED", undefined, { history }) }));
  expect((await client.send("Hi")).text).toBe("How can I help?");
});

test("the terminal state is the last event, whatever the agent's order", async () => {
  const events = await collect((await clientOf(ANSWERING["sends its last chunk after the end"])).stream("When?"));
  expect(events.slice(1)).toEqual([chunk("High "), chunk("tide at noon"), status("COMPLETED")]);
});

test.each(["thinks aloud in its artifact", "thinks aloud in its Message"])(
  "one that %s has its thoughts apart",
  async (name) => {
    expect((await (await clientOf(ANSWERING[name])).send("When?")).thoughts).toBe("Let me think.");
  },
);

test("Messages that are not chunks stay paragraphs, and equal chunks all count", async () => {
  const textOf = async (...messages) => {
    const { client } = await mockAgent((call) => call.events(...messages.map((message) => ({ message }))).end());
    return (await client.send("x")).text;
  };
  expect(await textOf(agentMessage("One."), agentMessage("Two."))).toBe("One.\nTwo.");
  expect(await textOf(agentMessage("ha"), agentMessage("ha"), agentMessage("ha"))).toBe("hahaha");
});

test("artifacts with no ids, and a part of an unknown kind, are all kept", async () => {
  const artifacts = [{ parts: [{ text: "One" }] }, { parts: [{ text: "Two" }, { kind: "chart", points: [1] }] }];
  const { client } = await mockAgent((call) => call.result({ task: task("COMPLETED", undefined, { artifacts }) }));
  expect(await client.send("x")).toMatchObject({ text: "One\nTwo", data: { kind: "chart", points: [1] } });
});

describe("what is not an answer does not become one", () => {
  test("an earlier turn's words", async () => {
    const history = [agentMessage("Which port?"), agentMessage("Dover", { role: "ROLE_USER" })];
    const { client } = await mockAgent((call) => call.result({ task: task("COMPLETED", undefined, { history }) }));
    expect(await client.send("x")).toMatchObject({ state: "completed", text: "" });
  });

  test("the progress or the unanswered question of an Errand agent", async () => {
    const run = async (task) => {
      await task.progress("Looking");
      await task.ask("port", "Which port?", { timeout: 20 }).catch(() => {});
      await task.progress("Tidying up");
    };
    const { url } = await serveForTest(defineAgent({ name: "Quiet", description: "Delivers nothing", run }));
    expect(await (await connected(url)).send("x", { untilEnd: true })).toMatchObject({ state: "completed", text: "" });
  });

  test("a question that was only in the history, or the progress before it", async () => {
    const history = [agentMessage("Looking"), agentMessage("Name the port.")];
    const send = (call) =>
      call.result({ task: task(call.params.message.taskId ? "COMPLETED" : "INPUT_REQUIRED", undefined, { history }) });
    const client = await clientOf({ send });
    expect(await client.send("When?", { onInput: () => "Dover" })).toMatchObject({ state: "completed", text: "" });
  });

  test("the progress that a poll happens to see", async () => {
    const working = { ...task("WORKING"), status: { state: "TASK_STATE_WORKING", message: agentMessage("Looking") } };
    for (const polls of [0, 1]) {
      const { client } = await mockAgent({
        SendMessage: (call) => call.result({ task: working }),
        GetTask: (call) => call.result(call.nth <= polls ? working : task("COMPLETED")),
      });
      expect(await client.send("x", { poll: true })).toMatchObject({ state: "completed", text: "" });
    }
  });

  test("the progress of a task that fails", async () => {
    const message = agentMessage("Looking");
    const client = await clientOf({
      send: (call) =>
        call.events({ task: { ...task("WORKING"), status: { state: 2, message } } }, status("FAILED")).end(),
      stored: task("FAILED", undefined, { history: [message] }),
    });
    expect(await client.send("x")).toMatchObject({ state: "failed", status: "" });
  });

  test("an outage while the task is read again", async () => {
    const { client } = await mockAgent({
      SendStreamingMessage: (call) => call.events({ task: task("WORKING") }, status("COMPLETED")).end(),
      GetTask: (call) => (call.nth < 3 ? call.send(503) : call.result(task("COMPLETED", TIDE))),
    });
    expect((await client.send("x")).text).toBe(TIDE);
  });
});

test("a task that goes on after an error in its stream is followed to its end", async () => {
  const { client } = await mockAgent({
    SendStreamingMessage: (call) => call.events({ task: task("WORKING") }).response.end('data: {"error":"Lost"}\n\n'),
    GetTask: (call) => call.result(call.nth < 9 ? task("WORKING", TIDE.slice(0, call.nth)) : task("COMPLETED", TIDE)),
  });
  expect(await client.send("x")).toMatchObject({ state: "completed", text: TIDE });
});

test("Messages without end are refused at the size limit", async () => {
  const event = `data: ${JSON.stringify({ message: agentMessage("m", { parts: [{ text: "x".repeat(1000) }] }) })}\n\n`;
  const { client } = await mockAgent((call) => call.events().flood(event), { maxResponseBytes: 100_000 });
  expect((await failure(client.send("x"))).message).toContain("over the limit");
});

describe("redirects", () => {
  test("a card is followed within its origin", async () => {
    const { url } = await mockServer((call) =>
      call.method === "GET /card" ? call.send(200, cardAt(call.origin)) : call.send(302, "", { location: "/card" }),
    );
    expect((await connected(url)).card.name).toBe("Mock");
  });

  test.each([
    [302, 1],
    [303, 1],
    [307, 4],
  ])("a send that gets %i to another path goes out %i times", async (code, times) => {
    const { client, calls } = await mockAgent((call) => call.send(code, "", { location: `/next-${call.nth}` }));
    expect((await failure(client.send("x"))).message).toContain("redirects to");
    expect(calls).toHaveLength(times);
  });

  test("one that adds a slash keeps the origin and the credentials, whatever port it names", async () => {
    const elsewhere = await mockServer((call) => call.send(200));
    const { client, calls } = await mockAgent(
      (call) =>
        call.nth === 1 ? call.send(307, "", { location: `${elsewhere.url}/rpc/` }) : call.result(task("COMPLETED")),
      { auth: "Bearer secret-token" },
    );
    await client.getTask({ id: "t1" });
    expect([calls[1].headers.authorization, elsewhere.calls]).toEqual(["Bearer secret-token", []]);
  });
});
