import { expect, test } from "vitest";
import { connect as connectInBrowser } from "../../src/client/browser.ts";
import { connected, failure } from "./support/clients.ts";
import { cardAt, mockAgent, mockServer, task } from "./support/mock.ts";

const PEM = "-----BEGIN CERTIFICATE-----";
const refusal = (words) => ({ code: "INVALID_OPTIONS", message: expect.stringContaining(words) });
const ownCard = async () => cardAt((await mockServer((call) => call.send(404))).url);

test.each([
  [{ token: "hush" }, 'has no option "token"'],
  [{ transport: "soap" }, "transport must be"],
  [{ a2aVersion: 1 }, "a2aVersion must be"],
  [{ auth: "hush" }, "must start with its scheme"],
  [{ auth: "Bearer hush\r\nX: y" }, "on one line"],
  [{ headers: { "a b": "hush" } }, "no header can have"],
  ...["Host", "content-length", "Connection", "Content-Type", "A2A-Version"].map((name) => [
    { headers: { [name]: "hush" } },
    `${name}, which the client sets itself`,
  ]),
  [{ allowOrigins: ["agent"] }, "must be an origin"],
  [{ callTimeout: "soon" }, "callTimeout must be"],
  [{ idleTimeout: 0 }, "longer than 0"],
  [{ retry: { retries: -1 } }, "retry.retries"],
  [{ tls: { ca: "ca.pem" } }, "must be PEM text"],
  [{ tls: { cert: PEM } }, "both cert and key"],
  [{ proxy: "socks5://hush@127.0.0.1" }, "proxy must be a URL"],
  [{ transport: "grpc", proxy: "http://127.0.0.1" }, "gRPC cannot be used through an HTTP proxy"],
  [{ transport: "grpc", fetch }, "gRPC cannot be used with a custom fetch"],
  [{ fetch, proxy: "http://127.0.0.1" }, "cannot be given proxy"],
  [{ fetch, tls: { ca: PEM } }, "cannot be given tls"],
])("connect refuses %j", async (options, words) => {
  const error = await failure(connected(await ownCard(), options));
  expect(error).toMatchObject(refusal(words));
  expect(error.message).not.toContain("hush");
});

test.each([
  [{ tls: { ca: PEM } }, "own settings for tls"],
  [{ proxy: "http://127.0.0.1" }, "own settings for proxy"],
  [{ transport: "grpc" }, "gRPC cannot be used in a browser"],
  [{ registry: "agents.yaml" }, "a browser cannot read"],
])("a browser refuses %j", async (options, words) => {
  const agent = options.registry ? "name" : await ownCard();
  expect(await failure(connectInBrowser(agent, options))).toMatchObject(refusal(words));
});

test.each([
  ["", "Name an agent"],
  [undefined, "Name an agent"],
  ["ftp://127.0.0.1", "not a valid http or https URL"],
  ["no-such-agent", "A URL starts with https://"],
])("connect refuses the agent %j", async (agent, words) => {
  expect(await failure(connected(agent))).toMatchObject(refusal(words));
});

test("a password in the URL is refused, and not repeated", async () => {
  const { url, calls } = await mockServer((call) => call.send(404));
  const error = await failure(connected(url.replace("//", "//ann:hush@")));
  expect([error.code, error.message.includes("hush"), calls]).toEqual(["INVALID_OPTIONS", false, []]);
});

test("a call with bad options or content sends nothing", async () => {
  const { client, calls } = await mockAgent((call) => call.send(500));
  expect(await failure(client.send("x", { task_id: "t1" }))).toMatchObject(refusal('no option "task_id"'));
  expect(await failure(client.getTask({ id: "t1" }, { timeout: -1 }))).toMatchObject(refusal("timeout"));
  expect(await failure(client.getTask("t1"))).toMatchObject(refusal("must be an object"));
  expect((await failure(client.send({ data: new Map() }))).code).toBe("INVALID_CONTENT");
  expect(() => client.follow("")).toThrow("must not be empty");
  expect(calls).toEqual([]);
});

test("the options of a send reach the agent, through a custom fetch", async () => {
  const urls = [];
  const own = (url, init) => urls.push(url) && fetch(url, init);
  const { client, calls, url } = await mockAgent((call) => call.events({ task: task("COMPLETED", "Done") }), {
    fetch: own,
  });
  const fields = { messageId: "m1", contextId: "c1", referenceTaskIds: ["t0"] };
  await client.send("x", { ...fields, skill: "book", metadata: { a: 1 }, acceptedOutputModes: ["text/csv"] });
  expect(calls[0].params).toEqual({
    message: { ...fields, role: "ROLE_USER", parts: [{ text: "x" }], metadata: { a: 1, skillId: "book" } },
    configuration: { acceptedOutputModes: ["text/csv"] },
  });
  expect(urls).toEqual([`${url}/rpc`]);
});
