import { describe, expect, test } from "vitest";
import { collect } from "../support/rpc.ts";
import { connected, failure } from "./support/clients.ts";
import { cardAt, mockAgent, mockServer, status, task } from "./support/mock.ts";
import { serveOfficial03 } from "./support/official.ts";
import { newScript } from "./support/script.ts";

const JSON_TYPE = { "content-type": "application/json" };
const nested = (depth) => JSON.parse(`${'{"a":'.repeat(depth)}1${"}".repeat(depth)}`);

describe.each(["jsonrpc", "rest"])("on %s", (transport) => {
  const options = { transport, maxResponseBytes: 100_000, retry: { retries: 0 } };

  test.each([
    [
      "an HTML error page",
      (call) => call.send(502, "<html><title>Bad Gateway</title>", { "content-type": "text/html" }),
      "UNAVAILABLE",
      'HTTP 502 with an HTML page titled "Bad Gateway"',
    ],
    ["a login page", (call) => call.send(200, "<html>Sign in"), "INVALID_AGENT_RESPONSE", "HTTP 200 with an HTML page"],
    [
      "a wrong content type",
      (call) => call.send(200, "a,b", { "content-type": "text/csv" }),
      "INVALID_AGENT_RESPONSE",
      'text/csv ("a,b")',
    ],
    ["an empty body", (call) => call.send(200), "INVALID_AGENT_RESPONSE", "an empty body"],
    ["bytes that are not text", (call) => call.send(200, Buffer.of(0xff, 0xfe)), "INVALID_AGENT_RESPONSE", "UTF-8"],
    [
      "a cut body",
      (call) => call.response.writeHead(200, JSON_TYPE).write('{"id":', () => call.cut()),
      "UNREACHABLE",
      "cut off before its end",
    ],
    ["an endless body", (call) => call.flood(), "INVALID_AGENT_RESPONSE", "over the limit of 100000 bytes"],
    [
      "a field of the wrong type",
      (call) => call.result({ ...task("WORKING"), artifacts: [{ parts: [{ text: 5 }] }] }),
      "INVALID_AGENT_RESPONSE",
      "artifacts[0].parts[0].text must be a string",
    ],
    ["an unknown state", (call) => call.result(task("BORED")), "INVALID_AGENT_RESPONSE", "status.state must be one of"],
    [
      "data that nests too deep",
      (call) => call.result({ ...task("WORKING"), metadata: nested(1000) }),
      "INVALID_AGENT_RESPONSE",
      "nests deeper",
    ],
    [
      "a result of another kind",
      (call) => call.result({ answer: 42 }),
      "INVALID_AGENT_RESPONSE",
      'It sent: {"answer":42}',
    ],
  ])("%s is named, and its connection let go", async (_, answer, code, words) => {
    const { client, calls } = await mockAgent(answer, options);
    expect(await failure(client.getTask({ id: "t1" }))).toMatchObject({
      code,
      message: expect.stringContaining(words),
    });
    await expect.poll(() => calls[0].closed).toBe(true);
  });

  test.each([
    ["an endless event", (call) => call.response.write("data: ") && call.flood(), "over the limit"],
    ["an event of endless lines", (call) => call.flood(`data: ${"x".repeat(1000)}\n`), "over the limit"],
    ["an oversize event", (call) => call.events({ task: task("WORKING", "x".repeat(100_001)) }), "over the limit"],
    ["an event that is not JSON", (call) => call.response.write("data: Oh no\n\n"), '"Oh no"'],
    ["an event of no kind", (call) => call.events({ surprise: true }), "must hold exactly one of"],
    ["an event of another task", (call) => call.events({ task: { ...task("COMPLETED"), id: "t2" } }), '"t2"'],
  ])("%s ends following", async (_, spoil, words) => {
    const { client, calls } = await mockAgent((call) => spoil(call.events({ task: task("WORKING") })), options);
    for (const following of [client.stream("x"), client.follow("t1")]) {
      const error = await failure(following.result());
      expect(error).toMatchObject({ code: "INVALID_AGENT_RESPONSE", message: expect.stringContaining(words) });
    }
    await expect.poll(() => calls.map(({ closed }) => closed)).toEqual([true, true]);
  });

  test("a refusal is known by its status, though it is labelled as a stream", async () => {
    const { client } = await mockAgent((call) => call.send(401, "", { "content-type": "text/event-stream" }), options);
    expect((await failure(client.send("x"))).code).toBe("UNAUTHENTICATED");
  });

  test("one value under any type will do in place of a stream", async () => {
    const result = { task: task("COMPLETED", "Done") };
    const body = JSON.stringify(transport === "rest" ? result : { jsonrpc: "2.0", id: 1, result });
    const { client } = await mockAgent((call) => call.send(200, body, { "content-type": "text/plain" }), options);
    expect((await client.send("x")).text).toBe("Done");
  });

  test.each([302, 307])("a redirect (%i) is named and not followed", async (code) => {
    const elsewhere = await mockServer((call) => call.send(200));
    const { client } = await mockAgent((call) => call.send(code, "", { location: `${elsewhere.url}/new` }), options);
    expect((await failure(client.send("x"))).message).toContain(`redirects to ${elsewhere.url}/new`);
    expect(elsewhere.calls).toEqual([]);
  });
});

describe("REST", () => {
  test("subscribes with POST, and with GET after a 405", async () => {
    const { client, methods } = await mockAgent(
      (call) => (call.method.startsWith("POST") ? call.send(405) : call.events(status("COMPLETED")).end()),
      { transport: "rest" },
    );
    expect(await collect(client.subscribeToTask({ id: "t1" }))).toEqual([status("COMPLETED")]);
    expect(methods()).toEqual(["POST /rest/tasks/t1:subscribe", "GET /rest/tasks/t1:subscribe"]);
  });

  test("cancels with {} as the body, and keeps an id to its own segment of the path", async () => {
    const { client, calls } = await mockAgent((call) => call.result(task("CANCELED")), { transport: "rest" });
    await client.cancelTask({ id: "../a b?" });
    expect((await failure(client.cancelTask({ id: ".." }))).code).toBe("INVALID_PARAMS");
    expect(calls.map(({ method, params }) => [method, params])).toEqual([
      ["POST /rest/tasks/..%2Fa%20b%3F:cancel", {}],
    ]);
  });
});

describe("versions", () => {
  test("each is named in the headers as it expects", async () => {
    const extensions = ["urn:a", "urn:b"];
    const headers = [];
    for (const a2aVersion of ["1.0", "0.3"]) {
      const { client, calls } = await mockAgent((call) => call.error(-32001), { a2aVersion, extensions });
      await failure(client.getTask({ id: "t1" }));
      headers.push(Object.entries(calls[0].headers).filter(([name]) => name.includes("a2a")));
    }
    expect(headers.map(Object.fromEntries)).toEqual([
      { "a2a-version": "1.0", "a2a-extensions": "urn:a,urn:b" },
      { "x-a2a-extensions": "urn:a,urn:b" },
    ]);
  });

  test("an endpoint that speaks 0.3 under a card of 1.0 is diagnosed, and called only on request", async () => {
    const card = cardAt((await serveOfficial03(newScript())).url);
    const error = await failure((await connected(card)).send("echo"));
    expect(error.message).toContain("does not seem to speak A2A 1.0. To try 0.3");
    expect((await (await connected(card, { a2aVersion: "0.3" })).send("echo")).text).toBe("echo");
  });

  test("0.3 on REST or gRPC is refused by name", async () => {
    const { url } = await mockServer((call) => call.send(404));
    const card = { name: "Old", url, protocolVersion: "0.3.0", preferredTransport: "HTTP+JSON" };
    expect((await failure(connected(card))).message).toContain('offers "HTTP+JSON" in "0.3"');
    const asked = await failure(connected(cardAt(url), { a2aVersion: "0.3", transport: "grpc" }));
    expect(asked.message).toBe("A2A 0.3 is called on JSON-RPC only, not on grpc.");
  });

  test("a tenant is refused on 0.3, which cannot carry it", async () => {
    const { client, calls } = await mockAgent((call) => call.error(-32001), { a2aVersion: "0.3" });
    expect((await failure(client.getTask({ id: "t1", tenant: "acme" }))).message).toContain("0.3 has no tenant");
    expect(calls).toEqual([]);
  });
});
