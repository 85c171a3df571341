/** What passes between a caller and an executor or another server's agent stays out of the store's plain text and the log. */
import { fromExecutor } from "errand/integrations";
import { describe, expect, test } from "vitest";
import { newStore, portOf } from "../delegation/support.ts";
import { wire } from "../delegation/wire.ts";
import { CARD, executorOf, said } from "../executor/executors.ts";
import { serveOfficial } from "../executor/official.ts";
import { agentOf, operated } from "../operator/support.ts";
import { everythingIn, recordsIn } from "../support/stores.ts";

const standIn = (approval) =>
  agentOf("Front", {
    standIn: true,
    async run(task) {
      if (approval) await task.approve("forward", "Forward it?", { scope: "boss" });
      await task.forward("on", "far");
    },
  });
const passOn = (name, to) => agentOf(name, async (task) => void (await task.delegate("on", to, "go")));

/** Each gives the agents and the options of a server that reaches the executor. */
const WAYS = {
  "an executor": async (executor) => [fromExecutor(executor, CARD), {}],
  "a stand-in": async (executor) => [standIn(), await registryOf(executor)],
  "a chain": async (executor) => [[passOn("Front", "middle"), passOn("Middle", "far")], await registryOf(executor)],
};
const registryOf = async (executor) => ({ registry: { far: (await serveOfficial(executor)).url } });

const TOKEN = "tok-4f9a1c77e2";
const signingIn = () =>
  executorOf((out, { task }) => {
    out.open();
    out.status(task ? "COMPLETED" : "AUTH_REQUIRED", task ? "Welcome" : "Send your token");
  });

describe.each(Object.keys(WAYS))("with %s", (way) => {
  test("a credential that is sent as a message arrives, and is kept nowhere", async () => {
    const [executor, store] = [signingIn(), newStore()];
    const [agents, options] = await WAYS[way](executor);
    const { ann, server, call } = await operated(agents, { ...options, store, captureContent: true });
    const { id } = await ann.send("go");
    const done = await ann.send(TOKEN, { taskId: id, metadata: { again: TOKEN } });
    expect([done.status.state, said(executor.calls[1].userMessage)]).toEqual(["TASK_STATE_COMPLETED", TOKEN]);
    expect(done.history.filter(({ role }) => role === "ROLE_USER").at(-1).parts).toEqual([{ text: "[credential]" }]);
    const seen = JSON.stringify([done, server.logs, await call(`tasks/${id}/audit`)]) + (await everythingIn(store));
    expect([
      seen.includes(TOKEN),
      (await recordsIn(store)).flatMap(({ features: { credentials = [] } }) => credentials),
    ]).toEqual([false, []]);
  });

  test.each([false, true])(
    "the words of a failure are logged only with captureContent (%s)",
    async (captureContent) => {
      const failing = executorOf((out) => out.snapshot("FAILED", "No account for Zoë Quist"));
      const [agents, options] = await WAYS[way](failing);
      const { ann, server } = await operated(agents, { ...options, captureContent });
      expect(JSON.stringify((await ann.send("go")).status)).toContain("Zoë Quist");
      expect(server.logs).toContainEqual(expect.objectContaining({ state: "failed" }));
      expect(JSON.stringify(server.logs).includes("Quist")).toBe(captureContent);
    },
  );
});

test("a credential waits encrypted through an outage and a restart, and an earlier approver never reads it", async () => {
  const [executor, store] = [signingIn(), newStore()];
  const line = await wire();
  line.port = portOf((await serveOfficial(executor, line.url)).url);
  const options = { store, registry: { far: line.url } };
  const first = await operated(standIn(true), options);
  const { id } = await first.ann.send("go");
  await first.bob.send("yes", { taskId: id });
  line.down = true;
  await first.ann.start(TOKEN, { taskId: id });
  expect(JSON.stringify(await first.bob.get(id)) + (await everythingIn(store))).not.toContain(TOKEN);
  await first.server.close();

  line.down = false;
  const second = await operated(standIn(true), options);
  await second.until(id, "COMPLETED");
  expect(said(executor.calls[1].userMessage)).toBe(TOKEN);
});

test("a skill that a stand-in forwards is the one that runs, whatever route makes of the text", async () => {
  const skills = ["quote", "pay"].map((id) => ({ id, description: id }));
  const refunds = agentOf("Refunds", { skills, route: ({ text }) => text.split(" ")[0], run: (task) => task.skill });
  const front = agentOf("Front", { skills, standIn: true, run: (task) => task.forward("on", "refunds") });
  const { as } = await operated([front, refunds]);
  const ran = async (agent, fields) => (await as("ann", agent).send("pay 9000", fields)).artifacts[0].parts[0].text;
  const naming = { metadata: { skillId: "quote" } };
  expect([await ran("front", naming), await ran("front", {}), await ran("refunds", naming)]).toEqual([
    "quote",
    "pay",
    "pay",
  ]);
});
