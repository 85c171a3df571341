import { createPushReceiver } from "errand";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { listen } from "../client/support/sockets.ts";
import { gate } from "../support/server.ts";
import { HOOK, ISSUER, newKey, post, recording, signed, TOKEN, update } from "./support.ts";

const key = await newKey();
const other = await newKey();
const jwks = { keys: [key.jwk] };
const now = () => Math.floor(Date.now() / 1000);

function expecting(options = {}) {
  const made = recording({ url: HOOK, token: TOKEN, issuer: ISSUER, jwks, ...options });
  made.receiver.expect("t1");
  return { ...made, send: async (changes = {}) => post(made.receiver, await signed(key, changes)) };
}

async function withHeaders(headers) {
  const sound = await signed(key);
  return { ...sound, headers: { ...sound.headers, ...headers } };
}

test.each([
  ["another token", "401 wrong-token", () => withHeaders({ "a2a-notification-token": `${TOKEN}x` })],
  ["no token", "401 wrong-token", async () => ({ ...(await signed(key)), headers: {} })],
  ["no signature", "401 unsigned", () => withHeaders({ "errand-notification-signature": "" })],
  ["a signature that is no JWT", "401 forged", () => withHeaders({ "errand-notification-signature": "a.b.c" })],
  ["another key", "401 forged", () => signed(other)],
  ["a key that it brings along", "401 forged", () => signed(other, { header: { jwk: other.jwk } })],
  [
    "a shared secret",
    "401 forged",
    () => signed({ ...key, privateKey: Buffer.alloc(32) }, { header: { alg: "HS256" } }),
  ],
  ["another type of JWT", "401 forged", () => signed(key, { header: { typ: "JOSE" } })],
  ["another issuer", "401 forged", () => signed(key, { iss: "http://127.0.0.1:3" })],
  ["another audience", "401 forged", () => signed(key, { aud: `${HOOK}2` })],
  ["no seq", "401 forged", () => signed(key, { seq: undefined })],
  ["an old signature", "401 stale", () => signed(key, { iat: now() - 600 })],
  ["an expired signature", "401 stale", () => signed(key, { exp: now() - 120 })],
  ["a signature from the future", "401 stale", () => signed(key, { iat: now() + 600 })],
  ["another body", "401 altered", async () => ({ ...(await signed(key)), body: JSON.stringify(update("FAILED")) })],
  ["a signature about another task", "401 altered", () => signed(key, { taskId: "t2" })],
  [
    "a task that is not expected",
    "404 unknown-task",
    () => signed(key, { event: update("WORKING", { taskId: "t2" }) }),
  ],
  ["a body that is no JSON", "400 malformed", () => signed(key, { event: "{" })],
  ["a body that is no event", "400 malformed", () => signed(key, { event: "[]" })],
  ["a body over the limit", "413 too-large", () => signed(key, { event: " ".repeat(2001) })],
  ["a body that nests too deep", "413 too-large", () => signed(key, { event: "[".repeat(300) + "]".repeat(300) })],
  ["another method", "405 wrong-method", async () => ({ ...(await signed(key)), method: "PUT" })],
])("a notification with %s gets %s, and the sound one after it is handled", async (_, answer, make) => {
  const { receiver, got, logs, send } = expecting({ maxBodyBytes: 2000 });
  expect(await post(receiver, await make())).toBe(answer);
  expect(got).toEqual([]);
  expect(await send()).toBe("200 handled");
  expect(got).toMatchObject([{ taskId: "t1", seq: 1, configId: "p1", event: { statusUpdate: { contextId: "c1" } } }]);
  expect(logs).toMatchObject([{ level: "warn" }]);
  expect(JSON.stringify(logs)).not.toContain(TOKEN);
});

test("a body with no end is given up", async () => {
  const body = new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(65_536)) });
  expect(await post(expecting().receiver, { ...(await signed(key)), body, duplex: "half" })).toBe("413 too-large");
});

test("a replay is refused, and a redelivery or a late one is acknowledged and dropped", async () => {
  const { receiver, got, send } = expecting();
  const first = await signed(key, { seq: 3 });
  expect(await post(receiver, first)).toBe("200 handled");
  expect(await post(receiver, first)).toBe("409 replayed");
  expect(await send({ seq: 3 })).toBe("200 duplicate");
  expect(await send({ seq: 9 })).toBe("200 handled");
  expect(await send({ seq: 5 })).toBe("200 out-of-order");
  expect(await send({ seq: 5, configId: "p2" })).toBe("200 handled");
  expect(got.map(({ seq }) => seq)).toEqual([3, 9, 5]);
});

test("redeliveries wait for a slow handler, up to a bound, and are not handled again", async () => {
  const { open, opened } = gate();
  const { got, send } = expecting({ onNotification: () => opened });
  const answers = Array.from({ length: 17 }, () => send());
  expect(await Promise.race(answers)).toBe("503 unavailable");
  open();
  expect((await Promise.all(answers)).filter((answer) => answer === "200 duplicate")).toHaveLength(15);
  expect(got).toHaveLength(1);
});

test("what a handler throws goes to the log, and not to the sender", async () => {
  const { receiver, logs } = expecting({ onNotification: ({ getTask }) => getTask() });
  const response = await receiver.fetch(new Request(HOOK, { method: "POST", ...(await signed(key)) }));
  expect([response.status, await response.json()]).toEqual([
    500,
    { outcome: "failed", message: "The handler failed." },
  ]);
  expect(logs).toMatchObject([
    { level: "error", taskId: "t1", error: { message: expect.stringMatching(/nobody to ask/) } },
  ]);
});

test("the tasks that have ended are forgotten first, and then the quietest", async () => {
  const { receiver, send } = expecting({ maxTasks: 2 });
  const hear = (taskId, state, seq) => send({ event: update(state, { taskId }), seq });
  receiver.expect("t2");
  await hear("t2", "COMPLETED", 1);
  receiver.expect("t3");
  expect([await hear("t2", "COMPLETED", 1), await hear("t1", "WORKING", 1)]).toEqual([
    "404 unknown-task",
    "200 handled",
  ]);
  receiver.expect("t4");
  expect([await hear("t3", "WORKING", 1), await hear("t1", "WORKING", 2)]).toEqual(["404 unknown-task", "200 handled"]);
});

test("isExpected vouches for the tasks that the receiver was not told of", async () => {
  const { send } = expecting({ isExpected: async (id) => id === "t2" });
  expect(await send({ event: update("WORKING", { taskId: "t2" }) })).toBe("200 handled");
  expect(await send({ event: update("WORKING", { taskId: "t3" }) })).toBe("404 unknown-task");
});

describe("a notification that overtakes its send", () => {
  async function overtaking() {
    const asked = gate();
    const response = gate();
    const { receiver, send } = expecting({ isExpected: () => asked.open() });
    const sending = receiver.expect(response.opened);
    const answer = send({ event: update("WORKING", { taskId: "t2" }) });
    await asked.opened;
    await new Promise(setImmediate);
    return { answer, sending, respond: response.open };
  }

  test.each([
    [{ task: { id: "t2" } }, "200 handled"],
    [{ task: { id: "t3" } }, "404 unknown-task"],
    [{ message: {} }, "404 unknown-task"],
  ])("waits for the response %j, and gets %s", async (response, expected) => {
    const { answer, sending, respond } = await overtaking();
    respond(response);
    expect([await sending, await answer]).toEqual([response, expected]);
  });

  test("is put off if the response does not come", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => vi.useRealTimers());
    const { answer } = await overtaking();
    vi.runAllTimers();
    expect(await answer).toBe("503 unavailable");
  });
});

test("keys come from the issuer alone: through an outage and a rotation, and never from where a JWT points", async () => {
  const asked = [];
  let published;
  const { url } = await listen((request, response) => {
    asked.push(request.url);
    const keys = request.url === "/elsewhere" ? [other.jwk] : published;
    response.writeHead(keys ? 200 : 500).end(JSON.stringify({ keys }));
  });
  const { receiver, send } = expecting({ issuer: url, jwks: undefined });
  expect(await send({ iss: url })).toBe("503 unavailable");
  published = [key.jwk];
  await expect.poll(() => send({ iss: url })).toBe("200 handled");
  expect(await post(receiver, await signed(other, { iss: url, header: { jku: `${url}/elsewhere` } }))).toBe(
    "401 forged",
  );
  const next = await newKey("k2");
  published = [next.jwk];
  await expect.poll(async () => post(receiver, await signed(next, { iss: url, seq: 2 }))).toBe("200 handled");
  expect(asked).toEqual(Array(3).fill("/.well-known/jwks.json"));
});

test("a challenge is echoed only with the token, and only if it is a plain word", async () => {
  const { receiver } = expecting();
  const ask = (value, token) =>
    receiver.fetch(new Request(`${HOOK}?validationToken=${value}`, { headers: { "x-a2a-notification-token": token } }));
  expect(await (await ask("abc-1", TOKEN)).text()).toBe("abc-1");
  expect([(await ask("abc-1", "other")).status, (await ask("<b>", TOKEN)).status]).toEqual([401, 400]);
});

test("allowUnsigned does not let a signing agent's notifications go without a signature", async () => {
  const { receiver } = expecting({ allowUnsigned: true });
  expect(await post(receiver, await withHeaders({ "errand-notification-signature": "" }))).toBe("401 unsigned");
});

test("unsigned notifications are judged by their content and their time", async () => {
  const { receiver } = expecting({ issuer: undefined, jwks: undefined, allowUnsigned: true });
  const at = (state, second) => update(state, { timestamp: `2030-01-01T00:00:0${second}Z` });
  const chunk = { artifactUpdate: { taskId: "t1", append: true, artifact: { parts: [{ text: "ha" }] } } };
  for (const [event, expected] of [
    [at("WORKING", 2), "200 handled"],
    [chunk, "200 handled"],
    [chunk, "200 handled"],
    [at("WORKING", 2), "200 duplicate"],
    [at("SUBMITTED", 1), "200 out-of-order"],
    [at("COMPLETED", 1), "200 handled"],
    [at("WORKING", 3), "200 out-of-order"],
    [{ message: { parts: [] } }, "400 malformed"],
  ]) {
    const headers = { authorization: `Bearer ${TOKEN}` };
    expect(await post(receiver, { headers, body: JSON.stringify(event) })).toBe(expected);
  }
});

test.each([
  [{}, /give it an agent or an issuer.*allowUnsigned/],
  [{ url: "/hook", issuer: ISSUER }, /url must be an http or https URL/],
  [{ issuer: ISSUER, token: "short" }, /token must be at least 16/],
  [{ allowUnsigned: true, token: false }, /anyone could notify/],
  [{ allowUnsigned: true, jwks }, /need their issuer/],
  [{ issuer: ISSUER, jwks: { keys: [{ ...key.jwk, d: "secret" }] } }, /public keys/],
  [{ agent: ISSUER }, /a client from connect/],
  [{ issuer: ISSUER, onNotify() {} }, /no option "onNotify"/],
])("bad options are refused with the reason (%#)", (options, message) => {
  expect(() => createPushReceiver({ url: HOOK, ...options })).toThrow(message);
});
