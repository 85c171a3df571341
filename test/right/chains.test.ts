/** A resumed chain resumes its children. */
import { setImmediate as nextTurn } from "node:timers/promises";
import { Rejected } from "errand";
import { describe, expect, test } from "vitest";
import { task as wireTask } from "../client/support/mock.ts";
import { mockChild, newStore, serving } from "../delegation/support.ts";
import { childrenIn } from "../delegation/wire.ts";
import { agentOf, operated, ZOE } from "../operator/support.ts";
import { MODES, underTest } from "../support/agent.ts";
import { textOf } from "../support/rpc.ts";
import { gate } from "../support/server.ts";
import { changeable, expectHeld, newBank, resume } from "./support.ts";

const payer = (bank, more = {}) =>
  agentOf("Payer", {
    ...more,
    async run(task) {
      await task.approve("transfer", "Transfer?");
      const receipt = await task.step("transfer", bank.pay("alice"));
      await task.step("book", bank.pay("ledger"));
      return receipt;
    },
  });
const passOn = (name, to, options = undefined) =>
  agentOf(name, {
    ...(name === "Front" && { resume: true }),
    run: async (task) => (await task.delegate("on", to, "go", options)).text,
  });
const expectOnce = (bank) => {
  expect(bank.requests.map(({ payee }) => payee)).toEqual(["alice", "ledger", "ledger"]);
  expect(bank.keysOf("ledger")).toHaveLength(1);
};

describe.each(["in one server", "over three servers", "through a stand-in"])("a chain %s", (where) => {
  async function chain(bank) {
    const middle =
      where === "through a stand-in"
        ? agentOf("Middle", { standIn: true, run: (task) => task.forward("on", "payer") })
        : passOn("Middle", "payer");
    if (where === "in one server") return operated([passOn("Front", "middle"), middle, payer(bank)]);
    const last = await serving(payer(bank));
    const between = await serving(middle, { registry: { payer: last.url } });
    return operated(passOn("Front", "middle"), { registry: { middle: between.url } });
  }

  test.each(["caller", "operator"])("runs only the failed step when its %s resumes it", async (who) => {
    const bank = newBank("ledger");
    const { ann, call, until } = await chain(bank);
    const failed = await ann.send("yes", { taskId: (await ann.send("go")).id });
    expect(failed.status.state).toBe("TASK_STATE_FAILED");
    bank.down.clear();
    const { id } =
      who === "caller"
        ? await ann.send("again", { referenceTaskIds: [failed.id] })
        : (await call(`tasks/${failed.id}/resume`, {})).task;
    await until(id, "COMPLETED");
    expect(textOf((await ann.get(id)).artifacts[0])).toBe("receipt for alice");
    expectOnce(bank);
  });
});

describe.each(MODES)("%s", (_, mode) => {
  test("a child that was canceled for its sibling's failure goes on from where it was", async () => {
    const bank = newBank("bob");
    const waiter = agentOf("Waiter", async (task) => {
      await task.step("pay", bank.pay("alice"));
      return (await task.ask("more", "More?")).text;
    });
    const run = async (task) => {
      const late = task.sleep("later", "1h").then(() => task.step("pay", bank.pay("bob")));
      return (await Promise.all([task.delegate("wait", "waiter", "go"), late]))[0].text;
    };
    const agent = underTest({ resume: true, run }, { ...mode, agents: [waiter] });
    const task = await agent.send("go");
    await agent.advance("1h");
    bank.down.clear();
    expect((await agent.answer(await resume(agent, task), "no more")).text).toBe("no more");
    expect(bank.requests.map(({ payee }) => payee)).toEqual(["alice", "bob", "bob"]);
  });

  test("what onInput did for a question that was still open is not done again", async () => {
    let lookUps = 0;
    const asker = agentOf("Asker", async (task) => (await task.ask("address", "Where to?")).text);
    let broken = true;
    const run = async (task) => {
      const onInput = async () => {
        const address = await task.step("look up", () => `Rome ${++lookUps}`);
        if (broken) throw new Error("A bug in onInput");
        return address;
      };
      return (await task.delegate("ship", "asker", "go", { onInput })).text;
    };
    const agent = underTest({ resume: true, run }, { ...mode, agents: [asker] });
    const failed = await agent.send("go");
    broken = false;
    expect([failed.state, (await resume(agent, failed)).text, lookUps]).toEqual(["failed", "Rome 1", 1]);
  });

  test("a child that rejected its task after an effect does not repeat it", async () => {
    const bank = newBank();
    let refuses = true;
    const child = agentOf("Child", async (task) => {
      await task.step("pay", bank.pay("alice"));
      if (refuses) throw new Rejected("Not today");
      return "done";
    });
    const agent = underTest(passOn("Front", "child"), { ...mode, agents: [child] });
    const failed = await agent.send("go");
    refuses = false;
    expect([(await resume(agent, failed)).text, bank.requests.length]).toEqual(["done", 1]);
  });

  test("the relayed artifacts of a finished child stay with the successor", async () => {
    const bank = newBank("bob");
    const run = (task) =>
      task.delegate("draft", "child", "go", { relay: true }).then(() => task.step("pay", bank.pay("bob")));
    const agent = underTest({ resume: true, run }, { ...mode, agents: [agentOf("Child", () => "A draft")] });
    const failed = await agent.send("go");
    bank.down.clear();
    expect((await resume(agent, failed)).artifacts["draft/result"]?.text).toBe("A draft");
  });

  test("a fix may change the message to an agent that never got it, and not to one that did", async () => {
    const bank = newBank("ledger");
    const to = (target, words) => async (task) =>
      (await task.delegate("on", target, words, { onInput: () => "yes" })).text;
    const { agent, code } = changeable(to("nobody", "go"), { resume: true }, { ...mode, agents: [payer(bank)] });
    const first = await agent.send("go");
    code.run = to("payer", "go");
    const second = await resume(agent, first);
    expect(second.status).toContain("Payer failed");
    code.run = to("payer", "go on");
    expectHeld(await resume(agent, second), /has changed since it was recorded/);
  });
});

describe("a child that an operator has dealt with", () => {
  async function failedChain() {
    const bank = newBank("ledger");
    const desk = await operated([passOn("Front", "payer"), payer(bank)]);
    const { id } = await desk.ann.send("go");
    const [childId] = await desk.ids({ agent: "payer" });
    return { ...desk, bank, id, childId, again: () => desk.ann.send("again", { referenceTaskIds: [id] }) };
  }

  test("one that was resumed by itself gives its parent the result", async () => {
    const { ann, call, until, bank, id, childId, again } = await failedChain();
    await ann.send("yes", { taskId: id });
    bank.down.clear();
    await until((await call(`tasks/${childId}/resume`, {})).task.id, "COMPLETED");
    expect(textOf((await again()).artifacts[0])).toBe("receipt for alice");
    expectOnce(bank);
  });

  test("one that was canceled goes on for an operator, and not for the caller", async () => {
    const [forCaller, forOperator] = [await failedChain(), await failedChain()];
    for (const { call, until, id, childId } of [forCaller, forOperator]) {
      await call(`tasks/${childId}/cancel`, { reason: "Fraud" });
      await until(id, "FAILED");
    }
    expect((await forCaller.again()).status.message.metadata).toEqual({ held: true });
    await forOperator.until((await forOperator.call(`tasks/${forOperator.id}/resume`, {})).task.id, "INPUT_REQUIRED");
  });
});

describe("a child that cannot be resumed", () => {
  async function foreign(front = passOn("Front", "far")) {
    const far = { states: [], next: "TASK_STATE_FAILED" };
    const taskOf = (id) => ({ ...wireTask("WORKING"), id, status: { state: far.states[id] } });
    const child = await mockChild(
      {
        SendMessage: (call) => call.result({ task: taskOf(String(far.states.push(far.next) - 1)) }),
        GetTask: (call) => call.result(taskOf(call.params.id)),
      },
      {},
    );
    const desk = await operated(front, { registry: { far: child.url } });
    const failed = await desk.ann.send("go");
    far.next = "TASK_STATE_COMPLETED";
    return { ...desk, far, resumed: async () => (await desk.call(`tasks/${failed.id}/resume`, {})).task.id };
  }

  test("one of another SDK is sent again only on the operator's word", async () => {
    const { call, until, audit, far, resumed } = await foreign();
    const id = await resumed();
    for (const action of ["release", "resend"]) {
      await expect.poll(async () => (await call(`tasks/${id}`)).actions).toContain("resend");
      expect(far.states).toHaveLength(1);
      await call(`tasks/${id}/${action}`, {});
    }
    await until(id, "COMPLETED");
    expect(far.states).toHaveLength(2);
    expect(await audit(id)).toContainEqual(expect.objectContaining({ event: "resent", by: ZOE }));
  });

  test("one that has completed after all is taken as it is", async () => {
    const { until, far, resumed } = await foreign();
    far.states[0] = "TASK_STATE_COMPLETED";
    await until(await resumed(), "COMPLETED");
    expect(far.states).toHaveLength(1);
  });

  test("to resume its stand-in is that word", async () => {
    const { until, far, resumed } = await foreign(
      agentOf("Front", { standIn: true, run: (task) => task.forward("on", "far") }),
    );
    await until(await resumed(), "COMPLETED");
    expect(far.states).toHaveLength(2);
  });

  test.each(["has resume: false", "has been erased"])("one that %s holds its parent", async (why) => {
    const bank = newBank("ledger");
    const far = await operated(payer(bank, why === "has been erased" ? {} : { resume: false }));
    const registry = { payer: { card: far.server.url, auth: `Bearer ${"ann".padEnd(32, "x")}` } };
    const { ann } = await operated(passOn("Front", "payer"), { registry });
    const failed = await ann.send("yes", { taskId: (await ann.send("go")).id });
    if (why === "has been erased") await far.call("erase", { caller: "ann" });
    const { status } = await ann.send("again", { referenceTaskIds: [failed.id] });
    expect([textOf(status.message), bank.requests.length]).toEqual([expect.stringContaining("cannot be resumed"), 2]);
  });

  test("nobody resumes a task that is not their own child", async () => {
    const bank = newBank("ledger");
    const { ann, bob, as, ids } = await operated([payer(bank), passOn("Front", "payer")]);
    const direct = await ann.send("yes", { taskId: (await ann.send("go")).id });
    await as("ann", "front").send("yes", { taskId: (await as("ann", "front").send("go")).id });
    const [childId] = await ids({ agent: "payer" });
    for (const [caller, resumes] of [
      [ann, direct.id],
      [bob, direct.id],
      [ann, childId],
    ]) {
      await expect(caller.send("go", { metadata: { "urn:errand:delegation:v1": { resumes } } })).rejects.toThrow(
        "not known here",
      );
    }
  });
});

test("a cancel that comes just as a delegation starts leaves no child open", async () => {
  const store = newStore();
  const [reached, proceed] = [gate(), gate()];
  const front = passOn("Front", "child");
  // The child's policy is asked between the mark that the message is sent and the child's first write.
  const authorize = ({ agent, action }) =>
    agent !== "child" || action !== "send" || (reached.open() ?? proceed.opened.then(() => false));
  const { start, cancel, server } = await serving([front, agentOf("Child", () => "done")], { store, authorize });
  const { id } = await start("go");
  await reached.opened;
  const canceling = await cancel(id);
  proceed.open();
  await expect.poll(async () => (await childrenIn(store)).map(({ closed }) => closed)).toEqual(["none"]);
  expect([canceling.status.state, server.warnings.filter(({ level }) => level === "error")]).toEqual([
    "TASK_STATE_CANCELED",
    [],
  ]);
});

test("nor does one at any other moment of that start", async () => {
  const child = agentOf("Child", (task) => task.ask("a", "A?"));
  const agent = underTest(passOn("Front", "child"), { agents: [child] });
  await agent.send("once, so that all is loaded");
  for (let turns = 0; turns < 20; turns++) {
    const task = await agent.start("go");
    for (let turn = 0; turn < turns; turn++) await nextTurn();
    await agent.cancel(task);
  }
  expect(agent.logs.map(({ message }) => message)).toEqual([]);
});
