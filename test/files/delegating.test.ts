import { expect, test } from "vitest";
import { mockChild, serving } from "../delegation/support.ts";
import { collect } from "../support/rpc.ts";
import { agentOf, BYTES, fetched, fileOf, MIB, sha256, withFiles } from "./support.ts";

const inputModes = ["*/*"];
const REVERSED = Buffer.from(BYTES).reverse();
const reverser = agentOf("Reverser", {
  inputModes,
  async run(task) {
    await task.file("reversed.bin", async () => (await task.download(task.input.files[0])).bytes.reverse());
    await task.sleep("polled", 600);
  },
});
const parentOf = (child, options = {}) =>
  agentOf("Parent", {
    inputModes,
    run: (task) =>
      task.delegate("job", child, task.input.files, options).then(
        ({ files }) => files,
        ({ code, message }) => `${code} ${message}`,
      ),
  });
const remote = (agent) => serving(agent, { store: ":memory:", strictOutbound: true, allowOutbound: [] });

test("a child in this server shares the file", async () => {
  const { ann, upload, kept } = await withFiles([parentOf("reverser"), reverser]);
  expect(sha256(await fetched(fileOf(await ann.send(await upload(BYTES)))))).toBe(sha256(REVERSED));
  expect(await kept()).toEqual([2, 2]);
});

test("a child on another server gets a copy, and its own is copied back once", async () => {
  const child = await remote(reverser);
  const { ann, upload, kept } = await withFiles(parentOf(child.url, { relay: true }));
  const events = await collect(ann.stream(await upload(BYTES)));
  await child.server.close();
  const parts = events.flatMap(({ artifactUpdate }) => artifactUpdate?.artifact.parts ?? []).filter(({ url }) => url);
  expect(await Promise.all(parts.map(fetched).map(async (bytes) => sha256(await bytes)))).toEqual([
    sha256(REVERSED),
    sha256(REVERSED),
  ]);
  expect(await kept()).toEqual([2, 2]);
});

test("a stand-in passes files both ways", async () => {
  const child = await remote(reverser);
  const standIn = agentOf("Front", { standIn: true, inputModes, run: (task) => task.forward("behind", child.url) });
  const { ann, upload, server } = await withFiles(standIn);
  const part = fileOf(await ann.send(await upload(BYTES)));
  expect([part.url.startsWith(server.url), sha256(await fetched(part))]).toEqual([true, sha256(REVERSED)]);
});

test("a file that is too large for either side fails the delegation by name", async () => {
  const small = await serving(reverser, { store: ":memory:", limits: { fileBytes: MIB } });
  const first = await withFiles(parentOf(small.url));
  expect(fileOf(await first.ann.send(await first.upload(BYTES))).text).toMatch(/^CHILD_REFUSED .* limit/);
  const child = await remote(agentOf("Maker", { inputModes, run: (task) => task.file("a.bin", BYTES).then(() => {}) }));
  const second = await withFiles(parentOf(child.url), { limits: { fileBytes: MIB } });
  expect(fileOf(await second.ann.send(await second.upload("x"))).text).toContain("limits.fileBytes");
  expect(await second.kept()).toEqual([1, 1]);
});

test("an agent that takes no uploads gets a link", async () => {
  const child = await mockChild(
    {
      async SendMessage(call) {
        const text = sha256(await fetched(call.params.message.parts[0]));
        call.result({ message: { messageId: "1", role: "ROLE_AGENT", parts: [{ text }] } });
      },
    },
    {},
  );
  const run = async (task) => (await task.delegate("job", child.url, await task.file("data.bin", BYTES))).text;
  const { ann } = await withFiles(agentOf("Parent", run));
  expect(fileOf(await ann.send("go"), "result").text).toBe(sha256(BYTES));
});
