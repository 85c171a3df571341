import { describe, expect, test } from "vitest";
import { textOf } from "../support/rpc.ts";
import { agent, asker, echo } from "./support/agents.ts";
import { BINDINGS, callerOf, HTTP_BINDINGS, refusal, serveOn, TOKENS } from "./support/callers.ts";

const AGENTS = [asker({ name: "Front Desk" }), agent({ name: "Marées", run: () => "High at noon" })];

async function expectHidden(caller, { id, contextId }) {
  const calls = [caller.get(id), caller.cancel(id), caller.subscribe(id), caller.subscribe(id, 1)];
  calls.push(caller.send("Leith", { taskId: id }), caller.stream("Leith", { taskId: id, contextId: "wrong" }));
  for (const { code } of await Promise.all(calls.map(refusal))) expect(code).toBe("TASK_NOT_FOUND");
  expect(await caller.list({ contextId })).toMatchObject({ tasks: [], totalSize: 0 });
  expect(await caller.list()).toMatchObject({ tasks: [], totalSize: 0 });
}

describe.each(BINDINGS)("callers on %s", (binding) => {
  test("another's task is not found", async () => {
    const alice = await serveOn(binding, asker(), { tokens: TOKENS });
    const task = await alice.send("ask");
    await expectHidden(callerOf(binding, alice.server, { token: TOKENS.bob }), task);
    expect(await alice.get(task.id)).toEqual(task);
  });

  test("the same message and context of another caller share nothing", async () => {
    const run = async (task) => ({ data: [task.caller.subject, await task.conversation()] });
    const alice = await serveOn(binding, agent({ run }), { tokens: TOKENS });
    const fields = { messageId: "m1", contextId: "c1" };
    await alice.send("hi", fields);
    const task = await callerOf(binding, alice.server, { token: TOKENS.bob }).send("hi", fields);
    expect(task.artifacts[0].parts[0].data).toEqual(["bob", []]);
  });

  test("the extended card adds to the public one", async () => {
    const extendedCard = { description: "For staff", skills: [{ id: "audit", description: "Audits" }] };
    const caller = await serveOn(binding, echo({ extendedCard }), { tokens: TOKENS });
    const response = await fetch(`${caller.server.url}/.well-known/agent-card.json?A2A-Version=1.0`);
    const { supportedInterfaces, securitySchemes, skills } = await response.json();
    expect(await caller.call("GetExtendedAgentCard")).toMatchObject({
      description: "For staff",
      supportedInterfaces,
      securitySchemes,
      skills: [...skills, { id: "audit" }],
    });
  });
});

describe.each(BINDINGS)("several agents on %s", (binding) => {
  test("the tenant picks the agent, and none picks the first", async () => {
    const { server, send } = await serveOn(binding, AGENTS);
    const resultOf = async (tenant) => textOf((await callerOf(binding, server, { tenant }).send("hi")).artifacts[0]);
    expect(await resultOf("marées")).toBe("High at noon");
    expect(await resultOf("front-desk")).toBe("hi");
    const task = await send("hi");
    expect(await callerOf(binding, server, { tenant: "front-desk" }).get(task.id)).toEqual(task);
  });

  test("one agent's task is not found at another", async () => {
    const { server, send } = await serveOn(binding, AGENTS);
    await expectHidden(callerOf(binding, server, { tenant: "marées" }), await send("ask"));
  });

  test("an unknown tenant is refused by name", async () => {
    const { server } = await serveOn(binding, AGENTS);
    const caller = callerOf(binding, server, { tenant: "nobody" });
    for (const error of await Promise.all([caller.send("hi"), caller.list(), caller.subscribe("t1")].map(refusal))) {
      expect(error).toMatchObject({ code: "INVALID_PARAMS", fields: ["tenant"] });
    }
  });
});

test.each(HTTP_BINDINGS)("on %s an agent's own URL serves it and no other", async (binding) => {
  const { server } = await serveOn(binding, AGENTS);
  const [, tides] = server.agents;
  expect(textOf((await callerOf(binding, tides).send("hi")).artifacts[0])).toBe("High at noon");
  expect((await callerOf(binding, tides, { tenant: "marées" }).list()).totalSize).toBe(1);
  expect((await refusal(callerOf(binding, tides, { tenant: "front-desk" }).list())).fields).toEqual(["tenant"]);
});
