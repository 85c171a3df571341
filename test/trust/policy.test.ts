import { describe, expect, test, vi } from "vitest";
import { BINDINGS, callerOf, readUntil, refusal, stateOf } from "../bindings/support/callers.ts";
import { MODES, underTest } from "../support/agent.ts";
import { collect, userMessage } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { agentOf, secretOf } from "./support.ts";

const expenses = agentOf({
  skills: [{ id: "claim", description: "Claims an expense" }],
  extendedCard: { skills: [{ id: "audit", description: "Audits", scopes: ["audit"] }] },
  async run(task) {
    const approval = await task.approve("pay", "Pay it?", { scope: "approve" });
    await task.ask("account", "To which account?");
    return { data: approval };
  },
});

/** A token is "tenant/subject/scope,scope". */
const authenticate = ({ headers }) => {
  const [tenant, subject, scopes] = headers.get("authorization").slice("Bearer ".length).split("/");
  return { tenant, subject, scopes: scopes?.split(",") ?? [] };
};

async function office(options = {}, binding = "JSONRPC", agent = expenses) {
  const server = await serveForTest(agent, { authenticate, ...options });
  return (token) => callerOf(binding, server, { token });
}
const codeOf = async (call) => (await refusal(call)).code;
const idsOf = ({ tasks }) => tasks.map(({ id }) => id);

describe.each(BINDINGS)("an approval that names a scope, on %s", (binding) => {
  test("is seen and decided by a holder in the tenant, and by nobody else", async () => {
    const as = await office({}, binding);
    const [ann, manager, second] = [as("acme/ann"), as("acme/max/approve"), as("acme/mia/approve")];
    const { id, status } = await ann.send("a taxi");
    expect(status.message.metadata.question.scope).toBe("approve");
    const yes = { message: userMessage("yes", { taskId: id }) };
    expect(await codeOf(ann.call("SendMessage", yes))).toBe("PERMISSION_DENIED");
    for (const outsider of [as("acme/bob/other"), as("globex/max/approve")]) {
      expect(await codeOf(outsider.call("SendMessage", yes))).toBe("TASK_NOT_FOUND");
      expect((await outsider.list()).totalSize).toBe(0);
    }
    expect(idsOf(await manager.list())).toEqual([id]);
    expect(await codeOf(manager.cancel(id))).toBe("PERMISSION_DENIED");
    const hook = { url: "https://hooks.example/a2a" };
    expect(await codeOf(manager.call("CreateTaskPushNotificationConfig", { taskId: id, ...hook }))).toBe(
      "PERMISSION_DENIED",
    );
    const withHook = { ...yes, configuration: { taskPushNotificationConfig: hook } };
    expect(await codeOf(manager.call("SendMessage", withHook))).toBe("PERMISSION_DENIED");
    const watching = await second.subscribe(id);
    await watching.next();

    await manager.call("SendMessage", yes);
    expect((await manager.call("SendMessage", yes)).task.id).toBe(id);
    expect(await codeOf(watching)).toBe("TASK_NOT_FOUND");
    expect(await codeOf(second.get(id))).toBe("TASK_NOT_FOUND");
    expect(await codeOf(as("acme/max").get(id))).toBe("TASK_NOT_FOUND");
    expect(await codeOf(manager.send("mine", { taskId: id }))).toBe("PERMISSION_DENIED");
    const done = await ann.send("1234", { taskId: id });
    expect(done.artifacts[0].parts[0].data).toEqual({ approved: true, by: "max" });
  });
});

test("a manager's list has their own tasks and those to decide, in pages", async () => {
  const as = await office();
  const manager = as("acme/max/approve");
  const ids = [];
  for (const sender of [as("acme/ann"), manager, as("acme/bob"), manager, as("acme/ann")])
    ids.unshift((await sender.send("x")).id);
  const pages = [await manager.list({ pageSize: 2 })];
  while (pages.at(-1).nextPageToken)
    pages.push(await manager.list({ pageSize: 2, pageToken: pages.at(-1).nextPageToken }));
  expect(pages.flatMap(idsOf)).toEqual(ids);
  expect(pages[0].totalSize).toBe(5);
});

test("to answer or cancel takes the scopes that the task began with, and to read does not", async () => {
  const as = await office(
    {},
    "JSONRPC",
    agentOf(async (task) => (await task.ask("q", "Which?")).text),
  );
  const { id } = await as("acme/ann/read,write").send("go");
  const weaker = as("acme/ann/read");
  expect((await weaker.get(id)).id).toBe(id);
  expect((await refusal(weaker.cancel(id))).message).toMatch(/began with.*the scope "write"/);
  expect(await codeOf(weaker.send("this", { taskId: id }))).toBe("PERMISSION_DENIED");
  expect((await as("acme/ann/more,read,write").send("this", { taskId: id })).status.state).toBe("TASK_STATE_COMPLETED");
});

test("a skill that only the extended card has is unknown to one who may not use it", async () => {
  const as = await office();
  const errorFor = async (skillId) => (await refusal(as("acme/ann").send("x", { metadata: { skillId } }))).message;
  expect(await errorFor("audit")).toBe(await errorFor("absent"));
  expect((await as("acme/ann/audit").send("x", { metadata: { skillId: "audit" } })).status.state).toBe(
    "TASK_STATE_INPUT_REQUIRED",
  );
});

test("scopes hold for a routed skill, a repeated reply and a resumed task", async () => {
  const reply = vi.fn(({ text }) => (text === "balance" ? "private" : undefined));
  const skills = [
    { id: "open", description: "Open" },
    { id: "bank", description: "Banks", scopes: ["bank"] },
  ];
  const run = () => Promise.reject(new Error("down"));
  const as = await office(
    {},
    "JSONRPC",
    agentOf({ skills, resume: true, route: ({ text }) => (text === "again" ? "open" : "bank"), reply, run }),
  );
  const message = userMessage("balance");
  expect(await codeOf(as("acme/ann").call("SendMessage", { message }))).toBe("PERMISSION_DENIED");
  expect(reply).not.toHaveBeenCalled();
  expect((await as("acme/ann/bank").call("SendMessage", { message })).message.parts).toEqual([{ text: "private" }]);
  expect(await codeOf(as("acme/ann").call("SendMessage", { message }))).toBe("PERMISSION_DENIED");
  const { id } = await as("acme/ann/bank").send("transfer");
  expect(await codeOf(as("acme/ann").send("again", { referenceTaskIds: [id] }))).toBe("PERMISSION_DENIED");
});

test("a task of a skill that the caller may no longer use is not given to a repeat, or to its context", async () => {
  const skills = [
    { id: "open", description: "Open" },
    { id: "bank", description: "Banks", scopes: ["bank"] },
  ];
  const run = async (task) => (task.skill === "bank" ? "private" : JSON.stringify(await task.conversation()));
  const as = await office({}, "JSONRPC", agentOf({ skills, run }));
  const message = userMessage("balance", { contextId: "c" });
  await as("acme/ann/bank").call("SendMessage", { message: { ...message, metadata: { skillId: "bank" } } });
  expect(await codeOf(as("acme/ann").call("SendMessage", { message }))).toBe("PERMISSION_DENIED");
  expect(JSON.stringify(await as("acme/ann").send("recap", { contextId: "c" }))).not.toContain("private");
  expect(JSON.stringify(await as("acme/ann/bank").send("recap", { contextId: "c" }))).toContain("private");
});

test("only the owner is shown a credential's link", async () => {
  const run = (task) => task.approve("pay", "Pay?", { scope: "approve" }).then(() => task.requireAuth("key", "Key?"));
  const as = await office({}, "JSONRPC", agentOf(run));
  const [ann, manager] = [as("acme/ann"), as("acme/max/approve")];
  const { id } = await ann.send("x");
  const yes = userMessage("yes", { taskId: id });
  const seen = [
    await manager.call("SendMessage", { message: yes }),
    await manager.get(id),
    await (await manager.subscribe(id)).next(),
  ];
  seen.push(await (await manager.stream("yes", yes)).next());
  const token = (await ann.get(id)).status.message.metadata.question.url.split("/").at(-1);
  expect(token).toHaveLength(32);
  for (const one of seen) expect(JSON.stringify(one)).toMatch(new RegExp(`^(?!.*${token}).*AUTH_REQUIRED`));
});

test("with no auth there is no extended card, unless the operator wants it", async () => {
  const closed = await serveForTest(expenses);
  expect(await codeOf(callerOf("JSONRPC", closed).call("GetExtendedAgentCard"))).toBe("UNSUPPORTED_OPERATION");
  expect(closed.logs.map(({ message }) => message).join()).toMatch(/extended card is off.*nobody can use the skills/);
  const open = await serveForTest(expenses, { allowAnonymous: true });
  expect((await callerOf("JSONRPC", open).call("GetExtendedAgentCard")).skills).toHaveLength(1);
});

describe("authorize", () => {
  const everything = async (caller, id) => {
    const config = { taskId: id, id: "hook" };
    const calls = [
      () => caller.send("x"),
      async () => collect(await caller.stream("x")),
      () => caller.send("yes", { taskId: id }),
      () => caller.get(id),
      () => caller.list(),
      () => caller.cancel(id),
      () => caller.subscribe(id),
      () => caller.call("CreateTaskPushNotificationConfig", { ...config, url: "https://hooks.example" }),
      () => caller.call("GetTaskPushNotificationConfig", config),
      () => caller.call("ListTaskPushNotificationConfigs", { taskId: id }),
      () => caller.call("DeleteTaskPushNotificationConfig", config),
      () => caller.call("GetExtendedAgentCard"),
    ];
    const codes = [];
    for (const call of calls) codes.push(await codeOf(call()));
    return codes;
  };

  test.each([false, undefined, "yes"])("is asked about every operation, and %j refuses it", async (verdict) => {
    const authorize = vi.fn(async () => verdict).mockResolvedValueOnce(true);
    const ann = (await office({ authorize }))("acme/ann");
    const { id, contextId } = await ann.send("x");
    expect(new Set(await everything(ann, id))).toEqual(new Set(["PERMISSION_DENIED"]));
    const asked = authorize.mock.calls.slice(1).map(([request]) => request);
    expect(asked.map(({ action }) => action).join(" ")).toBe(
      "send send answer read list cancel read push push push push card",
    );
    expect(new Set(asked.map(({ operation }) => operation)).size).toBe(11);
    const caller = { tenant: "acme", subject: "ann", scopes: [] };
    const task = { id, contextId, state: "TASK_STATE_INPUT_REQUIRED", owner: caller };
    expect(asked[3]).toEqual({ action: "read", operation: "GetTask", agent: "desk", skill: "claim", caller, task });
  });

  test("can grant what the default would refuse, but never across tenants", async () => {
    const as = await office({ authorize: ({ caller }) => (caller.scopes.includes("admin") ? "grant" : true) });
    const { id } = await as("acme/ann").send("x");
    expect(await codeOf(as("globex/root/admin").cancel(id))).toBe("TASK_NOT_FOUND");
    expect(await codeOf(as("acme/bob").cancel(id))).toBe("TASK_NOT_FOUND");
    expect((await as("acme/root/admin").cancel(id)).status.message.metadata.canceledBy).toBe("root");
  });

  test("tells of no task by throwing", async () => {
    const as = await office({ authorize: ({ action }) => action === "send" || Promise.reject(new Error("No")) });
    expect(await codeOf(as("acme/bob").get((await as("acme/ann").send("x")).id))).toBe("TASK_NOT_FOUND");
  });

  test("refuses when it throws, and stores nothing", async () => {
    const authorize = ({ action }) => action === "list" || Promise.reject(new Error("The policy service is down"));
    const ann = (await office({ authorize }))("acme/ann");
    expect(await codeOf(ann.send("x"))).toBe("INTERNAL_ERROR");
    expect((await ann.list()).totalSize).toBe(0);
  });
});

test.each(MODES)("testAgent answers as someone else, %s", async (_, mode) => {
  const agent = underTest(expenses, mode);
  const task = await agent.send("a taxi", { caller: "ann" });
  await expect(agent.answer(task, "yes")).rejects.toMatchObject({ code: "PERMISSION_DENIED" });
  await agent.answer(task, "no", { caller: "max", scopes: ["approve"] });
  expect((await agent.answer(task, "1234")).data).toEqual({ approved: false, by: "max" });
});

describe.each(BINDINGS)("quotas on %s", (binding) => {
  const tokens = { ann: secretOf("ann"), bob: secretOf("bob") };
  const limited = { code: "RATE_LIMITED", status: { JSONRPC: -32000, "HTTP+JSON": 429, GRPC: 8 }[binding] };
  const callers = async (quotas) => {
    const server = await serveForTest(expenses, { tokens, quotas });
    return {
      server,
      ...Object.fromEntries(
        Object.entries(tokens).map(([name, token]) => [name, callerOf(binding, server, { token })]),
      ),
    };
  };

  test("requests are counted for each caller, over all bindings", async () => {
    const { server, ann, bob } = await callers({ requests: 3, per: "1h" });
    for (let count = 0; count < 3; count++) await ann.list();
    expect(await refusal(ann.list())).toMatchObject(limited);
    const response = await callerOf("JSONRPC", server, { token: tokens.ann }).request("ListTasks");
    expect(response.status).toBe(429);
    expect(Number(response.headers.get("retry-after"))).toBeGreaterThan(3000);
    expect((await bob.list()).totalSize).toBe(0);
  });

  test("a stream's place is freed when it ends, fails or is dropped", async () => {
    const { ann, bob } = await callers({ streams: 1 });
    const [{ task }] = await collect(await ann.stream("x"));
    expect(await codeOf(ann.subscribe("absent"))).toBe("TASK_NOT_FOUND");
    await readUntil(await ann.subscribe(task.id), stateOf);
    expect(await refusal(ann.stream("y"))).toMatchObject(limited);
    expect((await ann.list()).totalSize).toBe(1);
    await collect(await bob.stream("x"));
    ann.disconnect();
    await vi.waitFor(async () => collect(await ann.stream("y")), 15_000);
  });

  test("unfinished tasks are capped, also when sent at once, and a repeat is no new one", async () => {
    const { ann, bob } = await callers({ tasks: 2 });
    const message = userMessage("first");
    const { task } = await ann.call("SendMessage", { message });
    const results = await Promise.allSettled([ann.send("a"), ann.send("b"), ann.send("c")]);
    expect(results.flatMap(({ reason }) => reason ?? [])).toMatchObject([limited, limited]);
    expect((await ann.call("SendMessage", { message })).task.id).toBe(task.id);
    await bob.send("a");
    await ann.cancel(task.id);
    expect((await ann.send("d")).status.state).toBe("TASK_STATE_INPUT_REQUIRED");
  });
});
