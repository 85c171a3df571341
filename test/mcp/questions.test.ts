import { defineAgent } from "errand";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { serveOfficial, serveOfficial03 } from "../client/support/official.ts";
import { newScript } from "../client/support/script.ts";
import { serveForTest } from "../support/server.ts";
import { accept, GO, HOSTS, hostAt, hostOf, inTurn, OLD, textOf } from "./hosts.ts";

const asking = (schema) => async (task) => ({ data: (await task.ask("it", "Which?", { schema })).data });
const signingIn = async (task) => `${(await task.requireAuth("key", "I need your key.")).length} characters`;

describe.each(HOSTS)("a host of %s", (kind) => {
  test("puts each question in a form, and again when the answer does not fit", async () => {
    const run = async (task) => {
      await task.artifact("plan", "The plan");
      const { approved, note } = await task.approve("go", "Go ahead?");
      const schema = z.object({ code: z.string().regex(/^[A-Z]+$/), size: z.enum(["S", "L"]) });
      const { data } = await task.ask("box", "Which box?", { schema });
      return { data: { approved, note, ...data, name: (await task.ask("name", "Your name?")).text } };
    };
    const person = inTurn(
      accept({ approved: true, note: "Quickly" }),
      accept({ code: "x", size: "S" }),
      accept({ code: "X", size: "S" }),
      accept({ answer: "Ada" }),
    );
    const { call, asked, client } = await hostOf(run, { kind, person });
    const { structuredContent } = await call("desk", GO);
    expect(structuredContent).toMatchObject({
      state: "completed",
      data: { approved: true, note: "Quickly", code: "X", size: "S", name: "Ada" },
    });
    expect(asked.map(({ message }) => message)).toEqual([
      "The plan\n\nDesk asks: Go ahead?",
      "Desk asks: Which box?",
      expect.stringMatching(/does not fit: answer.code.*Which box\?/s),
      "Desk asks: Your name?",
    ]);
    expect(asked[0].requestedSchema.properties.approved.type).toBe("boolean");
    expect(asked[1].requestedSchema).toEqual({
      type: "object",
      properties: { code: { type: "string" }, size: { type: "string", enum: ["S", "L"] } },
      required: ["code", "size"],
    });
    expect((await client.listTasks()).tasks).toHaveLength(1);
  });

  test("sends the person to the link for a credential, and waits for it", async () => {
    let provide;
    const person = ({ url }) => {
      provide = () => fetch(url, { method: "POST", headers: { "content-type": "text/plain" }, body: "s3cret-key" });
      return { action: "accept" };
    };
    const { call, asked } = await hostOf(signingIn, { kind, person, modes: { form: {}, url: {} } });
    const result = call("desk", GO);
    await expect.poll(() => provide).toBeDefined();
    await provide();
    expect((await result).structuredContent.text).toBe("10 characters");
    expect(asked.map(({ mode }) => mode)).toEqual(["url"]);
  });
});

test("with no elicitation, the result says how to answer, and answer_task does", async () => {
  const { call } = await hostOf(asking({ type: "integer", minimum: 1 }));
  const paused = await call("desk", GO);
  const { taskId, questions, state } = paused.structuredContent;
  const [{ questionId }] = questions;
  expect([state, paused.isError]).toEqual(["input-required", false]);
  expect(textOf(paused)).toContain(`answer_task with ${JSON.stringify({ taskId, questionId })} and data that fits`);

  const stale = await call("answer_task", { taskId, questionId: "another", data: 3 });
  expect([stale.isError, textOf(stale)]).toEqual([true, expect.stringContaining("That was not sent")]);
  expect(textOf(await call("answer_task", { taskId, data: 0 }))).toContain("That answer does not fit");
  expect((await call("answer_task", { taskId, questionId, data: 3 })).structuredContent.data).toBe(3);
});

test("a credential is asked for in no form, and answer_task sends only a no", async () => {
  const { call, asked, server } = await hostOf(signingIn, { person: () => accept({ answer: "s3cret-key" }) });
  const paused = await call("desk", GO);
  const { taskId, questions } = paused.structuredContent;
  expect(asked).toEqual([]);
  expect(textOf(paused)).toContain(`themselves, at ${questions[0].url}, and never in this conversation`);
  expect(questions[0].url).toContain(server.url);
  expect(textOf(await call("answer_task", { taskId, message: "s3cret-key" }))).toMatch(/^That was not sent/);
  expect(textOf(await call("answer_task", { taskId, message: "No" }))).toContain("was declined");
});

test.each([
  ["a number", z.number(), 0],
  ["a boolean", z.boolean(), false],
  ["a choice", { enum: ["a", "b"] }, "b"],
  ["several choices", z.array(z.enum(["a", "b"])), ["a"]],
  ["a format that forms lack", z.uuid(), "ee071769-5701-5e6d-b12a-6c10fdf74c68"],
])("%s is a form of one field", async (_, schema, answer) => {
  const { call } = await hostOf(asking(schema), { person: () => accept({ answer }) });
  expect((await call("desk", GO)).structuredContent.data).toEqual(answer);
});

test.each([
  ["is nested", z.object({ to: z.object({ street: z.string() }) })],
  [
    "wants a password",
    { type: "object", properties: { pin: { type: "string", format: "password" } }, required: ["pin"] },
  ],
])("a question whose schema %s gets no form", async (_, schema) => {
  const { call, asked } = await hostOf(asking(schema), { person: () => accept({}) });
  expect((await call("desk", GO)).structuredContent.questions[0].schema.type).toBe("object");
  expect(asked).toEqual([]);
});

test.each(HOSTS)("a person who never gives a fitting answer does not lose the task: %s", async (kind) => {
  const host = await hostOf(asking(z.string().regex(/^\d+$/)), { kind, person: () => accept({ answer: "x" }) });
  expect((await host.call("desk", GO)).structuredContent.state).toBe("input-required");
  expect(host.asked).toHaveLength(8);
});

test("a form that fails leaves the task to answer_task", async () => {
  const { call } = await hostOf(asking(z.number()), {
    kind: OLD,
    person: () => Promise.reject(new Error("No screen")),
  });
  const { taskId } = (await call("desk", GO)).structuredContent;
  expect((await call("answer_task", { taskId, data: 3 })).structuredContent.data).toBe(3);
});

test("the questions of two children are put one by one, each under its asker's name", async () => {
  const child = (name) =>
    defineAgent({ name, description: name, run: async (task) => (await task.ask("q", `${name}?`)).text });
  const run = async (task) => {
    const results = await Promise.all(["north", "south"].map((id) => task.delegate(id, id, "Go")));
    return results.map(({ text }) => text).join();
  };
  const { url } = await serveForTest([
    defineAgent({ name: "Desk", description: "Helps", run }),
    child("North"),
    child("South"),
  ]);
  const { call } = await hostAt(url, { person: ({ message }) => accept({ answer: message }) });
  expect((await call("desk", GO)).structuredContent.text).toBe("North asks: North?,South asks: South?");
});

test.each([
  ["1.3", serveOfficial],
  ["0.3", serveOfficial03],
])("an agent of the A2A SDK %s, with no skills and no question ids, is asked and answered", async (_, serve) => {
  const { call, asked } = await hostAt((await serve(newScript())).url, { person: () => accept({ answer: "Leeds" }) });
  expect((await call("Clerk", { message: "ask" })).structuredContent.text).toBe("To Leeds");
  expect((await call("Clerk", { message: "sign in" })).structuredContent.state).toBe("auth-required");
  expect(asked.map(({ message }) => message)).toEqual(["Clerk asks: Which depot?"]);
});
