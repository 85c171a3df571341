import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { serveForTest } from "../support/server.ts";
import { connected, failure } from "./support/clients.ts";
import { cardAt, mockAgent, mockServer, task } from "./support/mock.ts";
import { mockGrpc } from "./support/mock-grpc.ts";
import { clerk, ROUTES } from "./support/script.ts";

/** As long as a JWT, so that a message which quotes it cuts it short. */
const TOKEN = `hush/hush+${"0123456789".repeat(15)}`;
const auth = `Bearer ${TOKEN}`;

function tap() {
  const events = [];
  const text = () => events.map((event) => event.text ?? "").join("");
  return { events, text, onWire: (event) => events.push(event) };
}

test.each(ROUTES)("on $route it hears each exchange whole, without the token", async ({ options }) => {
  const { url } = await serveForTest(clerk(), { tokens: { ann: TOKEN } });
  const { events, onWire } = tap();
  await (await connected(url, { ...options, auth, onWire })).send("marées");
  const [card, send] = [...new Set(events.map(({ exchange }) => exchange))].map((number) =>
    events.filter(({ exchange }) => exchange === number),
  );
  for (const exchange of [card, send]) {
    expect(exchange.map(({ kind }) => kind).join(" ")).toMatch(/^request response (data )+end$/);
    expect(exchange.at(-1).error).toBeUndefined();
  }
  expect(send[0]).toMatchObject({ headers: { authorization: "Bearer ***" }, body: expect.stringContaining("marées") });
  expect(send.map(({ text }) => text).join("")).toMatch(/marées.*completed/is);
  expect(JSON.stringify(events)).not.toContain("hush");
});

test("a stream is shown as it was sent, with its ids and heartbeats", async () => {
  const wire = `: beat\r\n\r\nid: 1\r\ndata: ${JSON.stringify({ task: task("COMPLETED", "Done") })}\r\n\r\n`;
  const { text, onWire } = tap();
  const { client } = await mockAgent((call) => call.events().response.end(wire), { transport: "rest", onWire });
  await client.send("x");
  expect(text()).toBe(wire);
});

test("a secret that is split across chunks is masked", async () => {
  const { text, onWire } = tap();
  const line = `data: ${JSON.stringify({ task: task("COMPLETED", `You sent ${TOKEN}`) })}\n\n`;
  const middle = line.indexOf("/hush");
  const { client, calls } = await mockAgent(
    (call) => call.events().response.write(`: first\n${line.slice(0, middle)}`),
    {
      transport: "rest",
      auth,
      onWire,
    },
  );
  const result = client.send("x");
  await expect.poll(text).toContain("first");
  calls[0].response.end(line.slice(middle));
  await result;
  expect(text()).toContain("You sent ***");
  expect(text()).not.toContain("hush");
});

describe.each([
  ["the token", { auth }],
  ["a header of the user's", { headers: { "X-Pass-Phrase": TOKEN } }],
])("%s stays out of the tap and the error", (_, credentials) => {
  const details = [
    { "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason: "UNAUTHENTICATED", metadata: { got: TOKEN } },
    { "@type": "type.googleapis.com/google.rpc.BadRequest", fieldViolations: [{ field: "a", description: TOKEN }] },
  ];

  test.each([
    ["an error's message and details", (call) => call.error(-32000, `Bad token ${TOKEN}`, details)],
    ["a page that is quoted in part", (call) => call.send(401, `Bad token ${TOKEN}`)],
    ["JSON with escaped slashes", (call) => call.send(401, `{"bad":"${TOKEN.replace("/", "\\/")}"}`)],
    ["a header", (call) => call.send(401, "", { "x-seen": TOKEN, "set-cookie": "session=hush" })],
    ["a redirect", (call) => call.send(302, "", { location: `/login?from=${encodeURIComponent(TOKEN)}` })],
    ["a body that is cut inside it", (call) => call.response.write(`Bad ${TOKEN.slice(0, 60)}`, () => call.cut())],
  ])("when it is echoed in %s", async (_, echo) => {
    const { events, onWire } = tap();
    const { client } = await mockAgent(echo, { ...credentials, onWire });
    const error = await failure(client.getTask({ id: "t1" }));
    expect(inspect([events, error], { depth: 9 })).not.toContain("hush");
  });

  test("when it is echoed on gRPC", async () => {
    const { events, onWire } = tap();
    const { client } = await mockGrpc((call) => call.fail("UNAVAILABLE", `Bad ${TOKEN}`), { ...credentials, onWire });
    expect(inspect([events, await failure(client.getTask({ id: "t1" }))], { depth: 9 })).not.toContain("hush");
  });

  test.each([200, 503])("when it is echoed in place of the card, with HTTP %i", async (status) => {
    const { url } = await mockServer((call) => call.send(status, `Bad ${TOKEN}`));
    expect(inspect(await failure(connected(url, { ...credentials, authenticateCard: true })))).not.toContain("hush");
  });
});

test("secrets in a body and in a URL are masked, and a page token is not", async () => {
  const { url } = await mockServer((call) => call.error(-32001));
  const { events, onWire } = tap();
  const card = cardAt(url);
  card.supportedInterfaces[0].url += "?api_key=hush&v=1";
  const client = await connected(card, { onWire });
  const authentication = { scheme: "Bearer", credentials: 'hush"hush' };
  await failure(client.createTaskPushNotificationConfig({ taskId: "t1", url, token: "hush", authentication }));
  await failure(client.listTasks({ pageToken: "page-2" }));
  expect(events[0].url).toBe(`${url}/rpc?api_key=***&v=1`);
  expect(JSON.stringify(events)).toContain("page-2");
  expect(JSON.stringify(events)).not.toContain("hush");
});

test.each([mockAgent, mockGrpc])("a listener that throws does not cost the call (%#)", async (mock) => {
  const onWire = () => {
    throw new Error("Mine");
  };
  const { client } = await mock((call) => call.result(task("WORKING")), { onWire });
  expect((await client.getTask({ id: "t1" })).id).toBe("t1");
});
