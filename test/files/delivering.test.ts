import { createReadStream, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { Rejected } from "errand";
import { testAgent } from "errand/testing";
import { expect, onTestFinished, test } from "vitest";
import { statusText } from "../delegation/support.ts";
import { tempDir } from "../support/process.ts";
import { collect } from "../support/rpc.ts";
import { rowsIn } from "../support/stores.ts";
import { agentOf, BYTES, fetched, fileOf, MIB, maker, refusal, sha256, withFiles } from "./support.ts";

const running = (run, options = {}) => testAgent(agentOf("Files", run), options);

test("a file is an artifact with a link that anyone can fetch, and the store holds no link", async () => {
  const { ann, store, spans } = await withFiles(maker, { limits: { artifactBytes: 1000 } });
  const events = await collect(ann.stream("go"));
  const part = events.find(({ artifactUpdate }) => artifactUpdate).artifactUpdate.artifact.parts[0];
  expect(part).toEqual({
    url: expect.stringMatching(/^http:.*signature=/),
    filename: "data.bin",
    mediaType: "application/octet-stream",
    metadata: { size: BYTES.length, sha256: sha256(BYTES) },
  });
  const { id } = events[0].task;
  const { tasks } = await ann.call("ListTasks", { includeArtifacts: true });
  for (const one of [part, fileOf(await ann.get(id)), fileOf(tasks[0])])
    expect(sha256(await fetched(one))).toBe(sha256(BYTES));
  expect(JSON.stringify(events)).not.toContain("errand-file:");
  const rows = await rowsIn(store, "SELECT body FROM journal UNION ALL SELECT body FROM events");
  expect(JSON.stringify(rows)).not.toContain("signature");
  expect(await spans(id, "artifact")).toMatchObject([{ name: "data.bin", attempts: [{ outcome: "done" }] }]);
});

test.each([
  ["a Buffer", () => Buffer.from("aé😀")],
  ["an ArrayBuffer", () => new TextEncoder().encode("aé😀").buffer],
  ["a Blob", () => new Blob(["aé😀"])],
  ["a Node stream", () => Readable.from(["aé", "😀"])],
  ["a web stream", () => new Response("aé😀").body],
  ["text that is cut inside a character", () => ["aé\ud83d", "\ude00"]],
  ["a function", () => async () => new Response("aé😀").body],
  [
    "a generator that reuses its buffer",
    () =>
      function* () {
        const buffer = Buffer.alloc(1);
        for (const byte of Buffer.from("aé😀")) yield buffer.fill(byte);
      },
  ],
])("its source can be %s", async (_, source) => {
  const agent = running((task) => task.file("a.txt", source()).then(() => {}), { crashAfterEachOperation: true });
  const { files } = await agent.send("go");
  expect(files).toMatchObject([{ mediaType: "text/plain" }]);
  expect(String(await agent.download(files[0]))).toBe("aé😀");
});

test("a replay reads no source again, though its file is gone", async () => {
  const path = join(tempDir(), "report.csv");
  writeFileSync(path, "a,b");
  const agent = running(async (task) => {
    const file = await task.file("report.csv", createReadStream(path));
    await task.ask("more", "More?");
    return task.step("read", async () => String((await task.download(file)).bytes));
  });
  const asked = await agent.send("go");
  rmSync(path);
  expect(await agent.answer(asked, "no")).toMatchObject({ state: "completed", text: "a,b" });
});

test("a failed attempt leaves nothing, and a resume keeps the file", async () => {
  let [attempts, fails] = [0, true];
  async function* source() {
    yield BYTES;
    if (++attempts === 1) throw new Error("cut");
  }
  const run = async (task) => {
    await task.file("data.bin", source, { retries: 1, backoff: 1 });
    await task.step("last", () => (fails ? Promise.reject(new Error("down")) : undefined));
  };
  const { ann, call, kept, until } = await withFiles(agentOf("Flaky", run));
  const { id } = await ann.send("go");
  fails = false;
  await call(`tasks/${id}/resume`, {});
  const { resumedAs } = (await ann.get(id)).metadata;
  await until(resumedAs, "COMPLETED");
  expect(sha256(await fetched(fileOf(await ann.get(resumedAs))))).toBe(sha256(BYTES));
  expect([attempts, await kept()]).toEqual([2, [1, 1]]);
});

test.each([
  ["a name with a path", ["../a.txt", BYTES], "name with no path"],
  ["a string", ["a.txt", "/etc/hosts"], "For text pass Buffer.from(text)"],
  ["a Response", ["a.txt", () => new Response("x")], "Of a Response pass its body"],
  ["objects", ["a.txt", [{}]], "neither bytes nor text"],
  ["a type that is none", ["a.txt", BYTES, { mediaType: "x\r\ny: z" }], "must be a media type"],
  ["retries of a stream", ["a.txt", Readable.from([]), { retries: 1 }], "can be read only once"],
  ["too much", ["a.txt", BYTES], "over the limit of 1 MiB (limits.fileBytes)"],
])("%s fails the task, and nothing is left", async (_, args, why) => {
  const { ann, kept } = await withFiles(
    agentOf("Bad", (task) => task.file(...args)),
    { limits: { fileBytes: MIB } },
  );
  expect(statusText(await ann.send("go"))).toContain(why);
  expect(await kept()).toEqual([0, 0]);
});

test("a download has ranges and an ETag, and is never a page", async () => {
  const page = agentOf("Page", (task) => task.file('é "x".html', BYTES).then(() => {}));
  for (const corsOrigins of [[], ["https://app.example"]]) {
    const { url } = fileOf(await (await withFiles(page, { corsOrigins })).ann.send("go"));
    const get = (headers, method = "GET") => fetch(url, { headers, method });
    const etag = `"${sha256(BYTES)}"`;
    expect(Object.fromEntries((await get({}, "HEAD")).headers)).toMatchObject({
      etag,
      "content-length": String(BYTES.length),
      "content-disposition": `attachment; filename="_ \\"x\\".html"; filename*=UTF-8''%C3%A9%20%22x%22.html`,
      "content-security-policy": expect.stringContaining("sandbox"),
      "x-content-type-options": "nosniff",
    });
    for (const [range, start, end] of [
      ["0-0", 0, 1],
      ["524280-524300", 524_280, 524_301],
      ["1000-", 1000, BYTES.length],
      ["-5", BYTES.length - 5, BYTES.length],
    ]) {
      const response = await get({ range: `bytes=${range}`, "if-range": etag });
      expect(response.headers.get("content-range")).toBe(`bytes ${start}-${end - 1}/${BYTES.length}`);
      expect(sha256(Buffer.from(await response.arrayBuffer()))).toBe(sha256(BYTES.subarray(start, end)));
    }
    const statuses = [
      await get({ "if-none-match": etag }),
      await get({ range: "bytes=9999999-" }),
      await get({ range: "bytes=0-1", "if-range": '"other"' }, "HEAD"),
    ].map(({ status }) => status);
    expect(statuses).toEqual([304, 416, 200]);
  }
});

test("an altered or expired link is refused, and the task gives a new one", async () => {
  const { ann } = await withFiles(maker, { fileLinkLifetime: "2s" });
  const task = await ann.send("go");
  const { url } = fileOf(task);
  for (const altered of [url.replace("expires=", "expires=9"), url.slice(0, -1), url.split("?")[0]])
    expect(await refusal(await fetch(altered))).toEqual([403, expect.stringContaining("altered")]);
  await expect.poll(async () => (await fetch(url, { method: "HEAD" })).status, { interval: 200 }).toBe(403);
  expect(await refusal(await fetch(url))).toEqual([403, expect.stringContaining("Read the task again")]);
  expect(sha256(await fetched(fileOf(await ann.get(task.id))))).toBe(sha256(BYTES));
});

test("a webhook gets a link", async () => {
  const bodies = [];
  const { createServer } = await import("node:http");
  const hook = createServer(async (request, response) => {
    bodies.push(JSON.parse(Buffer.concat(await request.toArray()).toString() || "{}"));
    response.end();
  }).listen(0, "127.0.0.1");
  onTestFinished(() => hook.close());
  const { ann } = await withFiles(maker);
  await ann.call("SendMessage", {
    message: { messageId: "1", role: "ROLE_USER", parts: [{ text: "go" }] },
    configuration: { taskPushNotificationConfig: { url: `http://127.0.0.1:${hook.address().port}/` } },
  });
  await expect.poll(() => bodies.some(({ artifactUpdate }) => artifactUpdate)).toBe(true);
  const [part] = bodies.find(({ artifactUpdate }) => artifactUpdate).artifactUpdate.artifact.parts;
  expect(sha256(await fetched(part))).toBe(sha256(BYTES));
});

test("scan reads a file on its way in and out, and one that it refuses is not kept", async () => {
  const seen = [];
  const scan = async (parts, { direction, open }) => {
    for (const part of parts) {
      const file = await open(part);
      const text = file && String(Buffer.concat(await file.stream.toArray()));
      if (file) seen.push([direction, text]);
      if (text === "SECRET") throw new Rejected("A secret.");
    }
  };
  const run = async (task) => void (await task.file("out.txt", Buffer.from("SECRET")));
  const { ann, upload, kept } = await withFiles(agentOf("Leaky", { inputModes: ["*/*"], run }), { scan });
  const { status, artifacts = [] } = await ann.send(await upload("harmless"));
  expect([status.state, artifacts, await kept()]).toEqual(["TASK_STATE_REJECTED", [], [1, 1]]);
  await expect(ann.send(await upload("SECRET"))).rejects.toThrow("A secret.");
  expect(seen).toEqual([
    ["incoming", "harmless"],
    ["outgoing", "SECRET"],
    ["incoming", "SECRET"],
  ]);
});

test("a large raw part and step result are in the file store, and read as they were", async () => {
  const raw = BYTES.toString("base64");
  let runs = 0;
  const run = async (task) => {
    const { bytes } = await task.step("load", () => ({ bytes: BYTES, runs: ++runs }));
    await task.artifact("copy", ["before", { raw }]);
    await task.ask("more", "More?");
    return sha256(bytes);
  };
  const first = await withFiles(agentOf("Large", run));
  const { id } = await first.ann.send("go");
  const rows = await rowsIn(first.store, "SELECT body FROM journal UNION ALL SELECT body FROM events");
  expect([JSON.stringify(rows).length < 20_000, await first.kept()]).toEqual([true, [2, 2]]);
  await first.server.close();

  const { ann } = await withFiles(agentOf("Large", run), { store: first.store });
  const done = await ann.send("no", { taskId: id });
  expect(done.artifacts.map(({ parts }) => parts.map((part) => part.text ?? part.raw === raw))).toEqual([
    ["before", true],
    [sha256(BYTES)],
  ]);
  expect(runs).toBe(1);
});

test("a file store that cannot be used gives clear errors, and loses no step's result", async () => {
  const files = join(tempDir(), "a file");
  writeFileSync(files, "");
  const run = async (task) => {
    await task.progress(sha256(await task.step("load", () => BYTES)));
    await task.file("data.bin", BYTES);
  };
  const { ann, post, server } = await withFiles(agentOf("Unlucky", run), { files });
  expect(await refusal(await post("x"))).toEqual([503, expect.stringContaining("file store cannot be used")]);
  const events = JSON.stringify(await collect(ann.stream("go")));
  expect(events).toContain(sha256(BYTES));
  expect(events).toContain("file store cannot be used");
  expect(events).not.toContain(files);
  expect(server.warnings).toContainEqual(expect.objectContaining({ message: "Cannot use the file store", files }));
});
