import { randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { withHeaders } from "../../src/client/create-client.ts";
import { connect } from "../../src/client/node.ts";
import { SERVICE } from "../support/oidc.ts";
import { serveForTest } from "../support/server.ts";
import { guarded } from "./auth/support.ts";
import { connected, failure } from "./support/clients.ts";
import { fileAgent, mirror, sha256 } from "./support/file-agent.ts";
import { cardAt } from "./support/mock.ts";

const BYTES = randomBytes(600_000);
const TOKEN = randomBytes(32).toString("hex");
const read = async (client, part, options = {}) => buffer((await client.open(part, options)).stream);

describe("with a real server", () => {
  test.each(["jsonrpc", "rest", "grpc"])("a large raw part goes up and comes back, on %s", async (transport) => {
    const { url } = await serveForTest(mirror, { tokens: { ann: TOKEN }, grpcPort: 0 });
    const client = await connected(url, { transport, auth: `Bearer ${TOKEN}` });
    const large = randomBytes(5_000_000);
    const progress = [];
    const parts = [
      { raw: "aGk=", filename: "small.txt" },
      { raw: large.toString("base64"), filename: "large.bin" },
    ];
    const result = await client.send(parts, { onUpload: (step) => progress.push(step) });
    expect(result.text).toBe("inline uploaded");
    expect(progress.at(-1)).toEqual({ filename: "large.bin", sent: large.length, total: large.length });
    expect(sha256(await read(client, result.files[1]))).toBe(sha256(large));
    expect(await read(client, result.files[1], { from: large.length - 5 })).toEqual(large.subarray(-5));
  });

  test.each(["jsonrpc", "grpc"])("an upload renews a token that is refused, on %s", async (transport) => {
    const { url, oidc, issuer, grantTypes } = await guarded();
    const oauth = { ...SERVICE, issuer, store: new Map() };
    await (await connected(url, { oauth, transport })).send("hi");
    const accessToken = await oidc.token({ lifetime: -60 });
    for (const [key, value] of oauth.store) oauth.store.set(key, JSON.stringify({ ...JSON.parse(value), accessToken }));
    const large = randomBytes(20_000_000);
    const part = await (await connected(url, { oauth, transport })).upload(large);
    expect(part.metadata.sha256).toBe(sha256(large));
    expect(grantTypes()).toEqual(["client_credentials", "client_credentials"]);
  });

  test("the server's refusals are errors", async () => {
    const { url } = await serveForTest(mirror, { tokens: { ann: TOKEN }, grpcPort: 0 });
    const client = await connected(url, { auth: `Bearer ${TOKEN}` });
    expect((await failure(client.upload(BYTES, { sha256: sha256("other") }))).message).toMatch(/SHA-256/);
    expect((await failure(client.upload(BYTES, { filename: "../a.bin" }))).message).toMatch(/name/);
    const stranger = await connected(url);
    expect((await failure(stranger.upload(randomBytes(30_000_000)))).code).toBe("UNAUTHENTICATED");
  });
});

describe("upload", () => {
  test("sends the credentials, a view's headers, and the name and type of a File", async () => {
    const agent = await fileAgent(BYTES);
    const client = await connect(agent.url, { auth: "Bearer the-token" });
    const part = await withHeaders(client, { "x-hop": "1" }).upload(
      new File([BYTES], "a b.png", { type: "image/png" }),
    );
    await client.close();
    expect(part.metadata).toEqual({ size: BYTES.length, sha256: sha256(BYTES) });
    expect(agent.uploads[0].query).toEqual({ name: "a b.png", mediaType: "image/png" });
    expect(agent.uploads[0].headers).toMatchObject({
      authorization: "Bearer the-token",
      "x-hop": "1",
      "a2a-version": "1.0",
      "content-length": String(BYTES.length),
    });
  });

  test("is retried from the start, but not with a stream that can be read only once", async () => {
    const agent = await fileAgent(BYTES, {
      onUpload: ({ nth, response }) => nth !== 2 && response.writeHead(503).end(),
    });
    const client = await connected(agent.url);
    expect((await client.upload({ stream: () => Readable.from([BYTES]) })).metadata.sha256).toBe(sha256(BYTES));
    const stream = Readable.from([BYTES]);
    expect((await failure(client.upload({ stream: () => stream }))).code).toBe("UNAVAILABLE");
    expect(agent.uploads).toHaveLength(3);
  });

  test("refuses what is too large, is not of its stated size, or has nowhere to go", async () => {
    const agent = await fileAgent(BYTES, { limits: { maxBytes: 1000 } });
    const client = await connected(agent.url);
    expect((await failure(client.upload(BYTES))).code).toBe("REQUEST_TOO_LARGE");
    expect((await failure(client.upload({ stream: () => Readable.from([BYTES]) }))).code).toBe("REQUEST_TOO_LARGE");
    const short = { size: 10, stream: () => Readable.from([Buffer.alloc(5)]) };
    expect((await failure(client.upload(short))).message).toMatch(/not 10 bytes long/);
    const plain = await connected(cardAt(agent.url));
    expect((await failure(plain.upload(BYTES))).code).toBe("UNSUPPORTED_OPERATION");
    expect(agent.uploads).toEqual([]);
  });

  test("follows no redirect, and gives up on a silent agent", async () => {
    const onUpload = ({ nth, response }) => nth > 1 || response.writeHead(307, { location: "/files" }).end();
    const agent = await fileAgent(BYTES, { onUpload });
    expect((await failure((await connected(agent.url)).upload(BYTES))).message).toMatch(/Redirects are not followed/);
    expect(agent.uploads).toHaveLength(1);
    const hasty = await connected(agent.card, { callTimeout: 50, retry: { retries: 0 } });
    expect((await failure(hasty.upload(BYTES))).message).toMatch(/made no progress/);
  });

  test("sends no credentials to another origin that the card names", async () => {
    const other = await fileAgent(BYTES);
    const agent = await fileAgent(BYTES, { limits: { url: `${other.url}/files` } });
    agent.card.supportedInterfaces.push(other.card.supportedInterfaces[0]);
    const client = await connected(agent.url, { auth: "Bearer the-token" });
    expect((await failure(client.upload(BYTES))).code).toBe("ORIGIN_NOT_ALLOWED");
    expect(other.uploads).toEqual([]);
  });

  test("happens once for a send that is retried", async () => {
    const agent = await fileAgent(BYTES, { onCall: ({ nth, request }) => nth === 1 && request.socket.destroy() });
    await (await connected(agent.url)).send({ raw: BYTES.toString("base64"), metadata: { page: 1 } });
    expect(agent.uploads).toHaveLength(1);
    expect(agent.calls[1].message).toEqual(agent.calls[0].message);
    expect(agent.calls[0].message.parts[0].metadata).toEqual({ page: 1, size: BYTES.length, sha256: sha256(BYTES) });
  });
});

describe("open", () => {
  test("sends no credentials, and shows the link's signature nowhere", async () => {
    const agent = await fileAgent(BYTES, { onDownload: ({ nth, cutAt }) => nth === 2 && cutAt(1000) });
    const wire = [];
    const client = await connected(agent.url, { auth: "Bearer the-token", onWire: (event) => wire.push(event) });
    const [part] = (await client.send("Go")).files;
    expect(sha256(await read(client, part))).toBe(sha256(BYTES));
    expect(agent.downloads[0].headers.authorization).toBeUndefined();
    const cut = await failure(read(client, part));
    expect(cut.code).toBe("UNREACHABLE");
    agent.expire();
    const expired = await failure(read(client, part));
    expect(expired.message).toMatch(/Read the task again/);
    expect(JSON.stringify([wire, cut.message, expired.message])).not.toContain("secret-of-the-link");
  });

  test.each([
    ["SHA-256", randomBytes(BYTES.length)],
    ["size", BYTES.subarray(1)],
    ["size", Buffer.concat([BYTES, BYTES])],
  ])("throws for a wrong %s", async (what, sent) => {
    const agent = await fileAgent(BYTES, { onDownload: ({ response }) => response.end(sent) });
    expect((await failure(read(await connected(agent.url), agent.part()))).message).toContain(what);
  });

  test("gives up on a download that stalls", async () => {
    const agent = await fileAgent(BYTES, { onDownload: ({ start }) => start().write("x") || true });
    const client = await connected(agent.card, { idleTimeout: 100, retry: { retries: 0 } });
    expect((await failure(read(client, agent.part()))).message).toMatch(/nothing came for/);
  });

  test("skips the start itself if Range is ignored", async () => {
    const agent = await fileAgent(BYTES, { onDownload: ({ response }) => response.end(BYTES) });
    const rest = await read(await connected(agent.url), agent.part(), { from: 400_000 });
    expect(sha256(rest)).toBe(sha256(BYTES.subarray(400_000)));
  });

  test("takes a raw part, and no link to another server", async () => {
    const [agent, other] = [await fileAgent(BYTES), await fileAgent(BYTES)];
    const client = await connected(agent.url);
    expect(String(await read(client, { raw: "aGVsbG8=" }, { from: 1 }))).toBe("ello");
    expect((await failure(client.open(other.part()))).code).toBe("INVALID_OPTIONS");
    expect(other.downloads).toEqual([]);
  });
});

test("a new link is no change to an artifact, and the result has the newest", async () => {
  const agent = await fileAgent(BYTES, { state: (nth) => (nth < 4 ? "WORKING" : "COMPLETED") });
  const following = (await connected(agent.url)).stream("Go");
  const kinds = [];
  for await (const event of following) kinds.push(...Object.keys(event));
  expect(kinds).toEqual(["task", "statusUpdate"]);
  expect((await following.result()).files[0].url).toContain("link=4&");
});
