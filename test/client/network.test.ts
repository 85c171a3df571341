import { writeFileSync } from "node:fs";
import { request as forward } from "node:http";
import { connect as dial } from "node:net";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tempDir } from "../support/process.ts";
import { serveForTest } from "../support/server.ts";
import { certificates } from "./support/certificates.ts";
import { connected, failure } from "./support/clients.ts";
import { cardAt, mockServer } from "./support/mock.ts";
import { clerk, ROUTES } from "./support/script.ts";
import { listen, relay } from "./support/sockets.ts";

/** Errand behind something that ends TLS, for HTTP and for gRPC. */
async function behindTls(tls) {
  const [http, grpc] = [await relay({ tls }), await relay({ tls: { ...tls, ALPNProtocols: ["h2"] } })];
  const url = `https://127.0.0.1:${http.port}`;
  const server = await serveForTest(clerk(), { publicUrl: url, grpcPublicUrl: `localhost:${grpc.port}` });
  http.target = Number(new URL(server.localUrl).port);
  grpc.target = Number(server.grpcAddress.split(":")[1]);
  return { url };
}

const withTlsInCard = ({ card }) => ({
  ...card,
  supportedInterfaces: card.supportedInterfaces.map((one) => ({
    ...one,
    url: one.url.replace(/^localhost/, "https://localhost"),
  })),
});

describe.for(ROUTES)("on $route", ({ options }) => {
  test("a custom authority is trusted, and nothing else is", async (context) => {
    const { server, client: other } = certificates(context);
    const { url } = await behindTls(server);
    const client = await connected(url, { ...options, tls: { ca: server.cert } });
    expect((await client.send("echo")).text).toBe("echo");

    for (const tls of [undefined, { ca: other.cert }]) {
      const error = await failure((await connected(withTlsInCard(client), { ...options, tls })).send("echo"));
      expect(error).toMatchObject({ code: "UNREACHABLE", mayHaveArrived: false, transient: false });
      expect(error.message).toMatch(/cert/i);
    }
  });

  test("a client certificate opens a server that demands one", async (context) => {
    const { server, client: own } = certificates(context);
    const { url } = await behindTls({ ...server, ca: own.cert, requestCert: true });
    const client = await connected(url, { ...options, tls: { ca: server.cert, ...own } });
    expect((await client.send("echo")).text).toBe("echo");
    const without = await connected(client.card, { ...options, tls: { ca: server.cert } });
    expect((await failure(without.getTask({ id: "t1" }))).code).toBe("UNREACHABLE");
  });
});

test("a registry's TLS files are read from beside it", async (context) => {
  const { server, client } = certificates(context);
  const { url } = await behindTls({ ...server, ca: client.cert, requestCert: true });
  const dir = tempDir();
  const agents = { clerk: { card: url, tls: { ca: "ca", cert: "cert", key: "key" } } };
  const files = { ca: server.cert, ...client, "agents.json": JSON.stringify({ agents }) };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  expect((await (await connected("clerk", { registry: join(dir, "agents.json") })).send("echo")).text).toBe("echo");
});

test("TLS options that cannot be honoured are refused", async (context) => {
  const { server, client } = certificates(context);
  const { url } = await mockServer((call) => call.send(200, cardAt(call.origin)));
  const refusal = async (agent, tls) => (await failure(connected(agent, { tls }))).message;
  expect(await refusal(url, { ca: server.cert })).toContain("has no TLS");
  expect(await refusal(url, { cert: client.cert, key: server.key })).toContain("The key must match");
  expect(await refusal(url, { ca: "-----BEGIN CERTIFICATE-----\nnone" })).toContain("tls.ca");
  expect(await refusal(url.replace("http", "https"), undefined)).toContain("does not speak TLS");
});

describe("an HTTP proxy", () => {
  /** It reaches only loopback ports, and wants a password. */
  async function httpProxy() {
    const seen = [];
    const admits = ({ method, url, headers }) => {
      seen.push(`${method} ${url}`);
      return headers["proxy-authorization"] === `Basic ${btoa("ann:p@ss")}`;
    };
    const proxy = await listen((request, response) => {
      if (!admits(request)) return response.writeHead(407).end();
      const { port, pathname, search } = new URL(request.url);
      const { method, headers } = request;
      const onward = forward({ host: "127.0.0.1", port, path: pathname + search, method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      );
      request.pipe(onward.on("error", () => response.destroy()));
    });
    proxy.server.on("connect", (request, near) => {
      if (!admits(request)) return near.end("HTTP/1.1 407 No\r\n\r\n");
      const far = dial(Number(request.url.split(":")[1]), "127.0.0.1").on("error", () => near.destroy());
      near.write("HTTP/1.1 200 OK\r\n\r\n");
      near.pipe(far).pipe(near);
      near.on("close", () => far.destroy());
    });
    return { ...proxy, seen, withPassword: proxy.url.replace("//", "//ann:p%40ss@") };
  }

  test.each(["jsonrpc", "rest"])("carries the card and the calls on %s", async (transport) => {
    const { url } = await serveForTest(clerk());
    const { seen, withPassword } = await httpProxy();
    const client = await connected(url, { transport, proxy: withPassword });
    expect((await client.send("echo")).text).toBe("echo");
    expect(seen).toEqual([`GET ${url}/.well-known/agent-card.json`, expect.stringContaining(`POST ${url}/r`)]);
  });

  test("tunnels TLS, with the custom authority and the client certificate", async (context) => {
    const { server, client: own } = certificates(context);
    const { url } = await behindTls({ ...server, ca: own.cert, requestCert: true });
    const { seen, withPassword } = await httpProxy();
    const client = await connected(url, { proxy: withPassword, tls: { ca: server.cert, ...own } });
    expect((await client.send("echo")).text).toBe("echo");
    expect(new Set(seen)).toEqual(new Set([`CONNECT ${new URL(url).host}`]));
  });

  test.each(["http", "https"])("is named when it refuses, or is not there (%s)", async (scheme) => {
    const agent = await mockServer((call) => call.send(404));
    const url = agent.url.replace("http", scheme);
    const proxy = await httpProxy();
    const refused = await failure(connected(url, { proxy: proxy.url }));
    expect(refused).toMatchObject({ transient: false, message: expect.stringMatching(/proxy refused.*407/) });
    await proxy.close();
    const { message } = await failure(connected(url, { proxy: proxy.withPassword }));
    expect(message).toContain(`the proxy at ${proxy.url}`);
    expect(message).not.toContain("p%40ss");
    expect(agent.calls).toEqual([]);
  });

  test("makes the client pass over gRPC, which it cannot carry", async () => {
    const { url } = await mockServer((call) => call.send(404));
    const card = cardAt(url);
    card.supportedInterfaces.unshift({ url, protocolBinding: "GRPC", protocolVersion: "1.0" });
    expect((await connected(card)).interface.protocolBinding).toBe("GRPC");
    expect((await connected(card, { proxy: url })).interface.protocolBinding).toBe("JSONRPC");
  });
});
