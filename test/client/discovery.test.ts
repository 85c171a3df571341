import { randomUUID } from "node:crypto";
import { CardError, connect } from "errand/client";
import { describe, expect, test } from "vitest";
import { discover } from "../../src/client/discovery/discovery.ts";
import { nodePlatform } from "../../src/client/node/platform.ts";
import { serveForTest } from "../support/server.ts";
import { connected, failure } from "./support/clients.ts";
import { CARD_PATH, cardAt, mockServer, task } from "./support/mock.ts";
import { mockGrpc } from "./support/mock-grpc.ts";
import { clerk } from "./support/script.ts";

const AUTH = { auth: "Bearer secret-token" };
const servingAt = (path, card = cardAt) =>
  mockServer((call) => (call.method === `GET ${path}` ? call.send(200, card(call.origin)) : call.send(404)));

test.each([
  ["", CARD_PATH],
  ["/", "/.well-known/agent.json"],
  ["/bots/7", `/bots/7${CARD_PATH}`],
  ["/bots/7/", "/bots/7/.well-known/agent.json"],
  ["/bots/7", "/bots/7"],
  ["/bots/7#top", CARD_PATH],
  ["/cards/mine.json?v=2", "/cards/mine.json?v=2"],
])("given the path %j, the card is found at %s", async (given, path) => {
  const { url } = await servingAt(path);
  expect((await connected(url + given)).card.name).toBe("Mock");
});

test("a URL object, a host and port, and a card itself name an agent too", async () => {
  const { url, port } = await servingAt(CARD_PATH);
  for (const agent of [new URL(url), `127.0.0.1:${port}`, cardAt(url)]) {
    expect((await connected(agent)).interface.url).toBe(`${url}/rpc`);
  }
});

test("when there is no card, each attempt is shown", async () => {
  const { url } = await mockServer((call) => {
    if (call.method === "GET /bots/7") call.send(200, "<title>Bots</title>");
    else if (call.method === `GET ${CARD_PATH}`) call.send(200, { error: "None" });
    else call.send(404);
  });
  const error = await failure(connected(`${url}/bots/7`));
  expect(error).toBeInstanceOf(CardError);
  expect(error.message.replaceAll(url, "").split("\n  ").slice(1)).toEqual([
    `/bots/7${CARD_PATH}: HTTP 404`,
    "/bots/7/.well-known/agent.json: HTTP 404",
    '/bots/7: an HTML page titled "Bots", not an Agent Card',
    expect.stringMatching(/^\/.well-known\/agent-card.json: application\/json .*not an Agent Card$/),
    "/.well-known/agent.json: HTTP 404",
  ]);
});

test("an unknown agent of Errand's is not mistaken for the first one", async () => {
  const { url } = await serveForTest(clerk());
  expect((await failure(connected(`${url}/agents/nobody`))).message).toContain("There is no agent");
});

test.each(["/rpc", "/rest"])("the guarded endpoint %s leads to the public card that lists it", async (path) => {
  const { url } = await mockServer((call) =>
    call.method === `GET ${CARD_PATH}` ? call.send(200, cardAt(call.origin)) : call.send(401),
  );
  expect((await connected(url + path)).card.name).toBe("Mock");
  // That card is not this agent's.
  expect((await failure(connected(`${url}/r`))).code).toBe("UNAUTHENTICATED");
});

test.each([
  ["over 1 MiB", (call) => call.send(200, cardAt(call.origin, { description: "x".repeat(2 ** 20) })), "1 MiB"],
  ["endless", (call) => call.flood(), "1 MiB"],
  ["broken JSON", (call) => call.send(200, '{"name": "Mock",'), "not valid JSON"],
  ["not UTF-8", (call) => call.send(200, Buffer.from('{"name":"é","skills":[]}', "latin1")), "UTF-8"],
  ["without an address", (call) => call.send(200, { name: "Mock", skills: [] }), "gives no address"],
  [
    "at its bind address",
    (call) => call.send(200, cardAt(call.origin.replace("127.0.0.1", "0.0.0.0"))),
    "to listen on",
  ],
  ["at a relative address", (call) => call.send(200, cardAt("")), "is not an http or https URL"],
])("a card that is %s is refused", async (_, answer, words) => {
  const { url } = await mockServer(answer);
  expect(await failure(connected(url))).toMatchObject({
    code: "INVALID_CARD",
    message: expect.stringContaining(words),
  });
});

test("the search is retried, timed out and aborted like any call", async () => {
  const busy = await mockServer((call) => (call.nth === 1 ? call.send(503) : call.send(200, cardAt(call.origin))));
  expect((await connected(busy.url)).card.name).toBe("Mock");
  const silent = await mockServer(() => {});
  expect((await failure(connected(silent.url, { callTimeout: 20 }))).code).toBe("TIMEOUT");
  expect(await failure(connected(silent.url, { signal: AbortSignal.abort("Enough") }))).toBe("Enough");
  await silent.close();
  expect((await failure(connected(silent.url))).message).toContain("nothing is listening there");
});

describe("credentials", () => {
  test("are not sent for the public card, but with each call, fresh from a function", async () => {
    const { url, calls } = await mockServer((call) =>
      call.method === "GetTask" ? call.result(task("WORKING")) : call.send(200, cardAt(call.origin)),
    );
    let issued = 0;
    const client = await connected(url, { auth: () => `Bearer ${++issued}`, headers: { "X-Key": "k" } });
    await client.getTask({ id: "t1" });
    await client.getTask({ id: "t1" });
    expect(calls.map(({ headers }) => [headers.authorization, headers["x-key"]])).toEqual([
      [undefined, undefined],
      ["Bearer 1", "k"],
      ["Bearer 2", "k"],
    ]);
  });

  test.each([
    [401, "UNAUTHENTICATED"],
    [403, "PERMISSION_DENIED"],
  ])("are offered for a card that answers %i, and sent on request", async (status, code) => {
    const { url } = await mockServer((call) =>
      call.headers.authorization === AUTH.auth ? call.send(200, cardAt(call.origin)) : call.send(status),
    );
    const error = await failure(connected(url, AUTH));
    expect(error).toMatchObject({ code, message: expect.stringContaining("set authenticateCard") });
    expect((await connected(url, { ...AUTH, authenticateCard: true })).card.name).toBe("Mock");
    const wrong = await failure(connected(url, { auth: "Bearer wrong", authenticateCard: true }));
    expect(wrong.message).toContain("credentials were refused");
  });

  test.each([false, true])("follow no redirect of the card (authenticateCard: %s)", async (authenticateCard) => {
    const elsewhere = await servingAt(CARD_PATH);
    const { url } = await mockServer((call) => call.send(302, "", { location: elsewhere.url + CARD_PATH }));
    const error = await failure(connected(url, { ...AUTH, authenticateCard }));
    expect(error.message).toContain(`a redirect to ${elsewhere.url}${CARD_PATH}, which is not followed`);
    expect(elsewhere.calls).toEqual([]);
  });

  test.each([AUTH, { auth: () => AUTH.auth }, { headers: { "x-key": "k" } }])(
    "go to another origin only when it is allowed: %o",
    async (credentials) => {
      const elsewhere = await mockServer((call) => call.result(task("WORKING")));
      const { url } = await servingAt(CARD_PATH, () => cardAt(elsewhere.url));
      const error = await failure(connected(url, credentials));
      expect(error).toMatchObject({ code: "ORIGIN_NOT_ALLOWED", message: expect.stringContaining(elsewhere.url) });
      expect(elsewhere.calls).toEqual([]);

      await (await connected(url)).getTask({ id: "t1" });
      await (await connected(url, { ...credentials, allowOrigins: [elsewhere.url] })).getTask({ id: "t1" });
      expect(elsewhere.calls.map(({ headers }) => "authorization" in headers || "x-key" in headers)).toEqual([
        false,
        true,
      ]);
    },
  );

  test("go to the gRPC port of the named host only when gRPC was asked for", async () => {
    const { client, calls } = await mockGrpc((call) => call.result(task("WORKING")));
    const { url } = await servingAt(CARD_PATH, () => client.card);
    expect((await failure(connected(url, AUTH))).code).toBe("ORIGIN_NOT_ALLOWED");
    await (await connected(url, { ...AUTH, transport: "grpc" })).getTask({ id: "t1" });
    expect(calls.map(({ headers }) => headers.authorization)).toEqual([AUTH.auth]);
  });
});

describe("the cache", () => {
  /** The card's name counts the times that it was sent whole. */
  async function publish(headers, unchanged = () => true) {
    let sent = 0;
    const server = await mockServer((call) => {
      if (call.headers["if-none-match"] && unchanged(call)) call.send(304, "", headers);
      else call.send(200, cardAt(call.origin, { name: String(++sent) }), headers);
    });
    const url = `${server.url}/${randomUUID()}.json`;
    const name = async (options) => {
      const client = await connect(url, options);
      await client.close();
      return client.card.name;
    };
    return { name, url, calls: server.calls };
  }

  test.each([
    [{ "cache-control": "max-age=300" }, "111", 1],
    [{ "cache-control": "max-age=300", age: "300" }, "123", 3],
    [{ "cache-control": "no-store, max-age=300", etag: '"a"' }, "123", 3],
    [{ "cache-control": "no-cache", etag: '"a"' }, "111", 3],
    [{ etag: '"a"' }, "111", 3],
    [{}, "123", 3],
  ])("with %o gives the cards %s in %i requests", async (headers, names, requests) => {
    const { name, calls } = await publish(headers);
    expect([(await name()) + (await name()) + (await name()), calls.length]).toEqual([names, requests]);
  });

  test("is not used to show or to check a card", async () => {
    const { name, url } = await publish({ "cache-control": "max-age=300" });
    expect(await name()).toBe("1");
    const { card, network } = await discover(nodePlatform, url, {});
    await network.close();
    expect(card.name).toBe("2");
  });

  test("is asked past, and renewed, with freshCard", async () => {
    const { name } = await publish({ "cache-control": "max-age=300" });
    expect([await name(), await name({ freshCard: true }), await name()]).toEqual(["1", "2", "2"]);
  });

  test("takes a card that has changed", async () => {
    const { name, calls } = await publish({ etag: '"a"' }, () => false);
    expect([await name(), await name(), calls[1].headers["if-none-match"]]).toEqual(["1", "2", '"a"']);
  });

  test.each([
    ["credentials", { ...AUTH, authenticateCard: true }],
    ["another version", { a2aVersion: "0.3" }],
    ["a tap, which shows only what went over the wire", { onWire() {} }],
  ])("is not shared with a search that has %s", async (_, options) => {
    const { name } = await publish({ "cache-control": "max-age=300" });
    expect([await name(), await name(options), await name()]).toEqual(["1", "2", "1"]);
  });
});
