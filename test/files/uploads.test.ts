import { createServer } from "node:http";
import { setTimeout as delay } from "node:timers/promises";
import { fromHttpHandler } from "errand/integrations";
import { expect, onTestFinished, test } from "vitest";
import { resultText, statusText } from "../delegation/support.ts";
import { bearer } from "../operator/support.ts";
import { userMessage } from "../support/rpc.ts";
import { gate } from "../support/server.ts";
import { agentOf, BYTES, fetched, hasher, MIB, refusal, sha256, withFiles } from "./support.ts";

async function listening(handler) {
  const server = createServer(handler);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

test("the card names the route, whose part goes into a message", async () => {
  const { ann, server, upload } = await withFiles(hasher, { strictOutbound: true, allowOutbound: [] });
  const card = await (await fetch(`${server.url}/.well-known/agent-card.json`)).json();
  expect(card.capabilities.extensions.find(({ uri }) => uri === "urn:errand:files:v1").params).toEqual({
    url: `${server.url}/a2a-files`,
    maxBytes: 5 * 2 ** 30,
    requestBytes: 4 * MIB,
  });
  const parts = [await upload(BYTES, `name=a.pdf&sha256=${sha256(BYTES).toUpperCase()}`), await upload("", "")];
  expect(parts).toMatchObject([{ filename: "a.pdf", mediaType: "application/pdf" }, { metadata: { size: 0 } }]);
  const message = userMessage([{ ...parts[0], metadata: { size: 1 } }, parts[1]]);
  const { task } = await ann.call("SendMessage", { message });
  expect(resultText(task)).toBe(`${sha256(BYTES)},${sha256("")}`);
  // A caller that has crashed uploads again before it repeats its message.
  const again = { ...message, parts: [message.parts[0], await upload("", "")] };
  expect((await ann.call("SendMessage", { message: again })).task.id).toBe(task.id);
  const [shown, empty] = task.history[0].parts;
  expect([shown.metadata.size, sha256(await fetched(shown)), (await fetched(empty)).length]).toEqual([
    BYTES.length,
    sha256(BYTES),
    0,
  ]);
  // The guard would refuse to fetch it.
  expect(resultText(await ann.send(shown))).toBe(sha256(BYTES));
});

test("one caller cannot read or attach another's upload", async () => {
  const opener = agentOf("Opener", (task) =>
    task.step("open", () => task.download(task.input.text).then(() => "read")),
  );
  const { ann, bob, as, post, upload } = await withFiles([hasher, opener]);
  const part = await upload(BYTES);
  const statusFor = async (name) =>
    (await fetch(part.url, { method: "HEAD", headers: name && bearer(name.padEnd(32, "x")) })).status;
  expect([await statusFor("ann"), await statusFor("bob"), await statusFor(undefined)]).toEqual([200, 403, 401]);
  expect((await fetch(part.url.replace("upload=1&", ""))).status).toBe(403);
  expect((await post("x", "", { as: "nobody" })).status).toBe(401);
  for (const other of [bob, as("cyd")]) await expect(other.send(part)).rejects.toThrow("another caller's upload");
  const guess = `errand-file:${new URL(part.url).pathname.split("/").at(-1)}`;
  await expect(bob.send({ url: guess })).rejects.toThrow("is not a link");
  expect(statusText(await as("bob", "opener").send(guess))).toContain("not in the store");
  expect(resultText(await ann.send(part))).toBe(sha256(BYTES));
});

test("bad uploads are refused by name, and leave nothing", async () => {
  const { post, kept } = await withFiles(hasher, { limits: { fileBytes: MIB } });
  const form = new FormData();
  form.set("file", new Blob(["x"]));
  for (const [args, status, why] of [
    [[BYTES], 413, "limits.fileBytes"],
    [[new Blob([BYTES]).stream()], 413, "limits.fileBytes"],
    [["x", `sha256=${sha256("y")}`], 400, `has the SHA-256 ${sha256("x")}`],
    [["x", "", { headers: { "content-digest": `sha-256=:${btoa("y".repeat(32))}:` } }], 400, "has the SHA-256"],
    [["x", "sha256=abc"], 400, "64 hex digits"],
    [["x", "name=../a"], 400, "no path"],
    [["x", "name=C:%5Ca"], 400, "no path"],
    [["x", "name=a%0D%0Ab"], 400, "control character"],
    [["x", "mediaType=a%0Ab"], 400, "media type"],
    [[form], 400, "no form"],
    [["x", "", { headers: { origin: "http://127.0.0.1" } }], 400, "A2A-Version"],
  ]) {
    expect(await refusal(await post(...args))).toEqual([status, expect.stringContaining(why)]);
    expect(await kept()).toEqual([0, 0]);
  }
});

test("a cut upload leaves nothing", async () => {
  const { post, kept } = await withFiles(hasher);
  const cut = new AbortController();
  const body = new ReadableStream({ start: (controller) => controller.enqueue(BYTES.subarray(0)) });
  const sent = post(body, "", { signal: cut.signal }).catch(({ name }) => name);
  await expect.poll(kept).toEqual([1, 1]);
  cut.abort();
  expect(await sent).toBe("AbortError");
  await expect.poll(kept).toEqual([0, 0]);
});

test("an upload may take longer than any other request", async () => {
  const { post, server } = await withFiles(hasher, { clientTimeout: "1s" });
  const other = gate();
  async function* trickle() {
    for (let ended = false; !ended; ended = await Promise.race([other.opened, delay(100, false)]))
      yield Buffer.from(" ");
    await delay(300);
    yield Buffer.from(" ");
  }
  const upload = post(trickle());
  const call = { method: "POST", body: trickle(), duplex: "half", headers: bearer("ann".padEnd(32, "x")) };
  expect(
    await fetch(`${server.url}/rpc`, call).then(
      ({ status }) => status,
      () => 408,
    ),
  ).toBe(408);
  other.open(true);
  expect((await upload).status).toBe(201);
});

test("the quota counts a caller's uploads and the files made for it", async () => {
  const twice = agentOf("Twice", (task) => task.file("data.bin", BYTES));
  const { ann, post, kept } = await withFiles(twice, { quotas: { fileBytes: 2 * MIB } });
  expect((await post(BYTES)).status).toBe(201);
  expect(await refusal(await post(new Blob([BYTES]).stream()))).toEqual([
    429,
    expect.stringContaining("quotas.fileBytes"),
  ]);
  expect(statusText(await ann.send("go"))).toContain("quotas.fileBytes");
  expect([(await post(BYTES, "", { as: "bob" })).status, await kept()]).toEqual([201, [2, 2]]);
});

test("an answer, a reply, an executor and an HTTP handler can each read an upload", async () => {
  const inputModes = ["*/*"];
  const hashOf = async (context, part) => sha256((await context.download(part)).bytes);
  const url = await listening(async (request, response) => {
    const { message } = JSON.parse(Buffer.concat(await request.toArray()));
    const parts = [{ text: sha256(await fetched(message.parts[0])) }];
    response.setHeader("content-type", "application/json").end(JSON.stringify({ parts }));
  });
  const play = async ({ message }) => ({
    state: "TASK_STATE_COMPLETED",
    message: { parts: [{ text: sha256(await fetched(message.parts[0])) }] },
  });
  const run = async (task) => {
    const { files } = await task.ask("file", "Which?");
    return task.step("hash", () => hashOf(task, files[0]));
  };
  const { as, upload } = await withFiles([
    agentOf("Asker", { inputModes, run }),
    agentOf("Replier", { inputModes, reply: ({ files }, context) => hashOf(context, files[0]) }),
    agentOf("Executor", { inputModes, turns: { play } }),
    fromHttpHandler({ name: "Handler", description: "Hashes", url, inputModes }),
  ]);
  const part = await upload(BYTES);
  const { id: taskId } = await as("ann", "asker").send("go");
  for (const [agent, fields] of [["asker", { taskId }], ["replier"], ["executor"], ["handler"]]) {
    const { task, message } = await as("ann", agent).call("SendMessage", { message: userMessage(part, fields) });
    expect(JSON.stringify(message ?? [task.artifacts, task.status]), agent).toContain(`"text":"${sha256(BYTES)}"`);
  }
});

test.for([undefined, () => {}])("open streams a URL through the guard, within its limits (scan: %s)", async (scan) => {
  const url = await listening(({ url: path }, response) => {
    if (path === "/missing") response.writeHead(404).end();
    else response.write(BYTES, () => (path === "/cut" ? response.destroy() : path !== "/silent" && response.end()));
  });
  const run = (task) => {
    const { url: source, ...options } = task.input.data;
    const read = async () => sha256(Buffer.concat(await (await task.open(source, options)).stream.toArray()));
    return task.step("read", () => read().catch(({ code }) => code));
  };
  const { ann, kept } = await withFiles(agentOf("Reader", run), {
    scan,
    strictOutbound: true,
    allowOutbound: ["127.0.0.1"],
  });
  for (const [data, result] of [
    [{ url }, sha256(BYTES)],
    [{ url, maxBytes: MIB }, "OUTBOUND_REFUSED"],
    [{ url: url.replace("http", "ftp") }, "OUTBOUND_REFUSED"],
    [{ url: `${url}/missing` }, "OUTBOUND_FAILED"],
    [{ url: `${url}/cut` }, "OUTBOUND_FAILED"],
    [{ url: `${url}/silent`, timeout: 1000 }, "TIMEOUT"],
  ])
    expect(resultText(await ann.send({ data }))).toBe(result);
  await expect.poll(kept).toEqual([0, 0]);
});
