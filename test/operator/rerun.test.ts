import { describe, expect, onTestFinished, test, vi } from "vitest";
import { TaskRepository } from "../../src/engine/repository/task-repository.ts";
import { textOf } from "../support/rpc.ts";
import { gate } from "../support/server.ts";
import { newLocation } from "../support/stores.ts";
import { agentOf, operated, ZOE } from "./support.ts";

/** Steps that note each of their runs. A step's result says how many have run. */
function effects() {
  const runs = [];
  const step = (task, name, work = () => {}, options = undefined) =>
    task.step(
      name,
      async (attempt) => {
        const number = runs.push({ name, key: attempt.idempotencyKey });
        await work(attempt);
        return `${name}${number}`;
      },
      options,
    );
  return { runs, step, names: () => runs.map(({ name }) => name) };
}

async function serving(agents, options = {}) {
  const server = await operated(agents, options);
  const plan = (id, step) => server.call(`tasks/${id}/rerun`, { step, dryRun: true });
  const confirm = async (id, step, code) => (await server.call(`tasks/${id}/rerun`, { step, confirm: code })).task;
  const again = async (id, step) => (await confirm(id, step, (await plan(id, step)).confirm)).id;
  const ended = async (id, state = "COMPLETED", caller = server.ann) => {
    await server.until(id, state);
    return caller.get(id);
  };
  const result = async (id, caller = server.ann) => textOf((await ended(id, "COMPLETED", caller)).artifacts.at(-1));
  return { ...server, plan, confirm, again, ended, result };
}

const listed = ({ repeated }) => repeated.map(({ operation, outcome }) => `${operation} ${outcome}`);
const fail = () => Promise.reject(new Error("No line"));

test("earlier steps keep their results, and later ones run under new keys in a new task of the same caller", async () => {
  const { runs, step, names } = effects();
  const { ann, plan, confirm, result, call, audit } = await serving(
    agentOf("Desk", async (task) => {
      const found = await step(task, "look", undefined, { input: { for: task.id } });
      await task.artifact("quote", `For ${task.id}`);
      const paid = await step(task, "pay");
      await task.artifact("receipt", paid);
      return `${found} ${paid} ${await step(task, "mail")}`;
    }),
  );
  const first = await ann.send("go");
  const planned = await plan(first.id, "pay");
  expect(listed(planned)).toEqual(['step "pay" done', 'artifact "receipt" done', 'step "mail" done']);
  expect([planned.kept, names()]).toEqual([2, ["look", "pay", "mail"]]);

  const { id, ...summary } = await confirm(first.id, "pay", planned.confirm);
  expect(await result(id)).toBe("look1 pay4 mail5");
  expect(new Set(runs.map(({ key }) => key)).size).toBe(5);
  expect(summary).toMatchObject({ rerunOf: first.id, contextId: first.contextId, caller: { subject: "ann" } });
  const { artifacts, metadata } = await ann.get(id);
  expect([artifacts.slice(0, 2).map(textOf), metadata]).toEqual([[`For ${first.id}`, "pay4"], { rerunOf: first.id }]);
  expect(await ann.get(first.id)).toEqual(first);
  const entry = { event: "ran-again", by: ZOE, from: first.id, as: id, key: "step:pay#1" };
  for (const one of [first.id, id])
    expect((await audit(one)).filter(({ event }) => event === "ran-again")).toMatchObject([entry]);

  // The new task can be run again in turn, from a step that it only has the result of, and outlives the original.
  await call("erase", { taskId: first.id });
  const third = await confirm(id, "mail", (await plan(id, "mail")).confirm);
  expect(await result(third.id)).toBe("look1 pay4 mail6");
  expect(await result((await confirm(id, "look", (await plan(id, "look")).confirm)).id)).toBe("look7 pay8 mail9");
});

test("the plan of a task that is itself a repeat lists what the first one did, too", async () => {
  const { step } = effects();
  let pay = () => {};
  const { ann, plan, again, until } = await serving(
    agentOf(
      "Desk",
      async (task) => `${await step(task, "look")} ${await step(task, "pay", pay)} ${await step(task, "mail")}`,
    ),
  );
  const first = await ann.send("go");
  pay = fail;
  const second = await again(first.id, "pay");
  await until(second, "FAILED");
  expect(listed(await plan(second, "pay"))).toEqual(['step "pay" done', 'step "mail" done']);
});

test("one confirmation starts one task, and a plan that has changed starts none", async () => {
  const { step, names } = effects();
  const { ann, plan, confirm, result, ids, call } = await serving(
    agentOf("Desk", async (task) => `${await step(task, "look")} ${await step(task, "pay")}`),
  );
  const { id } = await ann.send("go");
  const [ofPay, ofLook] = [await plan(id, "pay"), await plan(id, "look")];
  const started = await Promise.all([1, 2, 3].map(() => confirm(id, "pay", ofPay.confirm)));
  await result(started[0].id);
  started.push(await confirm(id, "pay", ofPay.confirm));
  expect(new Set(started.map((task) => task.id)).size).toBe(1);
  await expect(confirm(id, "look", ofLook.confirm)).rejects.toThrow(/not its present plan/);
  await expect(call(`tasks/${id}/rerun`, { step: "pay" })).rejects.toThrow(/either "dryRun"/);
  expect([names(), (await ids()).length]).toEqual([["look", "pay", "pay"], 2]);
  expect((await plan(id, "pay")).earlier).toEqual([started[0].id]);
});

test("the new task names itself in the original's audit if the request could not", async () => {
  const { step } = effects();
  const { ann, again, audit } = await serving(agentOf("Desk", (task) => step(task, "pay")));
  const { id } = await ann.send("go");
  const { apply } = TaskRepository.prototype;
  const spy = vi.spyOn(TaskRepository.prototype, "apply").mockImplementation(function (...given) {
    const isOfRequest = given[0] === id && new Error().stack.includes("rerun/rerun.ts");
    return isOfRequest ? Promise.reject(new Error("Down")) : apply.apply(this, given);
  });
  onTestFinished(() => spy.mockRestore());
  await expect(again(id, "pay")).rejects.toMatchObject({ status: 500 });
  await expect.poll(async () => (await audit(id)).map(({ event }) => event)).toContain("ran-again");
});

describe("an earlier approval", () => {
  const approving = (step, options = {}) =>
    agentOf("Desk", async (task) => {
      const { approved } = await task.approve("refund", "Pay 40?", options);
      const city = await task.ask("city", "Where?");
      if (!approved) return step(task, "apologize");
      return `${await step(task, "look")} ${await step(task, "pay")} ${city.text}`;
    });
  const answered = async ({ ann }, verdict = "yes") => {
    const { id } = await ann.send("go");
    await ann.send(verdict, { taskId: id });
    await ann.send("Rome", { taskId: id });
    return id;
  };

  test("is asked once more before any step runs, also across a restart, and other answers are kept", async () => {
    const { step, names } = effects();
    const store = newLocation({ lasts: true });
    const before = await serving(approving(step), { store });
    const first = await answered(before);
    expect((await before.plan(first, "pay")).askedAgain).toEqual(['approve "refund"']);
    const id = await before.again(first, "pay");
    expect(textOf((await before.ended(id, "INPUT_REQUIRED")).status.message)).toMatch(/done once already.*Pay 40\?$/s);
    await before.server.close();
    const { ann, result } = await serving(approving(step), { store });
    expect(names()).toEqual(["look", "pay"]);
    await ann.send("yes", { taskId: id });
    expect(await result(id)).toBe("look1 pay3 Rome");
  });

  test("that is refused ends the task, and one that was refused is not asked", async () => {
    const { step, names } = effects();
    const server = await serving(approving(step));
    const id = await server.again(await answered(server), "pay");
    await server.until(id, "INPUT_REQUIRED");
    await server.ann.send("no", { taskId: id });
    expect(textOf((await server.ended(id, "REJECTED")).status.message)).toMatch(/was not given again/);
    expect(names()).toEqual(["look", "pay"]);
    expect(await server.result(await server.again(await answered(server, "no"), "apologize"))).toBe("apologize4");
  });

  test("still needs a second person, and a resume does not get round it", async () => {
    const { step, names } = effects();
    let timeout = "1h";
    const { ann, bob, again, until, call, result } = await serving(
      agentOf("Desk", async (task) => {
        await task.approve("refund", "Pay 40?", { scope: "boss", timeout });
        return step(task, "pay");
      }),
    );
    const first = await ann.send("go");
    await bob.send("yes", { taskId: first.id });
    await until(first.id, "COMPLETED");
    timeout = "20ms";
    const timedOut = await again(first.id, "pay");
    await until(timedOut, "FAILED");
    timeout = "1h";
    const { id } = (await call(`tasks/${timedOut}/resume`, {})).task;
    await until(id, "INPUT_REQUIRED");
    await expect(ann.send("yes", { taskId: id })).rejects.toThrow();
    expect(names()).toEqual(["pay"]);
    await bob.send("yes", { taskId: id });
    expect(await result(id)).toBe("pay2");
  });
});

test("steps that ran beside the step keep their results, whichever ended first", async () => {
  const { step } = effects();
  const firstEnded = gate();
  const { ann, plan, again, result } = await serving(
    agentOf("Desk", async (task) => {
      const paid = await Promise.all([
        step(task, "pay").finally(firstEnded.open),
        step(task, "pay", () => firstEnded.opened),
        step(task, "pay", undefined, { input: 3 }),
      ]);
      return `${paid.join(" ")} ${await step(task, "mail")}`;
    }),
  );
  const { id } = await ann.send("go");
  const [first, second, third] = (await result(id)).split(" ");
  await expect(plan(id, "pay")).rejects.toThrow(/name of 3 steps.*"step:pay#1"/);
  expect(listed(await plan(id, "step:pay#1"))).toEqual(['step "pay" done', 'step "mail" done']);
  expect(await result(await again(id, "step:pay#1"))).toBe(`pay5 ${second} ${third} mail6`);
  expect(await result(await again(id, "step:pay#2"))).toBe(`${first} pay7 ${third} mail8`);
});

test("a timer that lost a race against the step starts anew", async () => {
  const { step } = effects();
  const { ann, plan, until } = await serving(
    agentOf("Desk", async (task) => {
      const timer = task.sleep("limit", "1s");
      await Promise.race([step(task, "look"), timer]);
      await timer;
    }),
  );
  const { id } = await ann.send("go");
  await until(id, "COMPLETED");
  const { kept, repeated } = await plan(id, "look");
  expect([kept, repeated.map(({ key }) => key)]).toEqual([0, ["step:look#1", "sleep:limit#1"]]);
});

test("a failed task can still be resumed, though not in bulk, and a resumed one is run again from its successor's record", async () => {
  const { runs, step } = effects();
  let isDown = true;
  const { ann, plan, again, result, call } = await serving(
    agentOf("Desk", async (task) => {
      const found = await step(task, "look", fail).catch(() => "nothing");
      return `${found} ${await step(task, "book")} ${await step(task, "pay", () => isDown && fail())} ${await step(task, "mail")}`;
    }),
  );
  const { id } = await ann.send("go");
  expect(listed(await plan(id, "pay"))).toEqual(['step "pay" failed']);
  isDown = false;
  expect(await result(await again(id, "pay"))).toBe("nothing book2 pay4 mail5");
  expect((await call("tasks?resumed=false")).tasks).toEqual([]);
  expect(await call("bulk", { action: "resume", filter: {} })).toMatchObject({ matched: 0 });
  const successor = (await call(`tasks/${id}/resume`, {})).task.id;
  expect(await result(successor)).toBe("nothing book2 pay6 mail7");
  expect([runs[3].key === runs[2].key, runs[5].key === runs[2].key]).toEqual([false, true]);
  expect((await plan(id, "mail")).taskId).toBe(successor);
  expect(await result(await again(id, "mail"))).toBe("nothing book2 pay6 mail8");
  expect(await result(await again(id, "pay"))).toBe("nothing book2 pay9 mail10");
  expect(await result(await again(id, "book"))).toBe("nothing book11 pay12 mail13");
});

test("it takes the newest code that fits, in which the step may have another input", async () => {
  const { step } = effects();
  const store = newLocation({ lasts: true });
  const version = (name, first, input) =>
    agentOf("Desk", {
      version: name,
      run: async (task) => `${name} ${await step(task, first)} ${await step(task, "pay", undefined, { input })}`,
    });
  const old = await serving(version("1", "look", 40), { store });
  const { id } = await old.ann.send("go");
  await old.server.close();
  for (const [agents, expected] of [
    [[version("2", "look", 41), version("1", "look", 40)], "2 look1 pay3"],
    [[version("3", "peek", 41), version("1", "look", 40)], "1 look1 pay4"],
  ]) {
    const { again, result, server } = await serving(agents, { store });
    expect(await result(await again(id, "pay"))).toBe(expected);
    await server.close();
  }
  const { plan } = await serving(version("3", "peek", 41), { store });
  await expect(plan(id, "pay")).rejects.toThrow(/no longer makes the calls/);
});

test("streamed text is cut at the step, also after a retry has rewritten it, and files and large results are kept", async () => {
  const { step } = effects();
  let round = 1;
  const { ann, again, ended, call, plan } = await serving(
    agentOf("Desk", async (task) => {
      const writes = (name, failsFirst = false) =>
        step(
          task,
          name,
          async ({ write, attempt }) => {
            await write("answer", `${name}${round}.${attempt} `);
            if (failsFirst && attempt === 1) await fail();
          },
          { retries: 1, backoff: 1 },
        );
      const large = await task.step("large", () => `${round}`.repeat(1_100_000));
      await task.file("list", Buffer.from(`bytes ${round}`), { mediaType: "text/plain" });
      await writes("a");
      await writes("b");
      await writes("c", true);
      return `${large.length} ${large[0]}`;
    }),
  );
  const { id } = await ann.send("go");
  round = 2;
  const second = await again(id, "b");
  await call("erase", { taskId: id });
  const [file, answer, result] = (await ended(second)).artifacts;
  expect([textOf(answer), textOf(result)]).toEqual(["a1.1 b2.1 c2.2 ", "1100000 1"]);
  expect(await (await fetch(file.parts[0].url)).text()).toBe("bytes 1");
  round = 3;
  const third = await again(second, "c");
  expect(textOf((await ended(third)).artifacts[1])).toBe("a1.1 b2.1 c3.2 ");
  await expect(plan(third, "b")).rejects.toThrow(`Run the task ${second} again instead`);
});

test("it gets the memory and the conversation as the original read them, or is refused", async () => {
  const { step } = effects();
  const { ann, again, result, plan } = await serving(
    agentOf("Desk", async (task) => {
      if (task.input.text === "forget") return task.memory.delete("turn 0");
      const said = await task.conversation();
      const [count = 0, turns] = [await task.memory.get("count"), await task.memory.list({ prefix: "turn" })];
      const paid = await step(task, "pay");
      await task.memory.set("count", count + 1);
      await task.memory.set(`turn ${count}`, paid);
      return `${said.length} ${count} ${[...turns.values()]} ${paid}`;
    }),
  );
  const { contextId } = await ann.send("one");
  const { id } = await ann.send("two", { contextId });
  await ann.send("three", { contextId });
  expect(listed(await plan(id, "pay"))).toEqual([
    'step "pay" done',
    'memory "set count" done',
    'memory "set turn 1" done',
  ]);
  expect(await result(await again(id, "pay"))).toBe("2 1 pay1 pay4");
  await ann.send("forget", { contextId });
  await expect(plan(id, "pay")).rejects.toThrow(/what memory "list turn" read has changed since/);
});

test("it gets the corrections that came after the step, and pays only for its own work", async () => {
  const { step } = effects();
  const [running, corrected] = [gate(), gate()];
  const { ann, again, result, call, until } = await serving(
    agentOf("Desk", {
      steerable: true,
      budget: { USD: 12 },
      async run(task) {
        await step(task, "look");
        await task.cost({ amount: 10, currency: "USD" });
        await step(task, "pay", () => [running.open(), corrected.opened][1]);
        await task.cost({ amount: 1, currency: "USD" });
        return (await task.messages()).map(({ text }) => text).join();
      },
    }),
  );
  const first = await ann.start("go");
  await running.opened;
  await ann.start("Not to Rome", { taskId: first.id });
  corrected.open();
  await until(first.id, "COMPLETED");
  const id = await again(first.id, "pay");
  expect(await result(id)).toBe("Not to Rome");
  expect((await call(`tasks/${id}`)).task.cost).toEqual({ USD: 1 });
});

test("it waits for an event of its own, and is refused where the sender has only the original's URL", async () => {
  const { step } = effects();
  const urls = [];
  const { ann, again, result, plan } = await serving(
    agentOf("Desk", async (task) => {
      const url = await task.eventUrl("paid");
      await step(task, "subscribe", () => urls.push(url));
      await step(task, "log");
      return `${await task.waitFor("paid")} ${await step(task, "ship")}`;
    }),
  );
  const post = async (count, body) => {
    await expect.poll(() => urls.length).toBe(count);
    expect((await fetch(urls.at(-1), { method: "POST", body })).ok).toBe(true);
  };
  const { id } = await ann.start("go");
  await post(1, "first");
  await result(id);
  await expect(plan(id, "log")).rejects.toThrow(/step "subscribe" may have given out the URL of the event "paid"/);
  expect(await result(await again(id, "ship"))).toBe("first ship4");
  const second = await again(id, "subscribe");
  await post(2, "second");
  expect(await result(second)).toBe("second ship7");
});

test("a credential is asked for again", async () => {
  const { ann, again, ended, result, plan } = await serving(
    agentOf("Desk", async (task) => {
      const token = await task.requireAuth("bank", "Sign in");
      return task.step("pay", () => `paid with ${token.length}`);
    }),
  );
  const give = async (id, credential) => {
    const [url] = JSON.stringify((await ended(id, "AUTH_REQUIRED")).status).match(/http:[^" \\]+/);
    const headers = { "content-type": "application/json" };
    await fetch(url, { method: "POST", headers, body: JSON.stringify({ credential }) });
    return result(id);
  };
  const { id } = await ann.send("go");
  expect(await give(id, "first-secret")).toBe("paid with 12");
  expect((await plan(id, "pay")).askedAgain).toEqual(['auth "bank"']);
  expect(await give(await again(id, "pay"), "the-second-secret")).toBe("paid with 17");
});

describe("in a chain", () => {
  const chain = async (child, options = () => ({})) => {
    const { step, names } = effects();
    const top = agentOf("Top", async (task) => {
      await step(task, "look");
      const { text } = await task.delegate("ship", "carrier", "go", options(task, step));
      return `${text} ${await step(task, "mail")}`;
    });
    const server = await serving([top, agentOf("Carrier", (task) => child(task, step))]);
    const ann = server.as("ann", "top");
    return { ...server, ann, names, result: (id) => server.result(id, ann) };
  };

  test("an earlier child is kept, a later one starts anew, and a child itself is refused", async () => {
    const { ann, again, result, plan, ids } = await chain((task, step) => step(task, "book"));
    const { id } = await ann.send("go");
    const [child] = await ids({ agent: "carrier" });
    await expect(plan(child, "book")).rejects.toThrow(`Run the parent ${id} again`);
    expect(listed(await plan(id, "look"))).toContain('delegate "ship" done');
    expect(await result(await again(id, "mail"))).toBe("book2 mail4");
    expect(await result(await again(id, "look"))).toBe("book6 mail7");
  });

  test("a child's approval is never kept", async () => {
    const { ann, plan, again, until, call, ids } = await chain(
      async (task) => `${(await task.approve("ok", "Ship?")).approved}`,
    );
    const { id } = await ann.send("go");
    await ann.send("yes", { taskId: id });
    await until(id, "COMPLETED");
    await expect(plan(id, "mail")).rejects.toThrow(/an approval was given in the child of delegate "ship"/);
    // As for a child on another server, only the parent's own audit is left.
    await call("erase", { taskId: (await ids({ agent: "carrier" }))[0] });
    await expect(plan(id, "mail")).rejects.toThrow(/an approval was given in the child/);
    await until(await again(id, "look"), "INPUT_REQUIRED");
  });

  test("a step that answers a child is refused", async () => {
    const { ann, plan, again, result } = await chain(
      async (task) => (await task.ask("city", "Where?")).text,
      (task, step) => ({ onInput: () => step(task, "decide") }),
    );
    const { id } = await ann.send("go");
    await expect(plan(id, "decide")).rejects.toThrow(/the child of delegate "ship" was waiting for an answer/);
    expect(await result(await again(id, "mail"))).toBe("decide2 mail4");
  });
});

test("it is refused for an open task, for a step that it lacks, and where a kept error ends the code first", async () => {
  const { step } = effects();
  const { ann, plan, call, again, until } = await serving(
    agentOf("Desk", async (task) => {
      if (task.input.text === "both")
        await Promise.all([step(task, "slow", () => gate().opened), step(task, "bad", fail)]);
      await step(task, "look");
      await task.ask("city", "Where?");
    }),
  );
  const open = await ann.send("go");
  await expect(plan(open.id, "look")).rejects.toThrow(/input-required.*Cancel it first/);
  await call(`tasks/${open.id}/cancel`, { reason: "Wrong" });
  await expect(plan(open.id, "lok")).rejects.toThrow(/is no step of this task, which has "step:look#1"/);
  await until(await again(open.id, "look"), "INPUT_REQUIRED");
  const { id } = await ann.send("both");
  await expect(plan(id, "slow")).rejects.toThrow(/with the error of step "bad" kept/);
  expect(listed(await plan(id, "bad"))).toEqual(['step "bad" failed', 'step "slow" unfinished']);
});
