import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { serveProcess, tempDir } from "../support/process.ts";
import { gate, serveForTest } from "../support/server.ts";
import { cardVia, connected, portOf, Transcript } from "./support/clients.ts";
import { newScript, PEERS, ROUTES } from "./support/script.ts";
import { relay, seeded } from "./support/sockets.ts";

const CHUNKS = Array.from({ length: 90 }, (_, at) => `${at}·${["marée", "潮汐", "🌊", "\r\n\n", "data: "][at % 5]}`);
const WHOLE = CHUNKS.join("");
/** How many characters the agent may be ahead of its reader, so that some chunks fall into each gap. */
const LEAD = 40;
/** More than the largest snapshot, and much less than the whole stream. */
const MAX_BYTES = 6000;

async function throughCuts(url, options, seed, leastBytes = 0) {
  const direct = await connected(url, options);
  const random = seeded(seed);
  const proxy = await relay({
    target: portOf(direct),
    allowance: () => leastBytes + Math.floor(random() * (MAX_BYTES - leastBytes)),
  });
  const retry = { retries: 50, backoff: 1, sends: options.retry?.sends };
  return { proxy, direct, client: await connected(cardVia(direct, proxy.port), { retry }) };
}

describe.each(PEERS)("$name", (peer) => {
  test.each([1, 2, 3])("the artifact survives cuts at random bytes (seed %i)", async (seed) => {
    const transcript = new Transcript();
    let read = gate();
    const { url } = await peer.serve(
      newScript(async function* () {
        let sent = 0;
        for (const chunk of CHUNKS) {
          while (sent - transcript.text.length > LEAD) await read.opened;
          sent += chunk.length;
          yield chunk;
        }
      }),
    );
    // The SDK does not recognise a repeat, so a cut before its first event can only be got over with a second task.
    const { client, direct, proxy } = await throughCuts(
      url,
      { ...peer.options, retry: { sends: peer.official } },
      seed,
    );
    const following = client.stream("stream");
    for await (const event of following) {
      transcript.add(event);
      read.open();
      read = gate();
    }
    expect(transcript).toEqual({ text: WHOLE, replacements: 0 });
    expect(await following.result()).toMatchObject({ state: "completed", text: WHOLE });
    expect(proxy.cuts).toBeGreaterThanOrEqual(2);
    if (!peer.official && !peer.old) expect((await direct.listTasks()).totalSize).toBe(1);
  });

  test("a question is asked once and answered once through cuts", async () => {
    const { url } = await peer.serve(newScript());
    const direct = await connected(url, peer.options);
    const random = seeded(4);
    const proxy = await relay({ target: portOf(direct), allowance: () => Math.floor(random() * 3000) });
    const retry = { retries: 50, backoff: 1, sends: peer.official };
    const client = await connected(cardVia(direct, proxy.port), { retry });
    const onInput = (asked) => () => asked.push("Which depot?") && "Leeds";
    for (let round = 0; round < 6; round++) {
      const asked = [];
      expect(await client.send("ask", { onInput: onInput(asked) })).toMatchObject({ text: "To Leeds" });
      expect(asked).toHaveLength(1);
    }
    expect(proxy.cuts).toBeGreaterThanOrEqual(2);
  });
});

test("on every route, the artifact survives a server that is killed and started again", async () => {
  const dir = tempDir();
  const file = fileURLToPath(new URL("support/halting-agent.mjs", import.meta.url));
  const data = { before: CHUNKS.slice(0, 45), after: CHUNKS.slice(45) };
  const first = await serveProcess(file, dir);
  const readers = await Promise.all(
    ROUTES.map(async ({ options }, seed) => {
      // Every snapshot fits, as the outage leaves the client with long waits between its attempts.
      const { client, proxy } = await throughCuts(first.url, options, seed + 1, 4500);
      const following = client.stream({ data });
      const transcript = new Transcript();
      const read = async () => {
        for await (const event of following) transcript.add(event);
        return following.result();
      };
      return { options, proxy, transcript, following, result: read().catch((error) => error) };
    }),
  );
  for (const { transcript } of readers) await expect.poll(() => transcript.text).toBe(data.before.join(""));

  expect((await first.kill()).signal).toBe("SIGKILL");
  writeFileSync(join(dir, "open"), "");
  const second = await serveProcess(file, dir);
  for (const { options, proxy, transcript, following, result } of readers) {
    const newcomer = await connected(second.url, options);
    proxy.target = portOf(newcomer);
    expect(await result).toMatchObject({ state: "completed", text: WHOLE });
    expect(transcript.text).toBe(WHOLE);
    // The agent begins its artifact again, and says so.
    expect(transcript.replacements).toBeLessThanOrEqual(1);
    expect(proxy.cuts).toBeGreaterThan(0);
    expect((await newcomer.follow(following.taskId).result()).text).toBe(WHOLE);
  }
});

test("a server that comes back between a failed subscription and a read still gives every progress event", async () => {
  const [cut, done] = [gate(), gate()];
  const { url } = await serveForTest({
    name: "Test",
    description: "Reports",
    async run(task) {
      await task.progress("one");
      await task.step("wait", () => cut.opened);
      await task.progress("two");
      done.open();
      return "end";
    },
  });
  const stream = new AbortController();
  let refused = 0;
  const down = async (address, init) => {
    const body = String(init.body);
    if (body.includes("SendStreamingMessage")) {
      const response = await fetch(address, init);
      return new Response(response.body.pipeThrough(new TransformStream(), { signal: stream.signal }), response);
    }
    if (!body.includes("SubscribeToTask") || refused++ >= 2) return fetch(address, init);
    cut.open();
    await done.opened;
    // This is all that a browser says of a refused connection.
    throw new TypeError("Failed to fetch");
  };
  const client = await connected(url, { fetch: down, retry: { backoff: 1 }, transport: "jsonrpc" });
  const progress = [];
  for await (const { statusUpdate } of client.stream("go")) {
    progress.push(...(statusUpdate?.status.message?.parts ?? []).map(({ text }) => text));
    if (progress.length === 1) stream.abort(new TypeError("network error"));
  }
  expect(progress).toEqual(["one", "two"]);
});
