/** What only the gRPC binding has: protobuf bytes. */
import { expect, test } from "vitest";
import { echo } from "./support/agents.ts";
import { callerOf, refusal, serveOn } from "./support/callers.ts";
import { field, fieldsOf, sendBytes, stringOf } from "./support/protobuf.ts";

const text = (value) => field(1, value);
const data = (value) => field(4, value);
const stringValue = (value) => field(3, value);
const structValue = (key, value) => field(5, field(1, field(1, key), field(2, value)));
const nested = (depth) => Array.from({ length: depth }).reduce((inner) => field(6, field(1, inner)), stringValue("a"));
const NAN = Buffer.from("11000000000000f87f", "hex");
const LATIN_1 = Buffer.from("Marées", "latin1");

test.each([
  ["no protobuf", Buffer.alloc(16, 0xff), "PARSE_ERROR", "not a valid request"],
  ["a cut message", sendBytes(text("hello")).subarray(0, -2), "PARSE_ERROR", "not a valid request"],
  ["text that is not UTF-8", sendBytes(text(LATIN_1)), "PARSE_ERROR", "UTF-8"],
  ["a key that is not UTF-8", sendBytes(data(structValue(LATIN_1, stringValue("a")))), "PARSE_ERROR", "UTF-8"],
  ["an empty message", Buffer.alloc(0), "INVALID_PARAMS", "message is required"],
  ["data of no kind", sendBytes(data("")), "INVALID_PARAMS", "message.parts[0]"],
  ["NaN", sendBytes(data(NAN)), "INVALID_PARAMS", "message.parts[0].data"],
  ["data 10,000 deep", sendBytes(data(nested(10_000))), "INVALID_PARAMS", "limits.jsonDepth"],
])("%s is an invalid argument, and nothing is stored", async (_, bytes, code, named) => {
  const caller = await serveOn("GRPC", echo());
  for (const call of [() => caller.call("SendMessage", bytes), () => caller.open("SendStreamingMessage", bytes)]) {
    const error = await refusal(call());
    expect(error).toMatchObject({ status: 3, code, message: expect.stringContaining(named) });
    expect(error.violations).toHaveLength(code === "INVALID_PARAMS" ? 1 : 0);
  }
  expect((await caller.list()).totalSize).toBe(0);
});

test("a message over the limit is refused with the limit's size", async () => {
  const caller = await serveOn("GRPC", echo(), { limits: { requestBytes: 1000 } });
  expect(await refusal(caller.send("a".repeat(2000)))).toMatchObject({
    status: 8,
    message: expect.stringContaining("1000"),
  });
  expect((await caller.list()).totalSize).toBe(0);
});

test("unknown fields are ignored", async () => {
  const caller = await serveOn("GRPC", echo());
  const bytes = Buffer.concat([sendBytes(field(99, LATIN_1), text("hi")), field(99, "novel")]);
  expect((await caller.call("SendMessage", bytes)).task.artifacts[0].parts).toEqual([{ text: "hi" }]);
});

test("a key named __proto__ is data, on the way in and on the way out", async () => {
  const caller = await serveOn("GRPC", echo());
  const value = structValue("__proto__", structValue("polluted", stringValue("__proto__")));
  const response = await caller.unary("SendMessage", sendBytes(data(value)));
  const stored = await callerOf("JSONRPC", caller.server).get(response.value.task.id);
  expect(JSON.stringify(stored.artifacts[0].parts)).toBe('[{"data":{"__proto__":{"polluted":"__proto__"}}}]');

  const [artifact] = fieldsOf(fieldsOf(response.bytes, 1)[0], 4);
  expect(stringOf(artifact, 2)).toBe("result");
  expect(fieldsOf(artifact, 4)).toEqual([data(value)]);
  expect({}.polluted).toBeUndefined();
});
