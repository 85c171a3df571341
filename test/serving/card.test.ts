import { describe, expect, test } from "vitest";
import { rpc, textOf } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { CARD, cardAt, echo, getAs, V1 } from "./common.ts";

const TOKEN = "t".repeat(32);
const addresses = (card) => card.supportedInterfaces.map(({ url }) => url);
const answer = async (url) => textOf((await rpc(url).send("hi")).artifacts[0]);

describe("the card", () => {
  test("lists what the server does", async () => {
    const { url, grpcAddress } = await serveForTest(echo());
    const card = await cardAt(url);
    expect(card.supportedInterfaces).toEqual([
      { url: `${url}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "1.0" },
      { url: `${url}/rest`, protocolBinding: "HTTP+JSON", protocolVersion: "1.0" },
      { url: grpcAddress, protocolBinding: "GRPC", protocolVersion: "1.0" },
      { url: `${url}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "0.3" },
    ]);
    expect(card).toMatchObject({
      name: "Echo",
      capabilities: { streaming: true, extendedAgentCard: false },
      skills: [{ id: "echo", name: "Echo", description: "Repeats", tags: ["echo"] }],
    });
    expect(card).not.toHaveProperty("securitySchemes");
  });

  test("leaves out what is turned off, and names the auth without needing it", async () => {
    const options = { grpcPort: false, a2aVersions: ["1.0"], tokens: { ann: TOKEN } };
    const { url } = await serveForTest(
      echo("Echo", { streaming: false, idempotency: false, pushNotifications: false }),
      options,
    );
    const card = await cardAt(url);
    expect(addresses(card)).toEqual([`${url}/rpc`, `${url}/rest`]);
    expect(card.capabilities).toMatchObject({ streaming: false, pushNotifications: false });
    expect(card.capabilities.extensions.map(({ uri }) => uri)).toEqual([
      "urn:errand:delegation:v1",
      "urn:errand:files:v1",
    ]);
    expect(card.securitySchemes).toEqual({ bearer: { httpAuthSecurityScheme: { scheme: "Bearer" } } });
    expect(card.securityRequirements).toEqual([{ schemes: { bearer: { list: [] } } }]);
    expect(await cardAt(url, {})).toEqual(card);
  });

  test("is pure 1.0 on request, and otherwise one that 0.3 clients read too", async () => {
    const { url } = await serveForTest(echo(), { tokens: { ann: TOKEN } });
    const [pure, both] = [await cardAt(url), await cardAt(url, {})];
    for (const field of ["url", "protocolVersion", "preferredTransport", "security"]) {
      expect(pure).not.toHaveProperty(field);
    }
    expect(both).toMatchObject(pure);
    expect(both).toMatchObject({ url: `${url}/rpc`, protocolVersion: "0.3.0", security: [{ bearer: [] }] });
    expect(await cardAt(url, { "a2a-version": "0.3" })).toEqual(both);
  });

  test("can be cached, each version by itself", async () => {
    const { url } = await serveForTest(echo());
    const get = (headers) => fetch(url + CARD, { headers });
    const first = Object.fromEntries((await get(V1)).headers);
    expect(first).toMatchObject({ vary: "A2A-Version", "cache-control": expect.stringContaining("max-age=") });
    for (const known of [first.etag, `W/${first.etag}`, `"other", ${first.etag}`, "*"]) {
      const again = await get({ ...V1, "if-none-match": known });
      expect([again.status, await again.text()], known).toEqual([304, ""]);
      expect(Object.fromEntries(again.headers)).toMatchObject({ etag: first.etag, vary: first.vary });
    }
    expect((await get({ "if-none-match": first.etag })).status).toBe(200);
  });

  test("has an extended form for callers with a token", async () => {
    const extendedCard = { description: "Repeats, and more", skills: [{ id: "whisper", description: "Quietly" }] };
    const { url } = await serveForTest(echo("Echo", { extendedCard }), { tokens: { ann: TOKEN } });
    const card = await cardAt(url);
    expect(card.capabilities.extendedAgentCard).toBe(true);
    expect(JSON.stringify(card)).not.toMatch(/whisper|and more/);
    await expect(rpc(url).call("GetExtendedAgentCard", {})).rejects.toMatchObject({ status: 401 });
    const extended = await rpc(url, { authorization: `Bearer ${TOKEN}` }).call("GetExtendedAgentCard", {});
    expect(extended.description).toBe("Repeats, and more");
    expect(extended.skills.map(({ id }) => id)).toEqual(["echo", "whisper"]);
  });

  test("stops the start when it is over its limit", async () => {
    await expect(serveForTest(echo(), { limits: { cardBytes: 100 } })).rejects.toThrow("limits.cardBytes");
  });
});

describe("behind a proxy", () => {
  test.each(["/team/tides", "/rest", "/agents/tides", "/mar%C3%A9es"])("%s may be stripped or not", async (path) => {
    const publicUrl = `https://agents.example${path}`;
    const { url, localUrl } = await serveForTest([echo(), echo("Other")], {
      publicUrl: `${publicUrl}/`,
      allowAnonymous: true,
    });
    expect(url).toBe(publicUrl);
    for (const base of [localUrl, localUrl + path]) {
      expect(addresses(await cardAt(base))).toEqual([`${url}/rpc`, `${url}/rest`, `${url}/rpc`]);
      expect(addresses(await cardAt(`${base}/agents/other`))[0]).toBe(`${url}/agents/other/rpc`);
      expect([await answer(base), await answer(`${base}/agents/other`)]).toEqual(["Echo: hi", "Other: hi"]);
      expect((await fetch(`${base}/rest/tasks`, { headers: V1 })).status).toBe(200);
      expect((await fetch(`${base}/readyz`)).status).toBe(200);
    }
  });

  test("gRPC is listed once its public address is given", async () => {
    const options = {
      publicUrl: "https://agents.example",
      grpcPublicUrl: "https://grpc.example:443",
      allowAnonymous: true,
    };
    const { localUrl } = await serveForTest(echo(), options);
    expect(addresses(await cardAt(localUrl))).toContain("grpc.example:443");
  });

  test("a request's own headers do not change the addresses", async () => {
    const { url } = await serveForTest(echo(), { tokens: { ann: TOKEN } });
    const forwarded = await cardAt(url, { "x-forwarded-host": "other.example", "x-forwarded-proto": "https" });
    expect(addresses(forwarded)[0]).toBe(`${url}/rpc`);
    expect(addresses((await getAs("other.example", url + CARD)).body)[0]).toBe(`${url}/rpc`);
  });
});

describe("several agents", () => {
  test("each has its own path, card and tenant, and the first is also at the root", async () => {
    const { url, agents } = await serveForTest([echo(), echo("Tide Tables"), echo("Marées")]);
    expect(agents.map(({ id }) => id)).toEqual(["echo", "tide-tables", "marées"]);
    expect(await answer(url)).toBe("Echo: hi");
    for (const agent of agents) {
      const { name, supportedInterfaces } = await cardAt(agent.url);
      expect([name, supportedInterfaces[0].url]).toEqual([agent.name, `${agent.url}/rpc`]);
      expect(supportedInterfaces[2]).toMatchObject({ protocolBinding: "GRPC", tenant: agent.id });
      expect(await answer(agent.url)).toBe(`${agent.name}: hi`);
    }
  });

  test("one's task is not another's, and an unknown agent or tenant is an error", async () => {
    const { url, agents } = await serveForTest([echo(), echo("Other")]);
    const { id } = await rpc(agents[1].url).send("hi");
    await expect(rpc(url).get(id)).rejects.toMatchObject({ code: -32001 });
    expect((await rpc(url).call("GetTask", { id, tenant: "other" })).id).toBe(id);
    await expect(rpc(url).call("GetTask", { id, tenant: "nobody" })).rejects.toMatchObject({ code: -32602 });
    await expect(rpc(agents[0].url).call("GetTask", { id, tenant: "other" })).rejects.toMatchObject({ code: -32602 });
    for (const unknown of ["nobody", "%E0%A4"]) {
      expect((await fetch(`${url}/agents/${unknown}${CARD}`)).status).toBe(404);
    }
  });

  test("two with one id, or none at all, stop the start", async () => {
    await expect(serveForTest([echo("A b"), echo("a-B")])).rejects.toThrow('Two agents have the id "a-b"');
    await expect(serveForTest([])).rejects.toThrow("no agent to serve");
  });
});
