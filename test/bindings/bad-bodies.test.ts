/** HTTP bodies that are wrong before any field is read. */
import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { echo } from "./support/agents.ts";
import { HTTP_BINDINGS, refusal, serveOn } from "./support/callers.ts";
import { unwrapJsonRpc, unwrapRest } from "./support/http.ts";

const HEADERS = { "content-type": "application/json", "a2a-version": "1.0" };
const MIB = 1024 * 1024;

describe.each(HTTP_BINDINGS)("bodies on %s", (binding) => {
  const isRpc = binding === "JSONRPC";
  const unwrap = isRpc ? unwrapJsonRpc : unwrapRest;
  const bodyWith = (part) => {
    const params = `{"message":{"messageId":"m1","role":"ROLE_USER","parts":[${part}]}}`;
    return isRpc ? `{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":${params}}` : params;
  };
  const sound = bodyWith('{"text":"hi"}');

  async function setUp(options = {}) {
    const caller = await serveOn(binding, echo(), options);
    const url = caller.server.url + (isRpc ? "/rpc" : "/rest/message:send");
    const post = async (body, headers = {}) => {
      const response = await fetch(url, { method: "POST", headers: { ...HEADERS, ...headers }, body, duplex: "half" });
      return unwrap(await response.json(), response.status);
    };
    /** A request whose body has not ended. */
    const begin = (headers = {}) => {
      const open = request(url, { method: "POST", headers: { ...HEADERS, ...headers } }).on("error", () => {});
      onTestFinished(() => void open.destroy());
      return open;
    };
    const expectUntouched = async () => {
      expect((await caller.list()).totalSize).toBe(0);
      expect(caller.server.logs.filter(({ level }) => level === "error")).toEqual([]);
    };
    return { post, begin, expectUntouched };
  }

  test.each([
    ["cut JSON", sound.slice(0, -1), "JSON"],
    ["two values", sound + sound, "JSON"],
    ["only spaces", "  ", "JSON"],
    ["a raw NUL", bodyWith('{"text":"\u0000"}'), "JSON"],
    ["Latin-1", Buffer.from(bodyWith('{"text":"é"}'), "latin1"), "UTF-8"],
    ["UTF-16", Buffer.from(`\uFEFF${sound}`, "utf16le"), "UTF-8"],
  ])("%s is a parse error", async (_, body, named) => {
    const { post, expectUntouched } = await setUp();
    const error = await refusal(post(body));
    expect(error).toMatchObject({ code: "PARSE_ERROR", status: isRpc ? -32700 : 400 });
    expect(error.message).toContain(`not valid ${named}`);
    await expectUntouched();
  });

  test.each([
    ["a batch", `[${sound}]`],
    ["an empty batch", "[]"],
    ["a string", '"hi"'],
    ["a number", "5"],
    ["null", "null"],
  ])("%s is not a request", async (_, body) => {
    const { post, expectUntouched } = await setUp();
    expect((await refusal(post(body))).status).toBe(isRpc ? -32600 : 400);
    await expectUntouched();
  });

  test("a byte order mark and a charset are read past", async () => {
    const { post } = await setUp();
    const { task } = await post(`\uFEFF${sound}`, { "content-type": "Application/JSON; charset=utf-8" });
    expect(task.artifacts[0].parts).toEqual([{ text: "hi" }]);
  });

  test("another type or an encoding is refused by name", async () => {
    const { post, expectUntouched } = await setUp();
    const refused = (name) => ({ code: "CONTENT_TYPE_NOT_SUPPORTED", message: expect.stringContaining(name) });
    expect(await refusal(post(sound, { "content-type": "text/plain" }))).toMatchObject(refused("text/plain"));
    expect(await refusal(post(gzipSync(sound), { "content-encoding": "gzip" }))).toMatchObject(refused("gzip"));
    await expectUntouched();
  });

  test.each([
    ["arrays 10,000 deep", `${"[".repeat(10_000)}${"]".repeat(10_000)}`, "limits.jsonDepth"],
    ["objects 200,000 deep", `${'{"a":'.repeat(200_000)}1${"}".repeat(200_000)}`, "limits.jsonDepth"],
    ["a number past the largest", "1e999", "Infinity"],
  ])("data of %s is named", async (_, data, named) => {
    const { post, expectUntouched } = await setUp();
    expect(await refusal(post(bodyWith(`{"data":${data}}`)))).toMatchObject({
      code: "INVALID_PARAMS",
      fields: [expect.stringContaining("message.parts[0].data")],
      message: expect.stringContaining(named),
    });
    await expectUntouched();
  });

  test("a whole body over 4 MiB gets the binding's own error", async () => {
    const { post, expectUntouched } = await setUp();
    expect(await refusal(post(bodyWith(`{"text":"${"a".repeat(4 * MIB)}"}`)))).toMatchObject({
      code: "REQUEST_TOO_LARGE",
      status: isRpc ? -32600 : 413,
      message: expect.stringContaining("4 MiB (limits.requestBytes)"),
    });
    await expectUntouched();
  });

  test.each([
    ["declared", { "content-length": 5000 }, "{"],
    ["chunked", {}, " ".repeat(1001)],
  ])("a %s body over the limit is refused before its end", async (_, headers, start) => {
    const { begin, expectUntouched } = await setUp({ limits: { requestBytes: 1000 } });
    const open = begin(headers);
    open.write(start);
    const [response] = await once(open, "response");
    expect(response.statusCode).toBe(413);
    expect((await refusal(json(response).then(unwrap))).message).toContain("1000 bytes (limits.requestBytes)");
    await expectUntouched();
  });

  test("a body of exactly the limit is taken, whole or in chunks that split a character", async () => {
    const body = Buffer.from(bodyWith('{"text":"🌊"}'));
    const { post } = await setUp({ limits: { requestBytes: body.length } });
    for (const sent of [body, ReadableStream.from(Array.from(body, (byte) => Uint8Array.of(byte)))]) {
      expect((await post(sent)).task.artifacts[0].parts).toEqual([{ text: "🌊" }]);
    }
  });

  test("a body that is cut off stores nothing, though what came is a request", async () => {
    const { begin, expectUntouched } = await setUp();
    const open = begin({ "content-length": sound.length + 1, expect: "100-continue" });
    await once(open, "continue");
    await new Promise((resolve) => open.write(sound, resolve));
    await new Promise((resolve) => open.on("close", resolve).destroy());
    await expectUntouched();
  });
});
