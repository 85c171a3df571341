/** Each limit of docs/reference/serving.md, against a server process with a heap of 256 MB. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { callerOf, refusal } from "../bindings/support/callers.ts";
import { field, sendBytes } from "../bindings/support/protobuf.ts";
import { listen } from "../client/support/sockets.ts";
import { CLI, listening, ROOT, start, tempDir } from "../support/process.ts";
import { textOf } from "../support/rpc.ts";

const MIB = 1024 * 1024;
const nested = (depth) => JSON.parse("[".repeat(depth) + "]".repeat(depth));

function launch({ env = {}, limits = {} } = {}) {
  const cwd = tempDir();
  writeFileSync(join(cwd, "config.json"), JSON.stringify({ limits }));
  const agent = join(ROOT, "test/fuzz/support/greedy.mjs");
  const args = ["serve", agent, "--port", "0", "--allow-outbound", "127.0.0.1", "--config", "config.json"];
  return start(process.execPath, ["--max-old-space-size=256", CLI, ...args], { cwd, env });
}

async function serve(limits = {}) {
  const server = await listening(launch({ limits }));
  const [rpc, rest, grpc] = ["JSONRPC", "HTTP+JSON", "GRPC"].map((binding) => callerOf(binding, server));
  return { ...server, rpc, rest, grpc };
}

const completed = { status: { state: "TASK_STATE_COMPLETED" } };
const expectRefused = async (call, words) => expect((await refusal(call)).message).toMatch(words);

test("what a caller sends is taken up to each limit, and refused past it", async () => {
  const { rpc, rest, grpc } = await serve();
  for (const caller of [rpc, rest, grpc]) {
    const sizes = [
      [(bytes) => caller.send(`echo ${"x".repeat(bytes)}`), 4 * MIB - 300, 4 * MIB, /limits.requestBytes|4194304/],
      [(depth) => caller.send(["echo", { data: nested(depth - 4) }]), 64, 65, /64 levels \(limits.jsonDepth/],
      [(count) => caller.send(Array(count).fill("echo")), 1000, 1001, /1000 \(limits.messageParts/],
      [(length) => caller.send("echo", { contextId: "c".repeat(length) }), 1024, 1025, /contextId .* 1024/],
    ];
    for (const [send, within, past, words] of sizes) {
      await expectRefused(send(past), words);
      expect((await send(within)).status).toMatchObject(completed.status);
    }
  }

  await expectRefused(rpc.list({ pageSize: 101 }), /100 \(limits.pageSize/);
  expect(await rpc.list({ pageSize: 100, includeArtifacts: true })).toMatchObject({ totalSize: 12 });

  const { id: taskId } = await rpc.send("ask");
  const { url } = await listen((request, response) => request.resume().on("end", () => response.end()));
  const addConfig = () => rpc.call("CreateTaskPushNotificationConfig", { taskId, url });
  for (let count = 0; count < 10; count++) await addConfig();
  await expectRefused(addConfig(), /10 \(limits.pushConfigs/);

  await expectRefused(rpc.cancel(taskId, { reason: "x".repeat(1001) }), /reason .* 1000/);
  expect((await rpc.cancel(taskId, { reason: "x".repeat(1000) })).status.state).toBe("TASK_STATE_CANCELED");

  const link = (await rpc.send("credential")).status.message.metadata.question.url;
  const give = (bytes) => fetch(link, { method: "POST", body: "x".repeat(bytes) });
  expect((await (await give(65_537)).json()).error.message).toMatch(/credential .* 65536 bytes/);
  expect((await give(65_536)).status).toBe(200);
});

test("a request of many small values is taken up to its limit, and refused before it fills the heap", async () => {
  const { rpc, rest, grpc, url } = await serve();
  const post = async (path, body, version = "1.0") => {
    const headers = { "content-type": "application/json", "a2a-version": version };
    return (await (await fetch(url + path, { method: "POST", headers, body })).json()).error.message;
  };
  const words = /250000 \(limits.requestValues/;
  expect(await post("/rpc", `[${"{},".repeat(1_390_000)}0]`)).toMatch(words);
  expect(await post("/rest/message:send", "[".repeat(2 * MIB) + "]".repeat(2 * MIB))).toMatch(words);
  await expectRefused(grpc.call("SendMessage", field(2, Buffer.alloc(4 * MIB - 8, field(5)))), words);

  const emptyObjects = (count) => sendBytes(field(4, field(6, Buffer.alloc(count * 4, field(1, field(5))))));
  await expectRefused(grpc.call("SendMessage", emptyObjects(250_000)), words);
  expect((await grpc.call("SendMessage", emptyObjects(249_900))).task.status).toMatchObject(completed.status);
  await expectRefused(rpc.send({ data: Array(250_000).fill({}) }), words);
  expect((await rest.send(["echo", { data: Array(249_900).fill({}) }])).status).toMatchObject(completed.status);

  // Each of these is a fault of its own.
  const pushNotificationConfig = { authentication: { schemes: Array(249_900).fill(0) } };
  const call = {
    jsonrpc: "2.0",
    id: 1,
    method: "tasks/pushNotificationConfig/set",
    params: { pushNotificationConfig },
  };
  expect(await post("/rpc", JSON.stringify(call), "0.3")).toMatch(/schemes\[\d\] must be a string/);
});

test("a task takes artifacts up to their limit, and one too large for the heap is read as a stream", async () => {
  // The default takes many seconds to write, so only a longer run goes that far.
  const most = process.env.RUNS ? 256 : 64;
  const { rest } = await serve({ artifactBytes: most * MIB });
  const { message, metadata } = await refusal(rest.send(`artifactAndMore ${most * MIB}`));
  expect(message).toMatch(/MiB that this server's memory can hold in one piece.*Last-Event-ID: 1/);

  let [characters, last] = [0, undefined];
  for await (last of await rest.subscribe(metadata.taskId, 1)) {
    characters += last.artifactUpdate ? textOf(last.artifactUpdate.artifact).length : 0;
  }
  expect(characters).toBe(most * (MIB - JSON.stringify([{ text: "" }]).length));
  expect(textOf(last.statusUpdate.status.message)).toContain(`${most} MiB (limits.artifactBytes)`);
  expect(textOf((await rest.send(`artifact ${32 * MIB}`)).artifacts[0]).length).toBeGreaterThan(31 * MIB);
});

test("what an agent makes is taken up to each limit, and fails its task past it", async () => {
  const { rpc } = await serve();
  const uses = [
    ["step", 16 * MIB, 16 * MIB + 1, "16 MiB (limits.stepResultBytes)"],
    ["stepDepth", 64, 65, "64 levels (limits.jsonDepth)"],
    ["progress", 4 * MIB, 4 * MIB + 1, "4 MiB (limits.requestBytes)"],
    ["progressParts", 1000, 1001, "1000 (limits.messageParts)"],
    ["descend", 8, 9, "8 (limits.delegationDepth)"],
    ["child", 16 * MIB - 1000, 16 * MIB + 1000, "16 MiB (limits.delegateResultBytes)"],
  ];
  for (const [use, within, past, words] of uses) {
    expect(textOf((await rpc.send(`${use} ${past}`)).status.message)).toContain(words);
    expect((await rpc.send(`${use} ${within}`)).status).toMatchObject(completed.status);
  }

  for (let count = 0; count < 3; count++) await rpc.start(`artifact ${7 * MIB}`, { contextId: "long" });
  await expect.poll(async () => (await rpc.list({ contextId: "long", status: 3 })).totalSize).toBe(3);
  const { artifacts } = await rpc.send("conversation", { contextId: "long" });
  expect(Math.floor(Number(textOf(artifacts[0])) / MIB)).toBe(14);
});

test("a card is served up to its limit, and stops the start past it", async () => {
  const [within, past] = [MIB / 2 - 2000, MIB / 2].map((bytes) =>
    launch({ env: { DESCRIPTION_BYTES: String(bytes) } }),
  );
  expect(await past.exited).toMatchObject({ stderr: expect.stringContaining("1 MiB (limits.cardBytes)") });
  const card = await fetch(`${(await listening(within)).url}/.well-known/agent-card.json`);
  expect((await card.text()).length).toBeGreaterThan(MIB - 4000);
});
