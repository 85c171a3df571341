import { A2AError, defineAgent } from "errand";
import { describe, expect, test } from "vitest";
import { BINDINGS, refusal, serveOn, TOKENS } from "../bindings/support/callers.ts";
import { collect, textOf, userMessage } from "../support/rpc.ts";
import { gate } from "../support/server.ts";
import { adapted, echo, HANDLER_TOKEN, handlerFor, MIB, never, says, status } from "./support.ts";

const ask = async (desk, content = "Hi", fields = {}) =>
  (await desk.call("SendMessage", { message: userMessage(content, fields) })).message;

test("the handler gets the message and its own token, and nothing of the caller's credentials", async () => {
  const parts = [{ text: "🌊" }, { data: { a: [1, null] } }, { raw: "AP8=", filename: "a.bin" }];
  const desk = await adapted(() => ({ role: "ROLE_AGENT", parts }), { token: HANDLER_TOKEN }, { tokens: TOKENS });
  const fields = { messageId: "m1", contextId: "c1", metadata: { skillId: "desk" } };
  expect(await ask(desk, parts, fields)).toMatchObject({ role: "ROLE_AGENT", contextId: "c1", parts });

  const [{ body, headers }] = desk.handler.calls;
  expect(body).toEqual({ message: userMessage(parts, fields), contextId: "c1" });
  expect(headers).toMatchObject({
    authorization: `Bearer ${HANDLER_TOKEN}`,
    "content-type": "application/json",
    "errand-caller": "tenant=default&subject=alice",
  });
  expect(headers).not.toHaveProperty("idempotency-key");
  expect(JSON.stringify(headers)).not.toContain(TOKENS.alice);
});

test("it makes no task, offers no push, and takes a repeated message as a new one", async () => {
  const desk = await adapted(() => says("Which day?", { inputRequired: true }));
  const [first] = [await ask(desk, "Hi", { messageId: "m1" }), await ask(desk, "Hi", { messageId: "m1" })];
  expect(textOf(first)).toBe("Which day?");
  expect(desk.handler.calls.map(({ body }) => body.contextId)).toEqual([first.contextId, expect.any(String)]);
  expect((await desk.list()).tasks).toEqual([]);
  const { capabilities } = await (await fetch(`${desk.server.url}/.well-known/agent-card.json`)).json();
  expect(capabilities).toEqual({
    streaming: true,
    pushNotifications: false,
    extendedAgentCard: false,
    extensions: [expect.objectContaining({ uri: "urn:errand:files:v1" })],
  });
});

test("a protocol error from any other agent's reply is a failed task", async () => {
  const reply = () => Promise.reject(new A2AError("UNAVAILABLE", "A peer is down."));
  const desk = await serveOn("JSONRPC", defineAgent({ name: "Desk", description: "Answers", reply }));
  expect((await desk.send("Hi")).status).toMatchObject({
    state: "TASK_STATE_FAILED",
    message: says("A peer is down."),
  });
});

describe.each(BINDINGS)("on %s", (binding) => {
  test("a stream is one Message", async () => {
    const desk = await adapted(echo, {}, { binding });
    expect(await collect(await desk.stream("Hi"))).toMatchObject([{ message: says("You said: Hi") }]);
  });

  test.each([
    ["is down", undefined, "UNAVAILABLE", /cannot be reached \(ECONNREFUSED\)/],
    ["is slow", never, "INTERNAL_ERROR", /did not answer within 50 ?ms/],
    ["returns nonsense", () => "<html>", "INVALID_AGENT_RESPONSE", /is not JSON/],
  ])("a handler that %s gives a protocol error", async (_, answer, code, message) => {
    const desk = await adapted(answer, answer === never ? { callTimeout: 50 } : {}, { binding });
    if (!answer) await desk.handler.close();
    const expected = { code, message: expect.stringMatching(message) };
    expect(await refusal(ask(desk))).toMatchObject(expected);
    expect(await refusal(desk.stream("Hi"))).toMatchObject(expected);
    expect((await desk.list()).tasks).toEqual([]);
  });
});

const filled = (bytes) => JSON.stringify(says("x".repeat(bytes - JSON.stringify(says("")).length)));

test.each([
  ["nothing", () => "", /is empty/],
  ["Latin-1", () => Buffer.from(JSON.stringify(says("privaté")), "latin1"), /not JSON in UTF-8/],
  ["null", () => "null", /it must be an object/],
  ["other JSON", () => ({ reply: "private" }), /parts is required/],
  ["no part", () => ({ parts: [] }), /at least one part/],
  ["an empty part", () => ({ parts: [{}] }), /parts\[0\] must hold exactly one of/],
  ["a flag as text", () => says("private", { inputRequired: "no" }), /inputRequired must be true or false/],
  ["too many parts", () => ({ parts: Array(1001).fill({ text: "a" }) }), /more than 1000 parts/],
  ["deep data", () => `{"parts":[{"data":${"[".repeat(9999)}${"]".repeat(9999)}}]}`, /nests deeper/],
  ["a byte too many", () => filled(MIB + 1), /over the limit of 1 MiB/],
  ["a body with no end", (_, response) => void response.write(" ".repeat(2 * MIB)), /over the limit of 1 MiB/],
  ["numbers that grow", () => `{"parts":[{"data":[${Array(60_000).fill("1e20")}]}]}`, /over the limit of 1 MiB/],
])("an answer of %s is refused, and not repeated", async (_, answer, message) => {
  const error = await refusal(ask(await adapted(answer)));
  expect(error).toMatchObject({ code: "INVALID_AGENT_RESPONSE", message: expect.stringMatching(message) });
  expect(error.message).not.toContain("privat");
});

test.each([
  ["a BOM and CRLF", `\uFEFF{\r\n"parts": [{"text": "a"}]}\r\n`, 1],
  ["a 0.3 text part and nulls", '{"kind":"message","parts":[{"kind":"text","text":"a","url":null}]}', 1],
  ["exactly 1 MiB", filled(MIB), MIB - 23],
])("an answer with %s is taken", async (_, body, length) => {
  expect(textOf(await ask(await adapted(() => body)))).toHaveLength(length);
});

test.each([
  ["503", status(503), "UNAVAILABLE", /HTTP 503\. Send the same request again/],
  ["429", status(429), "UNAVAILABLE", /HTTP 429/],
  ["500", status(500), "INTERNAL_ERROR", /HTTP 500\.$/],
  ["401", status(401), "INTERNAL_ERROR", /HTTP 401.*handler's token/],
  ["a cut connection", (_, response) => void response.destroy(), "INTERNAL_ERROR", /broke off/],
])("%s is called once, and tells the caller nothing of the handler's", async (_, answer, code, message) => {
  const desk = await adapted(answer);
  const error = await refusal(ask(desk));
  expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
  expect(error.message).not.toMatch(/private|127\.0/);
  expect(desk.handler.calls).toHaveLength(1);
  expect(desk.server.warnings).toMatchObject([
    { level: "warn", error: { message: expect.stringContaining("handler") } },
  ]);
});

test("a redirect is not followed", async () => {
  const other = await handlerFor();
  const desk = await adapted(status(307, { location: other.url }));
  expect((await refusal(ask(desk))).message).toMatch(/redirect \(HTTP 307\)/);
  expect(other.calls).toEqual([]);
});

test("the timeout runs to the last byte, and closes the connection", async () => {
  const desk = await adapted((_, response) => void response.write("{"), { callTimeout: 200 });
  expect((await refusal(ask(desk))).message).toMatch(/did not answer/);
  await expect.poll(() => desk.handler.calls.filter(({ open }) => open)).toEqual([]);
});

test("a message over 1 MiB does not reach the handler", async () => {
  const desk = await adapted(echo);
  expect(await refusal(ask(desk, "é".repeat(MIB / 2)))).toMatchObject({ code: "REQUEST_TOO_LARGE" });
  expect(desk.handler.calls).toEqual([]);
});

test("the 33rd call at once is told to come back, and is then taken", async () => {
  const { open, opened } = gate();
  const desk = await adapted((call) => opened.then(() => echo(call)));
  const taken = Array.from({ length: 32 }, () => ask(desk));
  await expect.poll(() => desk.handler.calls.length).toBe(32);
  const late = () => ask(desk, "Late", { messageId: "m33" });
  expect(await refusal(late())).toMatchObject({ code: "UNAVAILABLE", message: expect.stringContaining("at once") });
  open();
  expect((await Promise.all(taken)).map(textOf)).toEqual(Array(32).fill("You said: Hi"));
  expect(textOf(await late())).toBe("You said: Late");
});

test("a call that outlasts a shutdown's grace is closed, and its caller is told", async () => {
  const desk = await adapted(never);
  const refused = refusal(ask(desk));
  await expect.poll(() => desk.handler.calls.length).toBe(1);
  await desk.server.close();
  expect(await refused).toMatchObject({ code: "UNAVAILABLE" });
  await expect.poll(() => desk.handler.calls[0].open).toBe(false);
});
