/** A server with a heap of 256 MB, and callers who send and read far more than that at once. */
import { connect } from "errand/client";
import { expect, onTestFinished, test } from "vitest";
import { collect, rpc, textOf, userMessage } from "../support/rpc.ts";
import { secretOf } from "../trust/support.ts";
import { artifactText, stage } from "./stage.ts";

const SMALL_HEAP = { env: { NODE_OPTIONS: "--max-old-space-size=256" } };
const SLOW = { timeout: 240_000 };
const times = (count, work) => Promise.all(Array.from({ length: count }, work));

/** Sends again when it is told to. */
async function persistently(request) {
  for (;;) {
    try {
      return await request();
    } catch (error) {
      if (!error.data?.some(({ reason }) => reason === "UNAVAILABLE")) throw error;
    }
  }
}

test("many reads of a large task at once are all served", SLOW, async () => {
  const server = await stage("heavy.mjs").serve(SMALL_HEAP);
  const { id } = await server.send("streamed");
  const reads = [
    () => server.get(id),
    async () => (await server.call("ListTasks", { includeArtifacts: true })).tasks[0],
  ];
  const lengths = await times(10, async (_, n) => artifactText(await persistently(reads[n % 2]), "report").length);
  expect(lengths).toEqual(Array(10).fill(30_000_000));
});

test("many streams get one large event", SLOW, async () => {
  const server = await stage("heavy.mjs").serve(SMALL_HEAP);
  const { id } = await server.send("whole");
  const streams = await times(10, async () => {
    const events = server.subscribe(id);
    return { seq: (await events.next()).value.seq, events };
  });
  await server.start("yes", { taskId: id });
  const lengthIn = async ({ seq, events }) => {
    const again = () => collect(server.subscribe(id, seq));
    const all = await collect(events).catch(() => persistently(again));
    return textOf(all.find((event) => event.artifactUpdate).artifactUpdate.artifact).length;
  };
  expect(await Promise.all(streams.map(lengthIn))).toEqual(Array(10).fill(30_000_000));
});

test("a journal that is larger than the heap is replayed", SLOW, async () => {
  const play = stage("heavy.mjs");
  const first = await play.serve(SMALL_HEAP);
  const { id } = await first.send("journal");
  await first.kill();
  const second = await play.serve(SMALL_HEAP);
  const sum = Array.from({ length: 300 }, (_, page) => page * (900_001 + String(page).length)).reduce((a, b) => a + b);
  expect(artifactText(await second.send("yes", { taskId: id }))).toBe(String(sum));
});

test.each([
  ["text", () => "x".repeat(3_000_000)],
  ["objects", () => ({ data: Array.from({ length: 200_000 }, () => ({})) })],
])("many large messages of %s at once are all taken", SLOW, async (_, part) => {
  const server = await stage("heavy.mjs").serve(SMALL_HEAP);
  const content = ["slow", part()];
  const send = async () => {
    const request = { message: userMessage(content), configuration: { historyLength: 0 } };
    return artifactText((await persistently(() => server.call("SendMessage", request))).task);
  };
  expect(await times(40, send)).toEqual(Array(40).fill("done"));
});

test("over gRPC too, and the memory is given back", SLOW, async () => {
  const server = await stage("heavy.mjs").serve({ ...SMALL_HEAP, args: ["--grpc-port", "0"] });
  const { id } = await server.send("streamed");
  const client = await connect(server.url, { transport: "grpc" });
  onTestFinished(() => client.close());
  const lengths = await times(8, async () => artifactText(await client.getTask({ id }), "report").length);
  expect(lengths).toEqual(Array(8).fill(30_000_000));
  expect(artifactText(await server.get(id), "report")).toHaveLength(30_000_000);
});

test("many tasks that read a large conversation all complete", SLOW, async () => {
  const server = await stage("heavy.mjs").serve(SMALL_HEAP);
  for (let turn = 0; turn < 4; turn++) await server.start(["quick", "x".repeat(3_000_000)], { contextId: "c" });
  expect(await times(24, async () => artifactText(await server.send("recall", { contextId: "c" })))).toEqual(
    Array(24).fill("true"),
  );
});

test("one caller's largest task and stalled stream keep no other caller out", SLOW, async () => {
  const [ann, bob] = ["ann", "bob"].map(secretOf);
  const server = await stage("heavy.mjs").serve({ env: { ...SMALL_HEAP.env, ERRAND_TOKENS: `ann:${ann},bob:${bob}` } });
  const [loud, quiet] = [ann, bob].map((token) => rpc(server.url, { authorization: `Bearer ${token}` }));
  await loud.start(["hang", "[{".repeat(1_900_000)]);
  const { id } = await loud.send("streamed");
  const unread = await loud.post("SubscribeToTask", { id }, { "last-event-id": "30" });
  onTestFinished(() => unread.body.cancel().catch(() => {}));
  const task = await quiet.send(["quick", "x".repeat(3_000_000)]);
  expect(artifactText(await quiet.get(task.id))).toBe("done");
});
