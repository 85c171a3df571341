import { expect, test } from "vitest";
import { connected, failure } from "./support/clients.ts";
import { chunk, status, task } from "./support/mock.ts";
import { grpcCard, mockGrpc } from "./support/mock-grpc.ts";
import { listen } from "./support/sockets.ts";

const done = task("COMPLETED");

test.each(["127.0.0.1:PORT", "localhost:PORT", "http://127.0.0.1:PORT", "http://127.0.0.1:PORT/"])(
  "%s is called, with the version and the credentials",
  async (form) => {
    const { port, calls } = await mockGrpc((call) => call.result(done));
    const client = await connected(grpcCard(form.replace("PORT", port)), {
      auth: "Bearer t",
      headers: { "X-Key": "k" },
    });
    expect(await client.getTask({ id: "t1" })).toEqual(done);
    expect(calls[0].headers).toMatchObject({ "a2a-version": "1.0", authorization: "Bearer t", "x-key": "k" });
  },
);

test.each([
  ["NOT_FOUND", "TASK_NOT_FOUND", 1],
  ["INVALID_ARGUMENT", "INVALID_PARAMS", 1],
  ["UNAUTHENTICATED", "UNAUTHENTICATED", 1],
  ["PERMISSION_DENIED", "PERMISSION_DENIED", 1],
  ["INTERNAL", "INTERNAL_ERROR", 1],
  ["RESOURCE_EXHAUSTED", "RATE_LIMITED", 4],
  ["UNAVAILABLE", "UNREACHABLE", 4],
])("a bare %s is %s, after %i attempts", async (name, code, attempts) => {
  const { client, calls } = await mockGrpc((call) => call.fail(name));
  expect([(await failure(client.getTask({ id: "t1" }))).code, calls.length]).toEqual([code, attempts]);
});

test.each([
  [{}, 1],
  [{ "grpc-retry-pushback-ms": "1" }, 4],
])("a send that meets UNAVAILABLE with %o is made %i times", async (trailers, attempts) => {
  const { client, calls } = await mockGrpc((call) => call.fail("UNAVAILABLE", "Busy", trailers));
  await failure(client.send("x"));
  expect(calls).toHaveLength(attempts);
});

test.each([
  ["an oversize message", (call) => call.result(task("WORKING", "x".repeat(2000))), "over the limit of 1000 bytes"],
  ["bytes that are not protobuf", (call) => call.stream.write(Buffer.of(10, 200, 1)), "not valid protobuf"],
  ["no response", (call) => call.stream.end(), "ended with no response"],
  ["silence", () => {}, "did not answer GetTask within 500ms"],
])("%s is named", async (_, answer, words) => {
  const { client } = await mockGrpc(answer, { maxResponseBytes: 1000, callTimeout: 500, retry: { retries: 0 } });
  expect((await failure(client.getTask({ id: "t1" }))).message).toContain(words);
});

test("a silent stream is joined again, and another call on its connection is left alone", async () => {
  const { client, calls } = await mockGrpc(
    (call) => {
      if (call.method === "SendStreamingMessage") call.events({ task: task("WORKING", "North") });
      if (call.method === "SubscribeToTask") call.events(chunk("wind"), status("COMPLETED"));
      if (call.method === "GetTask") call.result(task("COMPLETED", "Northwind"));
    },
    { idleTimeout: 150 },
  );
  const other = client.cancelTask({ id: "t2" });
  expect((await client.send("x")).text).toBe("Northwind");
  calls.find(({ method }) => method === "CancelTask").result(done);
  expect(await other).toEqual(done);
});

test("a port where nobody listens is named, and one that speaks HTTP/1.1 is unreachable too", async () => {
  const { port, close } = await listen((_, response) => response.end());
  const client = await connected(grpcCard(`127.0.0.1:${port}`));
  expect((await failure(client.getTask({ id: "t1" }))).code).toBe("UNREACHABLE");
  await close();
  expect(await failure(client.send("x"))).toMatchObject({
    mayHaveArrived: false,
    message: `Cannot reach http://127.0.0.1:${port} on gRPC: nothing is listening there.`,
  });
});

test.each([{ "x-key-bin": "k" }, { "x-key": "a\tb" }])(
  "a header that gRPC cannot carry is refused: %o",
  async (headers) => {
    const { client, calls } = await mockGrpc((call) => call.result(done), { headers });
    const error = await failure(client.getTask({ id: "t1" }));
    expect([error.code, calls.length]).toEqual(["INVALID_OPTIONS", 0]);
    expect(error.message).not.toContain("a\tb");
  },
);
