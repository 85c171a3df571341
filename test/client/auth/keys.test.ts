import { createServer } from "node:https";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { SERVICE } from "../../support/oidc.ts";
import { authority } from "../../support/pki.ts";
import { serveForTest } from "../../support/server.ts";
import { connected, failure } from "../support/clients.ts";
import { cardAt, mockServer, task } from "../support/mock.ts";
import { listen } from "../support/sockets.ts";
import { guarded, ROUTES, WHO } from "./support.ts";

const KEY = "key+/=".padEnd(32, "k");
const wanting = (location, name) => ({ securitySchemes: { key: { apiKeySecurityScheme: { location, name } } } });

test.each(ROUTES)("with %o, an API key names its caller", async (route) => {
  const { url } = await serveForTest(WHO, { apiKeys: { ann: KEY }, grpcPort: 0 });
  expect((await (await connected(url, { ...route, apiKey: KEY })).send("hi")).text).toBe("ann");
});

test.each([
  ["header", "X-Pass", (call) => call.headers["x-pass"], KEY],
  ["cookie", "pass", (call) => call.headers.cookie, `theme=dark; pass=${KEY}`],
  ["query", "pass", (call) => new URL(call.response.req.url, call.origin).searchParams.get("pass"), KEY],
])("a key goes in the %s that the card names, and is shown nowhere", async (location, name, read, expected) => {
  const { url, calls, close } = await mockServer((call) => call.result(task("WORKING")));
  const shown = [];
  const options = { apiKey: KEY, headers: { cookie: "theme=dark" }, onWire: (event) => shown.push(event) };
  const clients = await Promise.all(
    ["jsonrpc", "rest"].map((transport) => connected(cardAt(url, wanting(location, name)), { ...options, transport })),
  );
  for (const client of clients) await client.getTask({ id: "t1" });
  expect(calls.map(read)).toEqual([expected, expected]);
  await close();
  for (const client of clients) shown.push(await failure(client.getTask({ id: "t1" })));
  expect(inspect(shown, { depth: null })).not.toContain("kkkk");
});

test("a place where a key cannot go is refused", async () => {
  const { url } = await mockServer(() => {});
  const refusal = async (fields) => (await failure(connected(cardAt(url, fields), { apiKey: KEY }))).message;
  expect(await refusal(wanting("header", "Host"))).toContain("cannot be sent");
  expect(await refusal(wanting("body", "key"))).toContain("cannot be sent");
  const supportedInterfaces = [{ url, protocolBinding: "GRPC", protocolVersion: "1.0" }];
  expect(await refusal({ ...wanting("query", "key"), supportedInterfaces })).toContain("gRPC does not have");
});

test("an agent whose card asks for no key gets none, and its refusal says so", async () => {
  const { url, calls } = await mockServer((call) => call.send(401));
  const error = await failure((await connected(cardAt(url), { apiKey: KEY })).send("hi"));
  expect(error.message).toContain("The API key was not sent");
  expect(JSON.stringify(calls[0].headers)).not.toContain(KEY);
});

test.each(ROUTES)("with %o, a client certificate names its caller, unless there is a token too", async (route) => {
  const { ca, issue, server } = authority();
  const { url, issuer } = await guarded({ tls: { ...server(), clientCa: ca } });
  const options = { ...route, tls: { ca, ...issue("depot") } };
  expect((await (await connected(url, options)).send("hi")).text).toBe("depot");
  const withToken = await connected(url, { ...options, oauth: { ...SERVICE, issuer } });
  expect((await withToken.send("hi")).text).toBe("service tasks:read");
});

test("a provider may have the agent's authority, and is not shown the client certificate", async () => {
  const { ca, issue, server } = authority();
  const presented = [];
  const { port } = await listen(
    createServer({ ...server(), ca, requestCert: true, rejectUnauthorized: false }, (request, response) => {
      if (request.method === "GET") return response.writeHead(404).end();
      presented.push([request.url, request.socket.getPeerCertificate().subject?.CN]);
      const token = { access_token: "opaque", token_type: "Bearer" };
      response.end(JSON.stringify(request.url === "/token" ? token : { result: task("WORKING") }));
    }),
  );
  const url = `https://127.0.0.1:${port}`;
  const flows = { clientCredentials: { tokenUrl: `${url}/token` } };
  const card = cardAt(url, { securitySchemes: { sso: { oauth2SecurityScheme: { flows } } } });
  const client = await connected(card, { tls: { ca, ...issue("depot") }, oauth: { ...SERVICE, issuer: url } });
  await client.getTask({ id: "t1" });
  expect(presented).toEqual([
    ["/token", undefined],
    ["/rpc", "depot"],
  ]);
});
