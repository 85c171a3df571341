/** What a check does to an agent and with the user's credentials, whatever it finds. */
import { defineAgent } from "errand";
import { expect, test, vi } from "vitest";
import { rpc } from "../support/rpc.ts";
import { gate, serveForTest } from "../support/server.ts";
import { AUTH, brokenAgent, check, listen, probesOf, rpcError, rulesOf, TIDES, TOKEN } from "./support.ts";

const states = async (url) => (await rpc(url).call("ListTasks", {})).tasks.map(({ status }) => status.state);
const cardOf = async (url) =>
  (await fetch(`${url}/.well-known/agent-card.json`, { headers: { "a2a-version": "1.0" } })).json();

test("without --send no message is sent, and no webhook is registered with it either", async () => {
  const { url, calls } = await brokenAgent({
    card: (card) => Object.assign(card.capabilities, { pushNotifications: true }),
  });
  const report = await check(url, { origin: "https://app.example" });
  expect(calls.filter(({ path, body }) => /message/i.test(`${path} ${body}`))).toEqual([]);
  expect(probesOf(report.skipped, "JSONRPC 1.0")).toEqual(["send", "stream", "buffering", "cancel"]);

  await check(url, { send: true });
  expect(calls.filter(({ body }) => body?.includes("Brest"))).toHaveLength(6);
  expect(calls.filter(({ body }) => body?.includes('"url"'))).toEqual([]);
});

test("--offline calls nothing that the card names", async () => {
  const { url, calls } = await brokenAgent();
  const report = await check(await cardOf(url), { offline: true });
  expect(calls).toHaveLength(1);
  expect(report).toMatchObject({ ok: true, passed: [{ probe: "lint" }], skipped: { length: 3 } });
});

test.each([
  ["waits for an answer", { send: "ask" }],
  ["outlasts the probe", { send: "sleep", callTimeout: "3s" }],
])("a task that %s is canceled, on every binding", async (_, options) => {
  const { url } = await serveForTest(defineAgent(TIDES));
  const report = await check(url, options);
  expect(report.findings).toEqual([]);
  expect(await states(url)).toEqual(Array(8).fill("TASK_STATE_CANCELED"));
});

test("a check that is stopped cancels its tasks first", async () => {
  const { url } = await serveForTest(defineAgent(TIDES));
  const stop = new AbortController();
  const streaming = gate();
  const onWire = ({ text }) => text?.includes("statusUpdate") && streaming.open();
  const checking = check(url, { send: "sleep", transport: "rest", signal: stop.signal, onWire });
  await streaming.opened;
  // The event has been heard, but not yet read.
  await new Promise(setImmediate);
  stop.abort(new Error("Enough"));
  await expect(checking).rejects.toThrow("Enough");
  expect(await states(url)).toEqual(Array(2).fill("TASK_STATE_CANCELED"));
});

test("credentials go to another origin only when it is allowed", async () => {
  const other = await brokenAgent({ options: { tokens: { ada: TOKEN } } });
  const { supportedInterfaces } = await cardOf(other.url);
  const { url } = await brokenAgent({
    options: { tokens: { ada: TOKEN } },
    card: (card) => Object.assign(card, { supportedInterfaces }),
  });
  const report = await check(url, { auth: AUTH });
  expect(other.calls).toHaveLength(1);
  expect(report.findings).toEqual([]);
  expect(report.skipped.at(-1).reason).toContain("--allow-origin");

  const allowed = await check(url, { auth: AUTH, allowOrigins: [other.url] });
  expect(probesOf(allowed.passed, "JSONRPC 1.0")).toContain("errors");
});

test("a card from another machine is not followed to this one", async () => {
  const { url, calls } = await brokenAgent();
  const card = await cardOf(url);
  const headers = { etag: '"1"', "cache-control": "max-age=1" };
  const fetch = vi.fn(async () => Response.json(card, { headers }));
  const report = await check("https://tides.example", { fetch });
  expect(rulesOf(report)).toEqual(["loopback-address"]);
  expect([fetch.mock.calls.length, calls.length]).toEqual([1, 1]);
});

test("a token that the agent echoes is not in the report", async () => {
  const { url } = await brokenAgent({
    options: { tokens: { ada: TOKEN } },
    tamper: ({ method, headers }, next) =>
      method === "ListTasks" ? rpcError(-32603, headers.get("authorization")) : next(),
  });
  const report = await check(url, { auth: AUTH });
  expect(report.findings[0].message).toContain("Bearer ***");
  expect(JSON.stringify(report)).not.toContain(TOKEN);
});

test.each([
  ["a version that the client does not speak", (one) => ({ ...one, protocolVersion: "0.1" }), "does not speak"],
  ["0.3 on HTTP+JSON", (one) => ({ ...one, protocolBinding: "HTTP+JSON", protocolVersion: "0.3" }), "does not speak"],
])("%s is skipped, and neither passed nor faulted", async (_, change, reason) => {
  const { url } = await brokenAgent({
    card: (card) => Object.assign(card, { supportedInterfaces: [change(card.supportedInterfaces[0])] }),
  });
  const report = await check(url);
  expect(report.findings).toEqual([]);
  expect(report.passed.filter(({ where }) => where !== "card")).toEqual([]);
  expect(report.skipped.at(-1)).toMatchObject({ probe: "all", reason: expect.stringContaining(reason) });
});

test.each([
  ["a required extension", { extensions: [{ uri: "urn:tides:v1", required: true }] }, "--extension"],
  ["a type that it does not take", { inputModes: ["image/png"] }, "another text"],
  ["no example", { skills: undefined }, "no example"],
])("a send to an agent with %s is skipped", async (_, agent, reason) => {
  const report = await check((await brokenAgent({ agent })).url, { send: true });
  expect(report.ok).toBe(true);
  expect(report.skipped.find(({ probe }) => probe === "send").reason).toContain(reason);
});

test("an agent that takes only JSON is sent data", async () => {
  const { url, calls } = await brokenAgent({ agent: { inputModes: ["application/json"] } });
  await check(url, { send: '{"port":"Brest"}' });
  const { params } = JSON.parse(calls.find(({ method }) => method === "SendMessage").body);
  expect(params.message.parts).toEqual([{ data: { port: "Brest" } }]);
});

test("a port where nobody listens, and a server that never answers, are each no answer", async () => {
  const [closed, mute] = [await listen(), await listen(() => {})];
  const card = await cardOf((await brokenAgent()).url);
  await closed.close();
  const supportedInterfaces = [
    { url: closed.url, protocolBinding: "JSONRPC", protocolVersion: "1.0" },
    { url: closed.url, protocolBinding: "GRPC", protocolVersion: "1.0" },
    { url: mute.url, protocolBinding: "HTTP+JSON", protocolVersion: "1.0" },
  ];
  const report = await check({ ...card, supportedInterfaces }, { callTimeout: "1s" });
  expect(report.findings.map(({ rule }) => rule)).toEqual(Array(3).fill("no-answer"));
  expect(probesOf(report.passed, "")).toEqual(["lint"]);
});

test("only so many of a card's interfaces are probed", async () => {
  const { url, calls } = await brokenAgent({
    tamper: (call, next) => (call.path.startsWith("/copy") ? new Response("", { status: 404 }) : next()),
  });
  const copy = (_, index) => ({ url: `${url}/copy/${index}`, protocolBinding: "JSONRPC", protocolVersion: "1.0" });
  const report = await check({ ...(await cardOf(url)), supportedInterfaces: Array.from({ length: 500 }, copy) });
  expect(new Set(calls.slice(1).map(({ path }) => path)).size).toBe(8);
  expect(report.skipped[0].reason).toBe("only the first 8 of its 500 interfaces are probed");
});
