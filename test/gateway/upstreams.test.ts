import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { refusal } from "../bindings/support/callers.ts";
import { agentMessage, cardAt, chunk, mockServer, task as mockTask } from "../client/support/mock.ts";
import { mockChild, newStore, portOf, resultText, statusText } from "../delegation/support.ts";
import { isFirstMessage, wire } from "../delegation/wire.ts";
import { tempDir } from "../support/process.ts";
import { textOf, userMessage } from "../support/rpc.ts";
import { cardOf, gatewayOf, naming, skills, upstreamOf } from "./support.ts";

const codeOf = (task) => task.status.message.metadata.code;

/** An Errand upstream whose every connection can be cut. */
async function wired(definition = {}, options = {}) {
  const line = await wire();
  const upstream = await upstreamOf(definition, { publicUrl: line.url, ...options });
  line.port = portOf(upstream.localUrl);
  return { line, upstream };
}

test("one that is down at the start affects only its own callers, and is served once it is up", async () => {
  const [{ line }, well] = await Promise.all([wired({ skills: skills("track") }), upstreamOf()]);
  line.down = true;
  const gateway = await gatewayOf({ agents: { down: { url: line.url }, well: { url: well.url } } });
  expect(gateway.warnings).toMatchObject([{ agent: "down", message: "An upstream cannot be reached" }]);
  expect(resultText(await gateway.at("well").send("job"))).toBe("Done: job");
  const response = await gateway.at("down").request("SendMessage", { message: userMessage("job", naming("track")) });
  expect([response.status, response.headers.get("retry-after")]).toEqual([503, "1"]);
  expect(await response.text()).not.toContain(line.url);

  line.down = false;
  await expect
    .poll(() => gateway.at("down").send("job", naming("track")).then(resultText), { interval: 100 })
    .toBe("Done: job");
  expect((await cardOf(gateway, "down")).skills).toMatchObject(skills("track"));
});

test("its tasks can be read and retried while it is down after a restart, under the same signing key", async () => {
  const { line } = await wired();
  const [file, store, message] = [{ agents: { up: { url: line.url } } }, newStore(), userMessage("job")];
  const keyOf = async (gateway) => (await cardOf(gateway, "up")).signatures[0].protected;
  const first = await gatewayOf(file, { store });
  const [task, key] = [await first.at("up").send("job", message), await keyOf(first)];
  await first.close();
  line.down = true;
  const second = await gatewayOf(file, { store });
  expect([await second.at("up").get(task.id), await second.at("up").send("job", message)]).toEqual([task, task]);
  expect(await keyOf(second)).toBe(key);
});

test.each(["quote", "up"])(
  "the skill %j goes down as approved, though there is no card to list it any more",
  async (id) => {
    const { line } = await wired({ skills: skills("pay", id), run: (task) => `Did ${task.skill}` });
    const [file, store] = [{ agents: { up: { url: line.url, approval: { by: "caller" } } } }, newStore()];
    const first = await gatewayOf(file, { store });
    const task = await first.at("up").send("job", naming(id));
    await first.close();
    line.down = true;
    const second = await gatewayOf(file, { store });
    line.down = false;
    expect(resultText(await second.at("up").send("yes", { taskId: task.id }))).toBe(`Did ${id}`);
  },
);

test("a message waits for one that has gone down since, for as long as its patience", async () => {
  const upstream = await upstreamOf();
  const { url } = upstream;
  const gateway = await gatewayOf({ agents: { up: { url }, hasty: { url, patience: "50ms" } } });
  await upstream.close();
  const waiting = await gateway.at("up").start("job");
  expect(codeOf(await gateway.at("hasty").send("job"))).toBe("UNREACHABLE");
  await upstreamOf({}, { port: portOf(url) });
  expect(resultText(await gateway.at("up").until(waiting.id, "COMPLETED"))).toBe("Done: job");
});

test("a card that changes is served anew", async () => {
  const upstream = await upstreamOf({ skills: skills("track") });
  const gateway = await gatewayOf({ agents: { up: { url: upstream.url, refresh: "20ms" } } });
  upstream.redefine({ ...upstream.agent, skills: skills("rebook") });
  await expect.poll(async () => (await cardOf(gateway, "up")).skills).toMatchObject(skills("rebook"));
  expect(resultText(await gateway.at("up").send("job", naming("rebook")))).toBe("Done: job");
  expect((await refusal(gateway.at("up").send("job", naming("track")))).message).toMatch(/must be one of "rebook"/);
  expect(() => upstream.redefine({ ...upstream.agent, id: "other" })).toThrow('There is no agent "other" to redefine');
});

test("one whose card is not signed by a trusted key gets no message, at the start or later", async () => {
  const newKey = () => generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ format: "jwk" });
  const [signingKey, dir] = [newKey(), tempDir()];
  writeFileSync(join(dir, "trusted.json"), JSON.stringify({ ...signingKey, d: undefined }));
  const [{ line }, unsigned] = await Promise.all([wired({}, { signingKey }), upstreamOf()]);
  const rules = { signedBy: "trusted.json", refresh: "20ms" };
  const gateway = await gatewayOf(
    { agents: { up: { url: line.url, ...rules }, unsigned: { url: unsigned.url, ...rules } } },
    { dir },
  );
  expect(resultText(await gateway.at("up").send("job"))).toBe("Done: job");
  expect((await refusal(gateway.at("unsigned").send("job"))).message).toMatch(/no usable card/);

  const other = await upstreamOf({}, { publicUrl: line.url, signingKey: newKey() });
  line.port = portOf(other.localUrl);
  await expect
    .poll(() => gateway.warnings.find(({ agent }) => agent === "up")?.reason)
    .toMatch(/the card is unverified/);
  expect((await refusal(gateway.at("up").send("job"))).message).toMatch(/no usable card/);
  expect([...unsigned.heard, ...other.heard]).toEqual([]);
});

test("a flawed card is mended, and one that is of no use stops nothing else", async () => {
  const serving = (fields) =>
    mockServer((call) =>
      call.params ? call.events({ message: agentMessage("Hi") }).end() : call.send(200, cardAt(call.origin, fields)),
    );
  const flawed = await serving({
    name: " ",
    iconUrl: "icon.png",
    defaultInputModes: ["text", "?"],
    capabilities: { streaming: true, extensions: [{ uri: "no uri" }] },
    skills: [{ id: "a" }, { id: "a", tags: [""] }, { id: "*" }, { name: "No id" }],
  });
  const huge = await serving({ skills: [{ id: "x".repeat(400_000) }] });
  const nowhere = await serving({ supportedInterfaces: [] });
  const page = await mockServer((call) => call.send(200, "<html>"));
  const agents = Object.fromEntries(
    Object.entries({ huge, nowhere, page, flawed }).map(([id, { url }]) => [id, { url }]),
  );
  const gateway = await gatewayOf({ agents });
  expect(gateway.warnings.map(({ agent }) => agent).sort()).toEqual(["huge", "nowhere", "page"]);
  expect(await cardOf(gateway, "flawed")).toMatchObject({
    name: "flawed",
    defaultInputModes: ["text/plain"],
    skills: [{ id: "a" }],
  });
  expect(textOf((await gateway.at("flawed").call("SendMessage", { message: userMessage("hi") })).message)).toBe("Hi");
});

test.each([
  ["forgets a task", (call) => call.error(-32001), "CHILD_LOST", "Mock no longer has the task."],
  [
    "stops speaking A2A",
    (call) => call.result({ id: 7 }),
    "INVALID_AGENT_RESPONSE",
    `Mock sent an answer that cannot be used: The agent's response to GetTask is not valid: status is required. It sent: {"id":7}`,
  ],
])("one that %s gives a failed task with that reason, and its partial artifacts", async (_, other, code, reason) => {
  const mock = await mockChild({
    SendStreamingMessage: (call) => call.events({ task: mockTask("WORKING") }, chunk("Half", false)).end(),
    other,
  });
  const task = await (await gatewayOf({ agents: { up: { url: mock.url } } })).at("up").send("job");
  expect([task.status.state, codeOf(task), statusText(task)]).toEqual(["TASK_STATE_FAILED", code, reason]);
  expect(task.artifacts).toEqual([{ artifactId: "a1", parts: [{ text: "Half" }], metadata: { incomplete: true } }]);
});

test("a message whose reply is lost is sent again only where that is safe, or asked for", async () => {
  const forgetful = (other) =>
    mockChild({
      SendStreamingMessage: (call) =>
        call.nth === 1 ? call.cut() : call.events({ task: mockTask("COMPLETED") }).end(),
      other,
    });
  const [unlisted, empty, eager] = await Promise.all([
    forgetful(),
    forgetful((call) => call.result({ tasks: [] })),
    forgetful(),
  ]);
  const { line, upstream } = await wired();
  line.hold("reply", isFirstMessage).lose();
  const agents = {
    unlisted: { url: unlisted.url },
    empty: { url: empty.url, patience: "300ms" },
    eager: { url: eager.url, resend: true },
    errand: { url: line.url },
  };
  const gateway = await gatewayOf({ agents });
  const tasks = await Promise.all(Object.keys(agents).map((id) => gateway.at(id).send("job")));
  expect(tasks.map(({ status }) => status.message?.metadata.code ?? status.state)).toEqual([
    "IN_DOUBT",
    "IN_DOUBT",
    "TASK_STATE_COMPLETED",
    "TASK_STATE_COMPLETED",
  ]);
  const sends = (mock) => mock.methods().filter((method) => method.startsWith("Send")).length;
  expect([...[unlisted, empty, eager].map(sends), upstream.heard.length]).toEqual([1, 1, 2, 1]);
});
