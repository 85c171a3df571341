import { readFileSync } from "node:fs";
import http from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { getRequestListener } from "@hono/node-server";
import { serve } from "errand";
import { fromHttpHandler } from "errand/integrations";
import express from "express";
import { Hono } from "hono";
import { expect, onTestFinished, test, vi } from "vitest";
import { findPostgres, INSTALL_POSTGRES, startPostgres } from "../../scripts/postgres.mjs";
import { listen } from "../client/support/sockets.ts";
import { handlerFor, TOKEN } from "../generator/support.ts";
import { bearer } from "../operator/support.ts";
import { requires } from "../support/requires.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { agentOf } from "../trust/support.ts";
import { example, read } from "./examples.ts";
import { evaluate, requiresPrograms, swapped, terminal } from "./operating.ts";

// An example may start several processes, which a busy machine makes many times slower.
vi.setConfig({ testTimeout: 180_000 });

const files = { "agent.ts": read("examples/refunds.ts") };

/** Starts the guide's first server, and leaves a task waiting in it. */
async function oneMachine(shell) {
  const server = await shell.serve(example("docs/guides/deploy.md", "cat > .env"));
  const headers = bearer(/A2A_TOKEN=(\w+)/.exec(readFileSync(join(shell.cwd, ".env"), "utf8"))[1]);
  const { id } = await rpc(server.url, headers).send("Order 7");
  const approve = async ({ url }) => textOf((await rpc(url, headers).send("yes", { taskId: id })).artifacts[0]);
  return { server, approve };
}

test("one machine needs its token, and its backup has the waiting task", async (context) => {
  requiresPrograms(context, "bash", "openssl");
  const shell = terminal({ files });
  const { server, approve } = await oneMachine(shell);
  expect(server.output.stdout).toContain("https://agents.example.com/rpc");
  await expect(rpc(server.url).send("Order 8")).rejects.toMatchObject({ status: 401 });

  await shell.run(example("docs/guides/deploy.md", "store backup"));
  await server.kill();
  const restored = await shell.serve(
    "rm .errand/errand.db{,-wal}; mv copy.db .errand/errand.db; errand serve agent.ts",
  );
  expect(await approve(restored)).toBe("Paid 7 euros");
});

test("a task moves to PostgreSQL, and ends on a replica", async (context) => {
  requiresPrograms(context, "bash", "openssl");
  requires(context, { name: "PostgreSQL", present: Boolean(findPostgres()), install: INSTALL_POSTGRES });
  const database = await startPostgres({ fsync: "off" });
  onTestFinished(() => database.remove());
  const swaps = { "postgres://errand@db.example.com/errand": database.url, "0.0.0.0": "127.0.0.1" };
  const shell = terminal({ files, swaps });
  const { server, approve } = await oneMachine(shell);
  await server.kill("SIGTERM");

  await shell.run('echo "ERRAND_ENCRYPTION_KEY=$(openssl rand -hex 32)" >> .env');
  await shell.run(example("docs/guides/deploy.md", "store copy"));
  expect(await approve(await shell.serve(example("docs/guides/deploy.md", "--host")))).toBe("Paid 7 euros");
});

test("a monitored server sends traces, and has every metric of the alerts", async (context) => {
  requiresPrograms(context, "bash", "openssl", "curl");
  let traces = "";
  const collector = await listen(async (request, response) => {
    const body = await text(request);
    traces += body;
    response.end();
  });
  const shell = terminal({
    files,
    env: { OTEL_BSP_SCHEDULE_DELAY: "10" },
    swaps: { "http://localhost:4318": collector.url },
  });
  const server = await shell.serve(example("docs/guides/monitor-a-server.md", "OTEL_"));
  await rpc(server.url).send("Order 7");
  await expect.poll(() => traces).toMatch(/support.*step "price"/s);

  const swaps = { "http://127.0.0.1:9996": server.consoleUrl };
  const metrics = await shell.run(example("docs/guides/monitor-a-server.md", "/metrics"), swaps);
  const alerts = read("docs/guides/monitor-a-server.md").match(/errand_\w+/g);
  expect(alerts.filter((name) => !metrics.includes(`# TYPE ${name} `))).toEqual([]);
});

/** Runs an example that calls `serve`, with a store that keeps nothing. */
async function embed(code, names, result) {
  for (const [name, value] of Object.entries({ ERRAND_STORE: ":memory:", ERRAND_LOG: "error" }))
    vi.stubEnv(name, value);
  const made = await evaluate(code, names, result);
  onTestFinished(() => made.server.close());
  return made;
}

test("a program serves two agents on a port", async () => {
  const [logistics, refunds] = ["Logistics", "Refunds"].map((name) => agentOf({ name, run: () => name }));
  const log = vi.fn();
  const code = swapped(example("docs/guides/serve-from-your-app.md", "port: 8080"), { 8080: "0" });
  await embed(code, { logistics, refunds, console: { log } }, "{ server }");
  expect(textOf((await rpc(`${log.mock.lastCall[0]}/agents/refunds`).send("Who?")).artifacts[0])).toBe("Refunds");
});

test("a server is mounted in Express, Hono and node:http", async () => {
  vi.stubEnv("A2A_TOKEN", TOKEN);
  const [expressApp, honoApp] = [express(), new Hono()];
  const names = { serve, http, expressApp, honoApp, agent: agentOf(() => "Mounted") };
  const code = example("docs/guides/serve-from-your-app.md", "listen: false");
  const { httpServer } = await embed(code, names, "{ server, httpServer }");
  for (const app of [expressApp, getRequestListener(honoApp.fetch, { overrideGlobalObjects: false }), httpServer]) {
    const task = await rpc(`${(await listen(app)).url}/a2a`, bearer(TOKEN)).send("Hello");
    expect(textOf(task.artifacts[0])).toBe("Mounted");
  }
});

const ANSWER = () => JSON.parse(example("docs/guides/wrap-an-http-handler.md", "Hello to you"));

test("a handler gets the documented request, and its documented answer reaches the caller", async () => {
  const [head, body] = example("docs/guides/wrap-an-http-handler.md", "POST /").split("\n\n");
  const handler = await handlerFor(ANSWER);
  const agent = fromHttpHandler({ name: "Desk", description: "Answers", url: handler.url });
  const { call } = rpc((await serveForTest(agent, { tokens: { default: TOKEN } })).url, bearer(TOKEN));
  const { message } = await call("SendMessage", { message: JSON.parse(body).message });
  expect(message.parts).toEqual(ANSWER().parts);

  const lines = head.split("\n").slice(1);
  const headers = Object.fromEntries(
    lines.map((line) => line.split(": ")).map(([name, value]) => [name.toLowerCase(), value]),
  );
  expect(handler.calls).toMatchObject([{ url: "/", headers }]);
  expect(handler.calls[0].body).toEqual(JSON.parse(body));
});

test("the durable adapter makes a task of a handler's answer", async () => {
  const handler = await handlerFor(ANSWER);
  const code = example("docs/guides/wrap-an-http-handler.md", "fromHttpHandler");
  const agent = await evaluate(swapped(code, { "http://127.0.0.1:8080/": handler.url }));
  const task = await rpc((await serveForTest(agent)).url).send("Hello");
  expect(task.artifacts[0].parts).toEqual(ANSWER().parts);
  expect(handler.calls[0].headers).toHaveProperty("idempotency-key");
});
