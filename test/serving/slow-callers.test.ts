import { once } from "node:events";
import { connect as connectHttp2 } from "node:http2";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { BINDINGS, serveOn } from "../bindings/support/callers.ts";
import { authority } from "../support/pki.ts";
import { collect, rpc, userMessage } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { echo } from "./common.ts";

const clientTimeout = 200;
const head = (length) =>
  `POST /rpc HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nA2A-Version: 1.0\r\nContent-Length: ${length}\r\n\r\n`;

function dial(address) {
  const socket = connect(Number(address.split(":").at(-1)), "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  return socket;
}

/** Resolves to true when the server has closed the connection. */
const dropped = (socket) => new Promise((resolve) => socket.resume().once("close", () => resolve(true)));

test.each([
  ["says nothing", ""],
  ["stops in its headers", "POST /rpc HTTP/1.1\r\nHost: loc"],
  ["stops in its body", `${head(100)}{"jsonrpc":`],
])("a caller that %s is dropped", async (_, sent) => {
  const server = await serveForTest(echo(), { clientTimeout });
  const socket = dial(server.url);
  socket.write(sent);
  expect(await dropped(socket)).toBe(true);
  expect(server.warnings).toEqual([]);
});

test.each([
  ["headers", "POST /rpc HTTP/1.1\r\nX-Slow: "],
  ["body", head(1_000_000)],
])("a caller that drips its %s is dropped", async (_, start) => {
  const socket = dial((await serveForTest(echo(), { clientTimeout })).url);
  socket.write(start);
  const drip = setInterval(() => socket.write("1"), 20);
  onTestFinished(() => clearInterval(drip));
  expect(await dropped(socket)).toBe(true);
});

test.each(["localUrl", "grpcAddress"])("a TLS handshake that never begins on %s is dropped", async (address) => {
  const server = await serveForTest(echo(), { clientTimeout, tls: authority().server() });
  expect(await dropped(dial(server[address]))).toBe(true);
});

test("a gRPC connection that answers no ping is dropped", async () => {
  const server = await serveForTest(echo(), { clientTimeout });
  expect(await dropped(dial(server.grpcAddress))).toBe(true);
});

test("a gRPC call whose request never comes is ended", async () => {
  const session = connectHttp2(`http://${(await serveForTest(echo(), { clientTimeout: 300 })).grpcAddress}`);
  onTestFinished(() => session.destroy());
  const call = session.request({
    ":method": "POST",
    ":path": "/lf.a2a.v1.A2AService/GetTask",
    "content-type": "application/grpc",
  });
  const [headers] = await once(call, "response");
  expect(headers).toMatchObject({ "grpc-status": "4", "grpc-message": expect.stringContaining("clientTimeout") });
});

test("a caller that stops reading its stream is dropped, which frees its place", async () => {
  const run = async (task) => {
    if (task.input.text === "hi") return "hello";
    await task.artifact("large", async function* () {
      for (let count = 0; count < 24; count++) yield "x".repeat(1_000_000);
    });
    await task.ask("more", "More?");
  };
  const server = await serveForTest(echo("Echo", { run }), { clientTimeout, quotas: { streams: 1 } });
  const caller = rpc(server.url);
  const params = { message: userMessage("flood") };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "SendStreamingMessage", params });
  const socket = dial(server.url);
  socket.write(head(body.length) + body);
  await once(socket, "readable");

  await expect.poll(async () => (await collect(caller.stream("hi"))).length).toBeGreaterThan(0);
  let received = 0;
  await dropped(socket.on("data", ({ length }) => (received += length)));
  expect(received).toBeLessThan(24_000_000);
});

test.each(BINDINGS)("%s: a caller that waits for a quiet task is not dropped", async (binding) => {
  const run = (task) => task.sleep("nap", 1200).then(() => "Awake");
  const caller = await serveOn(binding, echo("Echo", { run }), { clientTimeout: 400 });
  const [task, events] = await Promise.all([caller.send("hi"), caller.stream("hi").then(collect)]);
  expect(task.status.state).toBe("TASK_STATE_COMPLETED");
  expect(events.at(-1).statusUpdate.status.state).toBe("TASK_STATE_COMPLETED");
});
