import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startProxy } from "../../../test/support/proxy.ts";
import { listen } from "../../../test/trust/support.ts";
import { OutboundGuard } from "./guard.ts";
import { OutboundPolicy } from "./policy.ts";

const REFUSED = { code: "OUTBOUND_REFUSED" };
const LIMITS = { timeout: 10_000, maxBytes: 100, redirects: 2 };
const resolved = (...addresses) => addresses.map((address) => ({ address, family: 4 }));

/** No name is looked up for real, and nothing but the test's own server is admitted. */
function guardOf(resolve = async () => [], allow = ["127.0.0.1"]) {
  const guard = new OutboundGuard(new OutboundPolicy(allow, true), resolve);
  onTestFinished(() => guard.close());
  return (url, options = {}) => guard.request(url, { ...LIMITS, ...options });
}

test("the address that is checked is the one that is connected to, each time", async () => {
  const asked = vi.fn((_, response) => response.writeHead(200, { connection: "close" }).end("hello"));
  const { port } = await listen(asked);
  const resolve = vi.fn(async () => resolved("127.0.0.2")).mockResolvedValueOnce(resolved("127.0.0.2", "127.0.0.1"));
  const request = guardOf(resolve);
  expect(String((await request(`http://hooks.test:${port}`)).bytes)).toBe("hello");
  expect(resolve).toHaveBeenCalledTimes(1);
  await expect(request(`http://hooks.test:${port}`)).rejects.toMatchObject(REFUSED);
  expect(asked).toHaveBeenCalledTimes(1);
});

test("each redirect is checked, and they are counted", async () => {
  const hidden = vi.fn((_, response) => response.end());
  const { port } = await listen(hidden);
  const { url, port: own } = await listen((request, response) => {
    const location = {
      "/literal": `http://127.0.0.1:${port}`,
      "/name": `http://inner.test:${port}`,
      "/once": "/end",
      "/loop": "/loop",
    }[request.url];
    response.writeHead(location ? 302 : 200, location && { location }).end("end");
  });
  const request = guardOf(async () => resolved("127.0.0.1"), ["files.test"]);
  const base = url.replace(`127.0.0.1:${own}`, `files.test:${own}`);
  expect(String((await request(`${base}/once`)).bytes)).toBe("end");
  for (const path of ["/literal", "/name", "/loop"]) await expect(request(base + path)).rejects.toMatchObject(REFUSED);
  expect(hidden).not.toHaveBeenCalled();
});

test("a body is cut off at the limit of bytes or of time, whatever its headers say", async () => {
  const { url } = await listen((request, response) => {
    if (request.url === "/declared") response.setHeader("content-length", 1e9);
    response.write("x".repeat(request.url === "/endless" ? 101 : 1));
  });
  const request = guardOf();
  for (const path of ["/declared", "/endless"]) await expect(request(url + path)).rejects.toThrow(/maxBytes/);
  await expect(request(`${url}/slow`, { timeout: 50 })).rejects.toMatchObject({ code: "TIMEOUT" });
});

test("an error names the origin and no more", async () => {
  const { url, close } = await listen(() => {});
  close();
  await expect(guardOf()(`${url}/private?key=private`)).rejects.toThrow(`The request to ${url} failed: ECONNREFUSED.`);
});

describe("behind a proxy", () => {
  async function proxied(refuses = undefined) {
    const proxy = await startProxy(refuses);
    vi.stubEnv("HTTP_PROXY", proxy.url.replace("http://", ""));
    const { port } = await listen(({ url }, response) => {
      const location = url === "/moved" && `http://inner.test:${port}`;
      response.writeHead(location ? 302 : 200, { connection: "close", ...(location && { location }) }).end("hello");
    });
    return { proxy, port };
  }

  test("it is asked for the checked addresses in turn, each time, and never for a name", async () => {
    const { proxy, port } = await proxied((target) => target.startsWith("127.0.0.3"));
    const resolve = vi.fn(async () => resolved("127.0.0.2"));
    resolve.mockResolvedValueOnce(resolved("127.0.0.2", "127.0.0.3", "127.0.0.1"));
    const request = guardOf(resolve, ["127.0.0.1", "127.0.0.3"]);
    expect(String((await request(`http://hooks.test:${port}`)).bytes)).toBe("hello");
    await expect(request(`http://hooks.test:${port}`)).rejects.toMatchObject(REFUSED);
    expect(proxy.targets).toEqual([`127.0.0.3:${port}`, `127.0.0.1:${port}`]);
  });

  test("a listed host is left for it to look up, and that host's redirect is still checked", async () => {
    const { proxy, port } = await proxied();
    const resolve = vi.fn(async () => resolved("127.0.0.2"));
    const request = guardOf(resolve, ["files.test", "127.0.0.1"]);
    await expect(request(`http://files.test:${port}/moved`)).rejects.toMatchObject(REFUSED);
    expect([proxy.targets, resolve.mock.calls]).toEqual([[`files.test:${port}`], [["inner.test"]]]);
  });

  test("loopback and the hosts in NO_PROXY are reached directly, and checked as before", async () => {
    const { proxy, port } = await proxied();
    vi.stubEnv("no_proxy", "other.test, .near.test");
    const request = guardOf(async (name) => resolved(name === "good.near.test" ? "127.0.0.1" : "127.0.0.2"));
    for (const host of ["127.0.0.1", "good.near.test"])
      expect((await request(`http://${host}:${port}`)).status).toBe(200);
    await expect(request(`http://bad.near.test:${port}`)).rejects.toMatchObject(REFUSED);
    expect(proxy.targets).toEqual([]);
  });

  test("its failure is named with the fix, and without its password", async () => {
    const { proxy, port } = await proxied(() => true);
    const failure = async (variable) => {
      vi.stubEnv("HTTP_PROXY", variable.replace("//", "//ann:private@"));
      const { message } = await guardOf(async () => resolved("127.0.0.1"))(`http://hooks.test:${port}`).catch(
        (error) => error,
      );
      expect(message).not.toContain("private");
      return message;
    };
    expect(await failure(proxy.url)).toMatch(/HTTP_PROXY answered HTTP 403.*NO_PROXY.*--allow-outbound/);
    expect(await failure(proxy.url.replace("http", "socks5"))).toMatch(/HTTP_PROXY is not the URL of an HTTP proxy/);
    proxy.close();
    expect(await failure(proxy.url)).toMatch(/HTTP_PROXY cannot be reached \(ECONNREFUSED\)/);
  });
});
