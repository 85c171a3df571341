/** The gateway and `task.delegate` understand the agents that the client does. */
import { expect, test } from "vitest";
import { connected } from "../client/support/clients.ts";
import { agentMessage, status, task } from "../client/support/mock.ts";
import { ANSWERING, ASKING, FAILING, REASON, serveStray, TIDE } from "../client/support/strays.ts";
import { agentOf, serving } from "../delegation/support.ts";
import { gatewayOf } from "./support.ts";

/** A child's progress is lost in a gap, so the default wait before a quiet stream is closed applies. */
const PATIENT = { delegation: { pollInterval: 100 } };

async function throughGateway(urls) {
  const gateway = await gatewayOf({ agents: Object.fromEntries(urls.map((url, at) => [`a${at}`, { url }])) }, PATIENT);
  return {
    logs: gateway.logs,
    send: async (at, options) => (await connected(`${gateway.url}/agents/a${at}`)).send("When?", options),
  };
}

async function throughParent(urls) {
  const parent = agentOf("Parent", async (task) => (await task.delegate("job", urls[task.input.text], "When?")).text);
  const { url, server } = await serving(parent, PATIENT);
  const client = await connected(url);
  return { logs: server.logs, send: (at, options) => client.send(String(at), options) };
}

async function outcomes(through, strays, read, options = {}) {
  const servers = await Promise.all(Object.values(strays).map(serveStray));
  const { send, logs } = await through(servers.map(({ url }) => url));
  const entries = Object.keys(strays).map(async (name, at) => [name, read(await send(at, options))]);
  return { seen: Object.fromEntries(await Promise.all(entries)), logs };
}

const each = (strays, value) => Object.fromEntries(Object.keys(strays).map((name) => [name, value]));
const WAYS = [
  ["the gateway", throughGateway],
  ["a parent", throughParent],
];

test("a parent gets each answer whole", async () => {
  expect((await outcomes(throughParent, ANSWERING, ({ text }) => text)).seen).toEqual(each(ANSWERING, TIDE));
});

test("so does the gateway, which also relays the events", async () => {
  const strays = Object.fromEntries(
    Object.entries(ANSWERING).filter(([name]) => /Message|history|progress|artifact|0\.2/.test(name)),
  );
  expect((await outcomes(throughGateway, strays, ({ text }) => text)).seen).toEqual(each(strays, TIDE));
}, 120_000);

test.each(WAYS)("%s fails with the agent's own words, and logs none of them", async (_, through) => {
  const { seen, logs } = await outcomes(through, FAILING, ({ state, status }) => `${state}: ${status}`);
  expect(seen).toEqual(each(FAILING, expect.stringMatching(new RegExp(`^failed: .*${REASON}`))));
  expect(JSON.stringify(seen)).not.toContain("127.0.0.1");
  expect(logs.filter((line) => JSON.stringify(line).includes(REASON))).toEqual([]);
});

test.each(WAYS)("%s passes a plain answer down", async (_, through) => {
  const { seen } = await outcomes(through, ASKING, ({ text }) => text, { onInput: () => "Dover" });
  expect(seen).toEqual(each(ASKING, "High tide at Dover"));
});

test.each([
  [TIDE, TIDE],
  ["Which port?", ""],
])("a child that ends between two sync attempts has its history read: %s", async (said, text) => {
  const ended = task("COMPLETED", undefined, { history: [agentMessage(said)] });
  const { url } = await serveStray({
    send: (call) => call.events({ task: task("WORKING") }),
    stored: ({ historyLength }) => (historyLength === 0 ? task("COMPLETED") : ended),
  });
  const gateway = await gatewayOf({ agents: { up: { url } } });
  expect((await (await connected(`${gateway.url}/agents/up`)).send("When?")).text).toBe(text);
});

test("an answer in a Message is not lost to the words that end the task", async () => {
  const end = {
    ...status("COMPLETED").statusUpdate,
    status: { state: "TASK_STATE_COMPLETED", message: agentMessage("Done") },
  };
  const send = (call) =>
    call.events({ task: task("WORKING") }, { message: agentMessage(TIDE) }, { statusUpdate: end }).end();
  const gateway = await throughGateway([(await serveStray({ send })).url]);
  expect((await gateway.send(0)).text).toBe(`${TIDE}\nDone`);
});
