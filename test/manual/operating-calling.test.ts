import { createWriteStream, openAsBlob, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { connect } from "errand";
import express from "express";
import { expect, onTestFinished, test, vi } from "vitest";
import { DEMO_TOKEN } from "../../src/demo/agents.ts";
import { folder } from "../cli/folder.ts";
import { guarded } from "../client/auth/support.ts";
import { listen } from "../client/support/sockets.ts";
import { APP, SERVICE } from "../support/oidc.ts";
import { authority } from "../support/pki.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { gate, serveForTest } from "../support/server.ts";
import { agentOf } from "../trust/support.ts";
import { example, read } from "./examples.ts";
import { DEMO_AUTH, evaluate, hostOf, requiresPrograms, serveDemo, swapped, terminal } from "./operating.ts";

// An example may start several processes, which a busy machine makes many times slower.
vi.setConfig({ testTimeout: 180_000 });

test("the command sends, and answers a question", async (context) => {
  requiresPrograms(context, "bash");
  const shell = terminal({ swaps: { "localhost:9999": hostOf(await serveDemo()) } });
  expect(await shell.run(example("docs/guides/call-an-agent.md", "[12,30]"))).toMatch(/Sum: 42.*Sum: 6/s);
  expect(await shell.run(example("docs/guides/call-an-agent.md", "task watch"))).toContain('"alternatives"');
});

test("a program sends and answers, and picks the task up by its id", async () => {
  vi.stubEnv("ERRAND_AUTH", DEMO_AUTH);
  const swaps = { "localhost:9999": hostOf(await serveDemo()) };
  const [save, askSomeone, log, show] = [vi.fn(), vi.fn(() => "yes"), vi.fn(), vi.fn()];
  const sending = swapped(example("docs/guides/call-an-agent.md", "askSomeone"), swaps);
  const agent = await evaluate(sending, { save, askSomeone, console: { log } }, "agent");
  expect(askSomeone.mock.calls).toEqual([[expect.stringContaining("Should PKG-1042 still go to")]]);
  expect(log.mock.calls).toEqual([["completed", expect.stringContaining("late"), expect.any(Object)]]);

  const following = example("docs/guides/call-an-agent.md", "agent.follow");
  const [[savedId]] = save.mock.calls;
  expect(await evaluate(following, { agent, savedId, show }, "result")).toMatchObject({
    id: savedId,
    state: "completed",
  });
});

test("a follower is shown each artifact as it arrives", async () => {
  const door = gate();
  const { url } = await serveForTest(agentOf((task) => task.step("wait", () => door.opened).then(() => "Done")));
  const client = await connect(url);
  const { id: savedId } = await rpc(url).start("go");
  // The step ends only once the follower has its first event.
  const follow = (id) => client.follow(id, { onTask: () => door.open() });
  const show = vi.fn();
  await evaluate(example("docs/guides/call-an-agent.md", "agent.follow"), { agent: { follow }, savedId, show });
  expect(textOf(show.mock.lastCall[0][0])).toBe("Done");
});

test("the command signs in as a person and as a service, and signs out", async (context) => {
  requiresPrograms(context, "bash");
  const server = await guarded();
  const cache = folder({});
  const swaps = {
    "https://agents.example.com": server.url,
    "https://sso.example.com": server.issuer,
    "errand task list": `ERRAND_CLIENT_SECRET='${SERVICE.clientSecret}' errand task list`,
    "errand logout": 'ls "$ERRAND_TOKEN_CACHE"; errand logout',
    desk: APP.clientId,
    billing: SERVICE.clientId,
  };
  const running = terminal({ env: { ERRAND_TOKEN_CACHE: cache }, swaps }).begin(
    example("docs/guides/call-an-agent.md", "--client-id"),
  );
  await expect.poll(() => running.output.stderr, { timeout: 50_000 }).toMatch(/ {2}http\S+\n/);
  await server.oidc.signIn(/ {2}(http\S+)\n/.exec(running.output.stderr)[1]);
  expect(await running.exited).toMatchObject({ code: 0, stdout: expect.stringMatching(/alice tasks:read.*\.token/s) });
  expect(server.grantTypes()).toEqual(["device_code", "client_credentials"]);
  expect(readdirSync(cache)).toEqual([]);
});

test("a program signs in as a service and as a person", async () => {
  const { url, issuer, oidc } = await guarded();
  const swaps = { "https://sso.example.com": issuer, desk: APP.clientId, billing: SERVICE.clientId };
  const log = (line) => {
    const [, code, page] = /^Enter (\S+) at (\S+)$/.exec(line);
    return oidc.signIn(`${page}?user_code=${code}`);
  };
  const text = swapped(example("docs/reference/client.md", "onDeviceCode"), swaps);
  const names = { connect, url, clientSecret: SERVICE.clientSecret, console: { log } };
  const [service, person] = await evaluate(text, names, "[service, person]");
  expect((await service.send("Who?")).text).toBe("service tasks:read");
  expect((await person.send("Who?")).text).toBe("alice tasks:read");
});

test("a correction that the task did not read is sent as a new message", async () => {
  const [door, inputs] = [gate(), []];
  const run = (task) => task.step("work", () => door.opened.then(() => inputs.push(task.input.text)));
  const { url } = await serveForTest(agentOf({ steerable: true, run: async (task) => void (await run(task)) }));
  const client = await connect(url);
  const { id: taskId } = await rpc(url).start("Paris");
  const agent = { ...client, correct: (...args) => client.correct(...args).finally(door.open) };
  await evaluate(example("docs/reference/client.md", "agent.correct"), { agent, taskId });
  expect(inputs).toEqual(["Paris", "No, Rome"]);
});

test("a file goes up, and the result comes down", async () => {
  const dir = folder({ "talk.mp4": "frames" });
  const subtitler = agentOf(async (task) => {
    await task.file("subtitled.mp4", async () => (await task.open(task.input.files[0])).stream);
  });
  const agent = await connect((await serveForTest(subtitler, { store: join(dir, "errand.db") })).url);
  await evaluate(example("docs/reference/client.md", "agent.upload"), {
    agent,
    pipeline,
    openAsBlob: (name) => openAsBlob(join(dir, name)),
    createWriteStream: (name) => createWriteStream(join(dir, name)),
  });
  expect(readFileSync(join(dir, "subtitled.mp4"), "utf8")).toBe("frames");
});

test("a registry names agents, and includes a server's list", async () => {
  const [pki, token] = [authority(), "logistics".padEnd(32, "-")];
  const calculator = await serveForTest(agentOf(() => "calculator"));
  const logistics = await serveForTest(
    agentOf(() => "logistics"),
    { tls: pki.server(), tokens: { shop: token } },
  );
  const { card } = await connect(logistics.url, { tls: { ca: pki.ca } });
  vi.stubEnv("LOGISTICS_TOKEN", token);
  vi.stubEnv("GATEWAY_TOKEN", DEMO_TOKEN);
  const dir = folder({
    "cards/logistics.json": JSON.stringify(card),
    "certs/ca.pem": pki.ca,
    "agents.yaml": swapped(example("docs/reference/client.md", "certs/ca.pem"), {
      "http://127.0.0.1:9999": calculator.url,
    }),
    "lists.yaml": swapped(example("docs/reference/client.md", "include:"), {
      "https://gateway.example.com": (await serveDemo()).url,
    }),
  });
  const call = async (name, file) => (await (await connect(name, { registry: join(dir, file) })).send("[1,2]")).text;
  expect([await call("calculator", "agents.yaml"), await call("logistics", "agents.yaml")]).toEqual([
    "calculator",
    "logistics",
  ]);
  expect(await call("calculator", "lists.yaml")).toBe("Sum: 3");
});

test("the four ways to follow a task are the file that examples/following.test.ts runs", () => {
  expect(example("docs/reference/following.md", "byPush")).toBe(read("examples/following.ts"));
});

test("a question's metadata has the documented shape", async () => {
  const documented = JSON.parse(example("docs/reference/protocol.md", "questionId"));
  const { url } = await serveForTest(
    agentOf(async (task) => void (await task.approve("rebook", "Rebook?", { timeout: "4h" }))),
  );
  expect((await rpc(url).send("go")).status.message.metadata).toEqual({
    questionId: expect.stringMatching(new RegExp(`^.{${documented.questionId.length}}$`)),
    question: { ...documented.question, deadline: expect.stringMatching(/^\d{4}-.*Z$/), schema: expect.any(Object) },
  });
});

test("errand listen prints a task's notifications", async (context) => {
  requiresPrograms(context, "bash");
  const shell = terminal({ env: { ERRAND_AUTH: DEMO_AUTH }, swaps: { "localhost:9999": hostOf(await serveDemo()) } });
  const listener = shell.launch(example("docs/guides/receive-push.md", "errand listen"), { "port 9997": "port 0" });
  const address = () => /http:\/\/127\.0\.0\.1:\d+\/(?=\s)/.exec(listener.output.stderr)?.[0];
  await expect.poll(address, { timeout: 50_000 }).toBeDefined();
  await shell.run(example("docs/guides/receive-push.md", "--push-url"), { "http://127.0.0.1:9997/": address() });
  await expect.poll(() => listener.output.stdout).toContain("input-required");
});

test("a webhook in an Express app archives a completed task", async () => {
  vi.stubEnv("HOOK_TOKEN", "a-token-of-the-shop");
  const server = await serveForTest(
    agentOf(() => "Reindexed"),
    { allowOutbound: ["127.0.0.1"] },
  );
  const [app, archive, savedTasks] = [express(), vi.fn(), new Set()];
  const swaps = { "https://logistics.example.com": server.url, "https://shop.example.com": (await listen(app)).url };
  const setUp = swapped(example("docs/guides/receive-push.md", "createPushReceiver"), swaps);
  const made = await evaluate(setUp, { app, archive, savedTasks }, "{ agent, receiver }");
  onTestFinished(() => made.agent.close());
  await evaluate(example("docs/guides/receive-push.md", "receiver.expect"), { ...made, savedTasks });
  await expect.poll(() => archive.mock.calls.map(([{ id }]) => id)).toEqual([...savedTasks]);
  expect(textOf(archive.mock.lastCall[0].artifacts[0])).toBe("Reindexed");
});
