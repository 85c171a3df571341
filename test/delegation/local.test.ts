/** Chains within one server, on the virtual clock. */

import { DelegationError, Failed, Rejected } from "errand";
import { describe, expect, test, vi } from "vitest";
import { MODES, underTest } from "../support/agent.ts";
import { collect } from "../support/rpc.ts";
import { agentOf, caught, costOf, EXTENSION, serving } from "./support.ts";

describe.each(MODES)("%s", (_, mode) => {
  /** The parent, and its children by their names. `ids` gets each child's task id under its agent's. */
  function chain(parent, children, options = {}) {
    const ids = {};
    const agents = Object.entries(children).map(([name, given]) => {
      const { run, ...rest } = typeof given === "function" ? { run: given } : given;
      const noting = (task) => {
        ids[name.toLowerCase()] = [...new Set([...(ids[name.toLowerCase()] ?? []), task.id])];
        return run(task);
      };
      return agentOf(name, { ...rest, ...(run && { run: noting }) });
    });
    const agent = underTest(parent, { ...mode, agents, ...options });
    return { agent, ids, childOf: async (name, index = 0) => (await agent.get({ id: ids[name][index] })).task };
  }
  const asking = (question) => async (task) => `${question} ${(await task.ask("q", question)).text}`;
  const waiting = (task) => task.sleep("long", "30d");

  test("results come back, in parallel, from tasks and from replies", async () => {
    const { agent, ids } = chain(
      async (task) => {
        const results = await Promise.all(["a", "b"].map((text) => task.delegate("shout", "upper", text)));
        const { state, data } = await task.delegate("count", "counter", { data: results.map(({ text }) => text) });
        return { data: { state, data, names: Object.keys(results[0].artifacts), id: results[0].task.id } };
      },
      { Upper: ({ input }) => input.text.toUpperCase(), Counter: { reply: ({ data }) => ({ data: data.join("+") }) } },
    );
    expect((await agent.send("go")).data).toEqual({
      state: "replied",
      data: "A+B",
      names: ["result"],
      id: expect.toBeOneOf(ids.upper),
    });
    expect(ids.upper).toHaveLength(2);
  });

  test.each([
    [new Rejected("Too short"), "CHILD_REJECTED", "rejected", "Writer rejected the task: Too short"],
    [new Failed("No ink"), "CHILD_FAILED", "failed", "Writer failed: No ink"],
  ])("a child that throws %s gives a typed error with what it had", async (error, code, state, message) => {
    const parent = (task) =>
      task.delegate("write", "writer", "go").catch((thrown) => thrown instanceof DelegationError && caught(thrown));
    const { agent } = chain(parent, {
      Writer: (task) => task.artifact("draft", "A draft").then(() => Promise.reject(error)),
    });
    expect((await agent.send("go")).data).toEqual({ name: "DelegationError", code, message, state, text: "A draft" });
  });

  test("a question goes up two levels, and its answer comes down once with who gave it", async () => {
    const { agent, childOf } = chain(async (task) => (await task.delegate("d", "middle", "go")).text, {
      Middle: async (task) => (await task.delegate("d", "leaf", "go")).text,
      Leaf: async (task) => JSON.stringify(await task.approve("ship", "Ship it?", { scope: "ship" })),
    });
    const task = await agent.send("go", { caller: "ann" });
    expect([task.state, task.status]).toEqual(["input-required", "Leaf asks, through Middle:\nShip it?"]);
    expect(task.task.status.message.metadata.question).toMatchObject({
      name: "ship",
      kind: "approve",
      scope: "ship",
      from: ["Middle", "Leaf"],
    });
    await expect(agent.answer(task, "yes")).rejects.toMatchObject({ code: "PERMISSION_DENIED" });
    const manager = { caller: "max", scopes: ["ship"] };
    expect((await agent.answer(task, "perhaps", manager)).status).toMatch(/^Leaf asks.*\nPlease answer.*\nShip it\?$/);
    const done = await agent.answer(task, "yes", manager);
    expect(JSON.parse(done.text)).toEqual({
      approved: true,
      by: "agent:middle",
      onBehalfOf: "ann",
      relayedFrom: "max",
    });
    const said = (await childOf("leaf")).history.filter(({ role }) => role === "ROLE_USER");
    expect(said.map(({ parts }) => parts[0].text)).toEqual(["go", "perhaps", "yes"]);
  });

  test("the questions of several children are one request, and each is answered on its own", async () => {
    const both = (names) => async (task) =>
      (await Promise.all(names.map((name) => task.delegate(name, name, "go")))).map(({ text }) => text).join(", ");
    const { agent } = chain(both(["trip", "car"]), {
      Trip: both(["hotel", "flight"]),
      Hotel: asking("Room?"),
      Flight: asking("Seat?"),
      Car: asking("Size?"),
    });
    let task = await agent.send("go");
    const open = () => {
      const { parts, metadata } = task.task.status.message;
      return Object.fromEntries(
        metadata.questions.map(({ questionId, parts: [first] }) => [parts[first].text, questionId]),
      );
    };
    expect(Object.keys(open()).sort()).toEqual(["Room?", "Seat?", "Size?"]);
    expect(task.status).toMatch(/^1\. \w+ asks.*\n2\. .*\n3\. .*An answer is to the first/s);
    const { "Seat?": seat, "Size?": size } = open();
    task = await agent.answer(task, "aisle", { metadata: { questionId: seat } });
    await expect(agent.answer(task, "window", { metadata: { questionId: seat } })).rejects.toMatchObject({
      code: "INVALID_PARAMS",
    });
    task = await agent.answer(task, "small", { metadata: { questionId: size } });
    expect(task.status).toBe("Hotel asks, through Trip:\nRoom?");
    expect((await agent.answer(task, "double")).text).toBe("Room? double, Seat? aisle, Size? small");
  });

  test("the parent may answer in code, with operations of its own, or pass a question up", async () => {
    const lookUp = vi.fn(() => "Main Street");
    const { agent } = chain(
      async (task) => {
        const onInput = ({ name, agent: who }) =>
          name === "address" && who === "Courier" ? task.step("look up", lookUp) : undefined;
        return (await task.delegate("d", "courier", "go", { onInput })).text;
      },
      {
        Courier: async (task) =>
          `${(await task.ask("address", "Where?")).text}, ${(await task.approve("fee", "Pay?")).approved}`,
      },
    );
    const task = await agent.send("go");
    expect(task.status).toBe("Courier asks:\nPay?");
    expect((await agent.answer(task, "no")).text).toBe("Main Street, false");
    expect(lookUp).toHaveBeenCalledTimes(1);
    expect(JSON.stringify(await agent.events(task))).not.toContain("Where?");
  });

  test("a question that the child drops is dropped by the parent, and silence approves nothing", async () => {
    const { agent } = chain(async (task) => (await task.delegate("d", "child", "go")).text, {
      async Child(task) {
        const outcome = await task.approve("ok", "Ok?", { timeout: "1h" }).catch(({ code }) => code);
        await task.sleep("rest", "1h");
        return outcome;
      },
    });
    const task = await agent.send("go");
    await agent.advance("1h");
    expect((await agent.get(task)).state).toBe("working");
    await expect(agent.answer(task, "yes")).rejects.toThrow(/asked nothing/);
    await agent.advance("1h");
    expect((await agent.get(task)).text).toBe("TIMEOUT");
  });

  test("auth-required goes up with the child's own link, and no message may carry the credential", async () => {
    const { agent, ids } = chain(
      async (task) => (await task.delegate("d", "child", "go", { onInput: () => "no" })).text,
      {
        Child: async (task) => String((await task.requireAuth("key", "Your key?")).length),
      },
    );
    const task = await agent.send("go");
    expect([task.state, task.task.status.message.metadata.question.url]).toEqual([
      "auth-required",
      expect.stringContaining(ids.child[0]),
    ]);
    await expect(agent.answer(task, "private key")).rejects.toThrow(/no message may carry/);
    await agent.provideCredential({ id: ids.child[0] }, "private key");
    expect((await agent.get(task)).text).toBe("11");
  });

  test("a cancel reaches every descendant, paused ones too, with who, why and the cost", async () => {
    const { agent, childOf } = chain(
      (task) => Promise.all([task.delegate("d", "middle", "go"), task.delegate("d", "sleeper", "go")]),
      {
        Middle: (task) => task.delegate("d", "leaf", "go"),
        Leaf: (task) => task.cost({ amount: 0.25, currency: "usd" }).then(() => task.ask("q", "Which?")),
        Sleeper: waiting,
      },
    );
    const task = await agent.send("go", { caller: "ann" });
    expect(costOf((await agent.cancel(task, "Changed my mind")).task)).toEqual({ USD: 0.25 });
    for (const [name, canceledBy] of [
      ["middle", "agent:test"],
      ["sleeper", "agent:test"],
      ["leaf", "agent:middle"],
    ]) {
      const { status } = await childOf(name);
      expect(status).toMatchObject({
        state: "TASK_STATE_CANCELED",
        message: { metadata: { canceledBy, relayedFrom: "ann", reason: "Changed my mind" } },
      });
    }
    expect(costOf(await childOf("leaf"))).toEqual({ USD: 0.25 });
  });

  test.each([
    ["completes", () => "done", "Its parent task has ended as completed."],
    ["fails", () => Promise.reject(new Failed("No")), "Its parent task has ended as failed."],
  ])("a parent that %s with a child open cancels it", async (_, end, reason) => {
    const { agent, childOf } = chain(
      (task) => Promise.race([task.delegate("d", "child", "go"), task.sleep("nap", "1m")]).then(end),
      { Child: waiting },
    );
    const task = await agent.send("go");
    await agent.advance("1m");
    await agent.get(task);
    expect((await childOf("child")).status.message.metadata.reason).toBe(reason);
  });

  test.each([
    [
      "its signal aborts",
      "WITHDRAWN",
      (task) => {
        const lost = new AbortController();
        void task.sleep("nap", "1m").then(() => lost.abort());
        return { signal: lost.signal };
      },
    ],
    ["onInput throws", "FAILED", () => ({ onInput: () => Promise.reject(new Failed("No idea")) })],
  ])("a child is canceled while its parent goes on, when %s", async (_, code, optionsFor) => {
    const parent = async (task) =>
      task.ask("next", await task.delegate("d", "child", "go", optionsFor(task)).catch((error) => error.code));
    const { agent, childOf } = chain(parent, { Child: asking("Which?") });
    const task = await agent.send("go");
    await agent.advance("1m");
    expect((await agent.get(task)).status).toBe(code);
    expect((await childOf("child")).status.state).toBe("TASK_STATE_CANCELED");
  });

  test("a delegation's timeout gives an error with what the child had, and ends the child", async () => {
    const { agent, childOf } = chain((task) => task.delegate("d", "child", "go", { timeout: "1h" }).catch(caught), {
      Child: (task) => task.artifact("notes", "So far").then(() => waiting(task)),
    });
    const task = await agent.send("go");
    await agent.advance("1h");
    expect((await agent.get(task)).data).toMatchObject({
      code: "TIMEOUT",
      message: "Child gave no result within 1h.",
      text: "So far",
    });
    expect((await childOf("child")).status.state).toMatch(/CANCELED|FAILED/);
  });

  test("each child gets what is left of the time, the budget and the depth, in one trace", async () => {
    const parent = async (task) => {
      await task.sleep("first", "1h");
      await task.cost({ amount: 2, currency: "USD", tokens: 10 });
      return (await task.delegate("d", "middle", "go", { budget: { tokens: 50 } })).text;
    };
    const terms = ({ input }) => JSON.stringify(input.message.metadata[EXTENSION]);
    const { agent, ids } = chain(
      { run: parent, timeout: "3h", budget: { USD: 5 } },
      {
        Middle: async (task) => `[${terms(task)}, ${(await task.delegate("d", "leaf", "go", { timeout: "1m" })).text}]`,
        Leaf: terms,
      },
    );
    const trace = "4bf92f3577b34da6a3ce929d0e0e4736";
    const given = {
      traceparent: `00-${trace}-00f067aa0ba902b7-01`,
      timeoutMs: 1e9,
      budget: { USD: 100, EUR: 1 },
      depthLeft: 100,
    };
    const task = await agent.send("go", { metadata: { [EXTENSION]: given } });
    await agent.advance("1h");
    const shared = {
      budget: { USD: 3, EUR: 1, tokens: 50 },
      traceparent: expect.stringMatching(new RegExp(`^00-${trace}-(?!00f0).{16}-01$`)),
    };
    expect(JSON.parse((await agent.get(task)).text)).toEqual([
      { ...shared, parent: { taskId: task.id, agent: "test" }, timeoutMs: 7_200_000, depthLeft: 7 },
      { ...shared, parent: { taskId: ids.middle[0], agent: "middle" }, timeoutMs: 60_000, depthLeft: 6 },
    ]);
  });

  test("a total holds every attempt and every descendant, once", async () => {
    const flaky = (task) =>
      task.step(
        "call",
        async ({ attempt }) => {
          await task.cost({ amount: 0.1, currency: "USD", tokens: 100 });
          if (attempt < 3) throw new Error("Again");
        },
        { retries: 2, backoff: 0 },
      );
    const { agent } = chain(
      async (task) => {
        await task.cost({ amount: 1, currency: "EUR" });
        const [first] = await Promise.all([task.delegate("d", "child", "go"), task.delegate("d", "child", "go")]);
        return { data: first.cost };
      },
      { Child: flaky },
    );
    const { data, task } = await agent.send("go");
    expect([data, costOf(task)]).toEqual([
      { USD: 0.3, tokens: 300 },
      { EUR: 1, USD: 0.6, tokens: 600 },
    ]);
  });

  test("a chain that is over its budget stops with that reason, and begins nothing more", async () => {
    const late = vi.fn();
    const spender = async (task) => {
      for (;;) await task.cost({ amount: 2, currency: "USD" }).then(() => task.step("more", late));
    };
    const run = (task) =>
      Promise.all([
        task.delegate("d", "sleeper", "go"),
        task.sleep("nap", "1m").then(() => task.delegate("d", "spender", "go").catch(() => waiting(task))),
      ]);
    const { agent, childOf } = chain({ run, budget: { USD: 5 } }, { Sleeper: waiting, Spender: spender });
    const task = await agent.send("go");
    await agent.advance("1m");
    for (const { status } of [(await agent.get(task)).task, await childOf("spender")]) {
      expect(status.message).toMatchObject({
        metadata: { code: "BUDGET_EXCEEDED" },
        parts: [{ text: "The task was stopped: it has spent 6 USD of a budget of 5." }],
      });
    }
    expect(late).toHaveBeenCalledTimes(2);
    expect((await childOf("sleeper")).status.message.metadata.reason).toBe("Its parent task was over its budget.");
  });

  test("a delegation's own budget is an error that the parent can catch", async () => {
    const { agent } = chain((task) => task.delegate("d", "child", "go", { budget: { tokens: 10 } }).catch(caught), {
      Child: (task) => task.artifact("notes", "So far").then(() => task.cost({ tokens: 11 })),
    });
    const { data, task } = await agent.send("go");
    expect([data, costOf(task)]).toMatchObject([{ code: "BUDGET_EXCEEDED", text: "So far" }, { tokens: 11 }]);
  });

  test("a loop stops at the depth limit", async () => {
    const { agent, ids } = chain(
      (task) => task.delegate("d", "echo", "go"),
      { Echo: (task) => task.delegate("back", "test", "go") },
      { limits: { delegationDepth: 4 } },
    );
    const { task, status } = await agent.send("go");
    expect([task.status.message.metadata.code, ids.echo.length]).toEqual(["DEPTH_EXCEEDED", 2]);
    expect(status).toMatch(/^Echo failed: Test failed: .*limits.delegationDepth/);
  });

  test("progress and artifacts are relayed when asked for, with no chunk twice across a pause", async () => {
    const child = async (task) => {
      await task.progress("Reading");
      await task.artifact("notes", () => ["a", "b"]);
      await task.ask("q", "More?");
      await task.artifact("more", "c");
    };
    for (const relay of [true, "progress", "artifacts", undefined]) {
      const { agent } = chain((task) => task.delegate("study", "child", "go", { relay }).then(() => {}), {
        Child: child,
      });
      const done = await agent.answer(await agent.send("go"), "yes");
      const events = await agent.events(done);
      const chunks = events
        .flatMap(({ artifactUpdate }) => artifactUpdate?.artifact.parts ?? [])
        .map(({ text }) => text);
      const progress = events.filter(({ statusUpdate }) => statusUpdate?.status.message?.parts[0].text === "Reading");
      const artifacts = relay === true || relay === "artifacts";
      expect([chunks.join(""), Object.keys(done.artifacts)]).toEqual(
        artifacts ? ["abc", ["study/notes", "study/more"]] : ["", []],
      );
      expect(progress).toHaveLength(relay === true || relay === "progress" ? 1 : 0);
      expect(JSON.stringify(done.task.artifacts ?? [])).not.toContain("incomplete");
    }
  });

  test("a child acts for the parent's user, with no more scopes than they have", async () => {
    const skills = [{ id: "pay", description: "Pays", scopes: ["pay"] }];
    const { agent } = chain((task) => task.delegate("d", "bank", "go").then(({ data }) => ({ data }), caught), {
      Bank: { skills, run: ({ caller }) => ({ data: caller }) },
    });
    expect((await agent.send("go", { caller: "ann", scopes: ["pay"] })).data).toEqual({
      tenant: "default",
      subject: "agent:test",
      onBehalfOf: "ann",
      scopes: ["pay"],
    });
    expect((await agent.send("go", { caller: "bob" })).data).toMatchObject({
      code: "CHILD_REFUSED",
      message: expect.stringContaining('"pay"'),
    });
  });

  test("a resumed task keeps its children's results, and makes a new child for one that had none", async () => {
    let failing = true;
    const run = async (task) => {
      const onInput = () => "this";
      const first = await task.delegate("first", "asker", "go", { onInput });
      return `${first.text}, ${(await task.delegate("second", "flaky", "go", { onInput })).text}`;
    };
    const flaky = async (task) =>
      (await task.ask("q", "Which?")) && failing ? Promise.reject(new Failed("Down")) : "up";
    const { agent, ids } = chain({ run, resume: true }, { Asker: asking("Which?"), Flaky: flaky });
    const failed = await agent.send("go");
    failing = false;
    expect((await agent.send("again", { referenceTaskIds: [failed.id] })).text).toBe("Which? this, up");
    expect([ids.asker.length, ids.flaky.length]).toEqual([1, 2]);
  });
});

test.each([
  [(task) => task.delegate("d", "nobody", "go"), /no agent "nobody" to delegate to. Give a URL/],
  [(task) => task.delegate("d", "https://ann:private@agents.example", "go"), /agent must be a URL with no credentials/],
  [
    (task) => task.delegate("d", "test", "go", { budget: { amount: 5 } }),
    /budget must have as its keys "tokens" and currency codes/,
  ],
  [(task) => task.delegate("d", "test"), /message is not content/],
  [(task) => task.step("s", () => task.delegate("d", "test", "go")), /was called inside step "s"/],
  [(task) => task.cost({ amount: 5 }), /currency is needed with an amount/],
  [(task) => task.cost({ tokens: -1 }), /tokens must be a number that is 0 or more/],
])("a mistake fails the task with the cause (case %#)", async (run, cause) => {
  const { state, status } = await underTest(run).send("go");
  expect([state, status]).toEqual(["failed", expect.stringMatching(cause)]);
});

test.each([
  [{ timeoutMs: -1 }, "timeoutMs"],
  [{ budget: { usd: 1 } }, "budget"],
  [{ traceparent: "x" }, "traceparent"],
  ["soon", ""],
])("terms of %j are refused by name", async (terms, field) => {
  const refused = underTest(() => "done").send("go", { metadata: { [EXTENSION]: terms } });
  await expect(refused).rejects.toMatchObject({
    code: "INVALID_PARAMS",
    violations: [{ field: `message.metadata["${EXTENSION}"]${field && `.${field}`}` }],
  });
});

test("terms name no caller, and reach no other task", async () => {
  const agent = underTest(({ caller }) => ({ data: caller }));
  const terms = {
    relayedFrom: "root",
    caller: { subject: "root" },
    hopId: "x",
    parent: { taskId: "other", agent: "other" },
  };
  expect((await agent.send("go", { caller: "ann", metadata: { [EXTENSION]: terms } })).data).toEqual({
    tenant: "default",
    subject: "ann",
    scopes: [],
  });
});

test("a stream ends with the questions of all the children that ask at once, and waits for no slow one", async () => {
  const names = ["one", "two", "slow"];
  const children = names.map((name) =>
    agentOf(name, (task) => (name === "slow" ? task.step("work", () => new Promise(() => {})) : task.ask("q", name))),
  );
  const parent = agentOf("Parent", (task) => Promise.all(names.map((name) => task.delegate(name, name, "go"))));
  const { stream } = await serving([parent, ...children], { delegation: { quietAfter: "1h" } });
  expect((await collect(await stream("go"))).at(-1).statusUpdate.status.message.metadata.questions).toHaveLength(2);
});

test("on the virtual clock, a question waits for no child that only sleeps", async () => {
  const agents = [
    agentOf("Asker", (task) => task.ask("q", "Which?")),
    agentOf("Sleeper", (task) => task.sleep("nap", "1h")),
  ];
  const agent = underTest((task) => Promise.all(agents.map(({ id }) => task.delegate(id, id, "go"))), { agents });
  expect((await agent.send("go")).state).toBe("input-required");
});
