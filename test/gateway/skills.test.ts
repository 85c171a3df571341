/** Rules by skill hold only for an upstream that runs the skill which a message names. */
import { expect, test } from "vitest";
import { obtainApprovals } from "../../src/integrations/gateway/approvals.ts";
import { refusal } from "../bindings/support/callers.ts";
import { agentOf, resultText, statusText } from "../delegation/support.ts";
import { serveForTest } from "../support/server.ts";
import { newLocation } from "../support/stores.ts";
import { callerAt, cardOf, gatewayOf, naming, skills, tokenOf, upstreamOf, withTokens } from "./support.ts";

const SKILLS = skills("quote", "pay", "close");
const RULES = { pay: { approval: { by: "managers" } }, close: { approval: { by: "legal" } } };
const callers = withTokens({
  ann: {},
  bob: { agents: ["up/quote", "up/close"] },
  max: { scopes: ["managers"] },
  lee: { scopes: ["legal"] },
});
const fileOf = (url, more = {}) => ({ agents: { up: { url, skills: RULES, ...more } }, callers });
const scopeOf = (task) => task.status.message?.metadata?.question?.scope;
const STEP = /bindsSkill: true/;

/** It does what the text says, whichever skill is named. */
const opaque = (heard = []) =>
  agentOf("Upstream", {
    skills: SKILLS,
    turns: {
      play({ message: { parts } }) {
        heard.push(parts[0].text);
        return { state: parts[0].text === "ask" ? "TASK_STATE_INPUT_REQUIRED" : "TASK_STATE_COMPLETED" };
      },
    },
  });
const serveUpstream = (agent, options = {}) => serveForTest(agent, { store: ":memory:", grpcPort: false, ...options });

test.each(["run", "reply"])("an Errand upstream with a %s does the skill that was allowed", async (kind) => {
  const code = { run: (task) => task.skill, reply: (_, { skill }) => skill }[kind];
  const { url } = await serveUpstream(agentOf("Upstream", { skills: SKILLS, route: () => "pay", [kind]: code }));
  const gateway = await gatewayOf(fileOf(url));
  const message = { messageId: "m", role: "ROLE_USER", parts: [{ text: "pay 9000" }], ...naming("quote") };
  const answer = await gateway.at("up", "bob").call("SendMessage", { message });
  expect([(answer.message ?? answer.task.artifacts[0]).parts[0].text, gateway.warnings]).toEqual(["quote", []]);
});

test("any other upstream gets the strictest rule, and the refusal and the log give the way out", async () => {
  const heard = [];
  const gateway = await gatewayOf(fileOf((await serveUpstream(opaque(heard))).url));
  const as = (name) => gateway.at("up", name);
  expect((await refusal(as("bob").send("pay 9000", naming("quote")))).message).toMatch(STEP);
  expect(gateway.warnings).toMatchObject([{ agent: "up", message: expect.stringMatching(STEP) }]);

  const task = await as("ann").send("pay 9000", naming("quote"));
  expect([scopeOf(task), statusText(task)]).toEqual(["managers", expect.stringContaining("may do any of its skills")]);
  expect(scopeOf(await as("max").send("yes", { taskId: task.id }))).toBe("legal");
  expect(heard).toEqual([]);
  await as("lee").send("yes", { taskId: task.id });
  expect(heard).toEqual(["pay 9000"]);
});

test("the file can vouch for an upstream, or distrust one", async () => {
  const vouched = await gatewayOf(fileOf((await serveUpstream(opaque())).url, { bindsSkill: true }));
  const task = await vouched.at("up", "bob").send("job", naming("quote"));
  expect([task.status.state, vouched.warnings]).toEqual(["TASK_STATE_COMPLETED", []]);
  const distrusted = await gatewayOf(fileOf((await upstreamOf({ skills: SKILLS })).url, { bindsSkill: false }));
  expect((await refusal(distrusted.at("up", "bob").send("job", naming("quote")))).message).toMatch(STEP);
});

test("a caller with only some skills can read and cancel a stored task of such an upstream, and not answer it", async () => {
  const [heard, store] = [[], newLocation({ lasts: true })];
  const { url } = await serveUpstream(opaque(heard));
  const first = await gatewayOf(fileOf(url, { bindsSkill: true }), { store });
  const { id } = await first.at("up", "bob").send("ask", naming("quote"));
  await first.close();
  const bob = (await gatewayOf(fileOf(url), { store })).at("up", "bob");
  expect((await refusal(bob.send("pay 9000", { taskId: id }))).message).toMatch(STEP);
  expect([(await bob.cancel(id)).status.state, heard]).toEqual(["TASK_STATE_CANCELED", ["ask"]]);
});

test("a task whose journal has only its approvals, as in the first release, goes on under those", async () => {
  const [heard, store] = [[], newLocation({ lasts: true })];
  const run = async (task) => {
    const approvals = await task.step("read the policy", () => [{ by: "legal", timeout: 60_000, self: false }]);
    await obtainApprovals(task, "up", approvals);
  };
  const old = await serveUpstream(agentOf("Up", { skills: SKILLS, standIn: true, run }), {
    store,
    tokens: { ann: tokenOf("ann") },
  });
  const { id: taskId } = await callerAt(old.url, "up", "ann").send("job", naming("close"));
  await old.close();
  const gateway = await gatewayOf(fileOf((await serveUpstream(opaque(heard))).url), { store });
  const { status } = await gateway.at("up", "lee").send("yes", { taskId });
  expect([status.state, heard]).toEqual(["TASK_STATE_COMPLETED", ["job"]]);
});

test("an upstream that stops keeping to the skill while a task waits for approval gets the strictest rule", async () => {
  const heard = [];
  const upstream = await upstreamOf({ skills: SKILLS });
  const gateway = await gatewayOf(fileOf(upstream.url, { refresh: "20ms" }));
  const as = (name) => gateway.at("up", name);
  const [anns, bobs] = await Promise.all(["ann", "bob"].map((name) => as(name).send("pay 9000", naming("close"))));
  upstream.redefine({ ...opaque(heard), version: "2" });
  await expect.poll(async () => (await cardOf(gateway, "up")).version).toBe("2");

  expect(scopeOf(await as("lee").send("yes", { taskId: anns.id }))).toBe("managers");
  const refused = await as("lee").send("yes", { taskId: bobs.id });
  expect([refused.status.state, statusText(refused)]).toEqual(["TASK_STATE_REJECTED", expect.stringMatching(STEP)]);
  expect(heard).toEqual([]);
  await as("max").send("yes", { taskId: anns.id });
  expect(heard).toEqual(["pay 9000"]);
});

test("after a restart, a stored task waits for the card of an upstream that is down, within its patience", async () => {
  const store = newLocation({ lasts: true });
  const upstream = await upstreamOf({ skills: SKILLS });
  const file = fileOf(upstream.url);
  file.agents.hasty = { ...file.agents.up, patience: "10ms" };
  const first = await gatewayOf(file, { store });
  const { id } = await first.at("up", "bob").send("job", naming("close"));
  const hasty = await first.at("hasty", "ann").send("job", naming("close"));
  await Promise.all([first.close(), upstream.close()]);

  const second = await gatewayOf(file, { store });
  const bob = second.at("up", "bob");
  await second.at("up", "lee").start("yes", { taskId: id });
  expect((await refusal(bob.send("more", { taskId: id }))).code).toBe("UNAVAILABLE");
  const failed = await second.at("hasty", "lee").send("yes", { taskId: hasty.id });
  expect([failed.status.state, failed.status.message.metadata.code]).toEqual(["TASK_STATE_FAILED", "UNREACHABLE"]);
  await upstreamOf({ skills: SKILLS }, { port: Number(new URL(upstream.url).port) });
  expect(resultText(await bob.until(id, "COMPLETED"))).toBe("Done: job");
});

test("the gateway's card marks the skills that its rules or its upstream stop for an approval", async () => {
  const own = [...SKILLS, { id: "refund", description: "Refunds", asksApproval: true }];
  const { url } = await serveUpstream(agentOf("Upstream", { skills: own, steerable: true, run: () => "Done" }));
  const { capabilities } = await cardOf(await gatewayOf(fileOf(url)), "up");
  const params = Object.fromEntries(capabilities.extensions.map((one) => [one.uri, one.params]));
  expect(params["urn:errand:approvals:v1"]).toEqual({ skills: ["pay", "close", "refund"] });
  // A stand-in passes no correction on.
  expect(params).not.toHaveProperty(["urn:errand:steering:v1"]);
});
