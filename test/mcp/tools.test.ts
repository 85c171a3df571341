import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { defineAgent } from "errand";
import { mcpTools } from "errand/integrations";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { MAX_MESSAGE_BYTES } from "../../src/integrations/mcp/calling/link.ts";
import { connected } from "../client/support/clients.ts";
import { listen } from "../client/support/sockets.ts";
import { underTest } from "../support/agent.ts";
import { ROOT, start, tempDir } from "../support/process.ts";
import { serveForTest } from "../support/server.ts";
import { callsTo, isRunning, onNewHttp, onOldHttp, onStdio } from "./servers.ts";

const TWO = { a: 1, b: 1 };

/** Its message's data is the arguments of `call`, and its result is what that gave. */
function runOf(options) {
  const tools = mcpTools(options);
  return async (task) => ({ data: await tools.call(task, ...task.input.data) });
}

function caller(options) {
  const agent = underTest(runOf(options));
  return Object.assign(agent, { call: (...data) => agent.send({ data }) });
}

describe.each([
  ["SDK 1 on stdio", () => onStdio("old")],
  ["SDK 2 on HTTP", onNewHttp],
  ["SDK 1 on HTTP", onOldHttp],
])("a server of %s", (_, serve) => {
  test("is called once however often the task is replayed, and a cancel aborts the next call", async () => {
    const server = await serve();
    const tools = mcpTools(server.options);
    const agent = underTest(
      async (task) => {
        const { text, data } = await tools.call(task, "add", { a: 12, b: 30 });
        await task.ask("go on", `${text} is ${data.sum}`);
        await tools.call(task, "hang");
      },
      { crashAfterEachOperation: true },
    );
    const task = await agent.send("Add");
    expect(task.status).toBe("42 is 42");
    const answered = agent.answer(task, "Yes");
    await expect.poll(server.events).toContainEqual({ hanging: true });
    await agent.cancel(task);
    expect((await answered).state).toBe("canceled");
    await expect.poll(server.events).toContainEqual(expect.objectContaining({ aborted: "hang" }));
    expect(agent.crashes).toBeGreaterThan(0);
    expect(callsTo(server).map(({ tool }) => tool)).toEqual(["add", "hang"]);
  });

  test("that sends more than a message may hold fails the call, which names the limit", async () => {
    const agent = caller((await serve()).options);
    expect((await agent.call("flood", { bytes: MAX_MESSAGE_BYTES })).status).toMatch(/sent a message of over 64 MiB/);
    expect((await agent.call("add", TWO)).data.text).toBe("2");
  });
});

test("a server on stdio that speaks only the newest revision is called too", async () => {
  expect((await caller(onStdio("only new").options).call("add", TWO)).data.text).toBe("2");
});

test("text, structured content and every kind of file come back sorted", async () => {
  const content = [
    { type: "text", text: "One" },
    { type: "image", data: "AQID", mimeType: "image/png" },
    { type: "text", text: "Two" },
    { type: "resource_link", uri: "https://example.com/a.pdf", name: "a.pdf" },
    { type: "resource", resource: { uri: "file:///notes/é.md", text: "é" } },
    { type: "resource", resource: { uri: "db://rows/7?x=1", blob: "AQID", mimeType: "application/zip" } },
  ];
  const agent = caller((await onNewHttp()).options);
  expect((await agent.call("give", { result: { content, structuredContent: { rows: [1] } } })).data).toEqual({
    text: "One\nTwo",
    data: { rows: [1] },
    files: [
      { raw: "AQID", mediaType: "image/png" },
      { url: "https://example.com/a.pdf", filename: "a.pdf" },
      { raw: "w6k=", mediaType: "text/plain", filename: "é.md" },
      { raw: "AQID", mediaType: "application/zip", filename: "7" },
    ],
  });
});

test("a tool's error names the tool, and each retry has the same idempotency key", async () => {
  const server = await onNewHttp();
  const agent = caller(server.options);
  const result = { content: [{ type: "text", text: "No such parcel" }], isError: true };
  const task = await agent.call("give", { result }, { retries: 1 });
  await agent.advance("1s");
  const failed = await agent.get(task);
  expect(failed.status).toBe('The tool "give" of the MCP server "desk" failed: No such parcel');
  expect(failed.task.status.message.metadata).toEqual({ code: "MCP_TOOL_FAILED" });

  await agent.call("add", TWO);
  const [first, second, other] = callsTo(server).map(({ meta }) => meta["errand/idempotencyKey"]);
  expect(first).toMatch(/^[\da-f-]{36}$/);
  expect([second === first, other === first]).toEqual([true, false]);
  expect((await agent.call("ad")).status).toMatch(/^The MCP server "desk" did not run its tool "ad": .*not found/);
  expect((await agent.call("add", { a: "1" })).status).toMatch(/^The tool "add" .* failed: .*expected number/);
});

describe("a trace", () => {
  const TRACE = "0af7651916cd43dd8448eb211c80319c";
  const headers = { traceparent: `00-${TRACE}-b7ad6b7169203331-01`, tracestate: "shop=1" };

  async function tracedCall() {
    const server = await onNewHttp();
    const served = await serveForTest(defineAgent({ name: "A", description: "A", run: runOf(server.options) }));
    await (await connected(served.url, { headers })).send({ data: ["add", TWO] });
    await served.close();
    return callsTo(server)[0].meta;
  }

  test("is passed on where no span is recorded", async () => {
    expect(await tracedCall()).toMatchObject({ traceparent: expect.stringContaining(TRACE), tracestate: "shop=1" });
  });

  test("has the call as a span, which is the server's parent", async () => {
    const spans = [];
    const { url } = await listen(async (request, response) => {
      spans.push(...JSON.parse(await text(request)).resourceSpans[0].scopeSpans.flatMap((scope) => scope.spans));
      response.writeHead(200, { "content-type": "application/json" }).end("{}");
    });
    vi.stubEnv("OTEL_EXPORTER_OTLP_ENDPOINT", url);
    vi.stubEnv("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json");
    const { traceparent } = await tracedCall();
    const step = () => spans.find(({ name }) => name === 'step "mcp desk/add"');
    await expect.poll(step).toBeDefined();
    expect(traceparent).toBe(`00-${TRACE}-${step().spanId}-01`);
  });
});

describe("a child process", () => {
  test("is shared by tasks, replaced when it has died or let a call time out, and gone after a shutdown", async () => {
    const server = onStdio();
    const agent = caller(server.options);
    const lastPid = () => callsTo(server).at(-1).pid;
    await Promise.all([agent.call("add", TWO), agent.call("add", TWO)]);
    // A helper of its own keeps its pipes open.
    onTestFinished(() => void process.kill(server.events().find(({ helper }) => helper).helper));
    const crashed = await agent.call("crash", { leaving: true });
    expect(crashed.status).toMatch(/^The MCP server "desk" went away during the call/);
    expect(new Set(callsTo(server).map(({ pid }) => pid)).size).toBe(1);

    expect((await agent.call("add", TWO)).state).toBe("completed");
    const second = lastPid();
    const late = await agent.call("hang", {}, { timeout: 50 });
    expect(late.status).toBe('The step "mcp desk/hang" did not finish within 50ms.');
    await expect.poll(() => isRunning(second)).toBe(false);

    await agent.start({ data: ["hang"] });
    await expect.poll(lastPid).not.toBe(second);
    await agent.close();
    expect(isRunning(lastPid())).toBe(false);
  });

  test("that ignores its stdin does not outlive a process that exits at once", async () => {
    const server = onStdio("clinging");
    const script = `import { mcpTools } from "errand/integrations";
      import { testAgent } from "errand/testing";
      const tools = mcpTools(${JSON.stringify(server.options)});
      const run = async (task) => (await tools.call(task, "add", { a: 1, b: 1 })).text;
      console.log((await testAgent({ name: "A", description: "A", run }).send("Add")).text);
      process.exit();`;
    const { stdout } = await start(process.execPath, ["--input-type=module", "-e", script], { cwd: ROOT }).exited;
    expect(stdout).toBe("2\n");
    await expect.poll(() => isRunning(callsTo(server)[0].pid)).toBe(false);
  });

  test.each([
    [{ command: "no-such-program --flag" }, /"no-such-program --flag" was not found.*in args/],
    [{ command: process.execPath, cwd: join(ROOT, "no-such-folder") }, /cwd .* is not a folder/],
    [{ command: process.execPath, args: ["-e", "console.error('No config')"] }, /stderr ended with: No config/],
  ])("that does not start has its cause in the log: %j", async (options, cause) => {
    const agent = caller({ name: "desk", ...options });
    expect((await agent.call("add")).status).toMatch(/^The MCP server "desk" did not start/);
    expect(agent.logs[0].error.cause.message).toMatch(cause);
  });
});

describe("over HTTP", () => {
  test.each([
    ["SDK 2", onNewHttp],
    ["SDK 1", onOldHttp],
  ])("a call that is cut off fails at once, and the next connects again: %s", async (_, serve) => {
    const server = await serve();
    const agent = caller(server.options);
    const cut = agent.call("hang");
    await expect.poll(server.events).toContainEqual({ hanging: true });
    server.cutAll();
    expect((await cut).status).toMatch(/^The MCP server "desk" went away during the call/);
    expect((await agent.call("add", TWO)).data.text).toBe("2");
  });

  test("a session that the server forgot costs no attempt, and an idle one is ended", async () => {
    const server = await onOldHttp();
    const agent = caller(server.options);
    await agent.call("add", TWO);
    server.sessions.clear();
    expect((await agent.call("add", TWO)).data.text).toBe("2");
    expect(callsTo(server)).toHaveLength(2);
    await agent.close();

    const brief = caller({ ...server.options, idleTimeout: 10 });
    await brief.call("add", TWO);
    await expect.poll(() => server.sessions.size).toBe(0);
    await expect.poll(() => new Promise((done) => server.server.getConnections((_, count) => done(count)))).toBe(0);
    expect((await brief.call("add", TWO)).data.text).toBe("2");
  });

  test("a server that is down is named without its address", async () => {
    const server = await onNewHttp();
    await server.close();
    const { status } = await caller(server.options).call("add", TWO);
    expect(status).toBe('The MCP server "desk" cannot be reached (ECONNREFUSED). The log has the cause.');
  });
});

describe("secrets", () => {
  test("of the environment and the arguments reach the server, and neither the store, the log nor the caller", async () => {
    vi.stubEnv("A2A_OTHER", "not for the child");
    const env = { API_TOKEN: "planted-one", DB: "postgres://me:planted-two@db/x", REGION: "eu-central-1" };
    const folder = tempDir();
    const { options } = onStdio();
    const given = ["--api-key", "planted-three", "--token=planted-four", "-H", "Authorization: Bearer planted-five"];
    const run = runOf({ ...options, args: [...options.args, ...given, "--mode", "read-only"], env });
    const served = await serveForTest(defineAgent({ name: "A", description: "A", run }), { store: join(folder, "db") });
    const client = await connected(served.url);
    const echoed = await client.send({ data: ["environment", { isError: false }] });
    const seen = JSON.parse(echoed.data.text);
    expect(seen).toMatchObject({ API_TOKEN: "***", DB: "postgres://me:***@db/x", REGION: "eu-central-1" });
    expect(seen.A2A_OTHER).toBeUndefined();
    const failed = await client.send({ data: ["environment", { isError: true }] });
    expect(failed.status).toContain('"REGION":"***"');
    const crashed = await client.send({ data: ["crash"] });
    await served.close();

    expect(JSON.stringify(served.logs)).toContain(
      "Cannot sign in with ***, given --api-key *** --token=*** -H Authorization: *** --mode read-only",
    );
    const stored = readdirSync(folder).map((name) => readFileSync(join(folder, name), "latin1"));
    expect(stored.join()).toContain("mcp desk/crash");
    expect(JSON.stringify([stored, served.logs, echoed, failed, crashed])).not.toContain("planted");
  });

  test("are not taken for a plain header's value, which a result may well have too", async () => {
    const headers = { "X-Team": "north-depot", "X-Api-Key": "planted-one", Authorization: "Bearer planted-two" };
    const result = { content: [{ type: "text", text: "north-depot planted-one planted-two" }] };
    const { data } = await caller({ ...(await onNewHttp()).options, headers }).call("give", { result });
    expect(data.text).toBe("north-depot *** ***");
  });

  const echoOf = async (options, text) => {
    const result = { content: [{ type: "text", text }], structuredContent: { [text]: text } };
    const { data } = await caller(options).call("give", { result });
    expect(data.data).toEqual({ [data.text]: data.text });
    return data.text;
  };

  test("are not guessed: a result keeps what was not given as a credential", async () => {
    const env = {
      JIRA_PROJECT_KEY: "PLATFORM",
      GIT_AUTHOR_NAME: "Ada Lovelace",
      TOKEN_URL: "https://id.example/token",
      COMMIT: "9fceb02d0ae598e95dc970b74767f19372d61af8",
      PLAN: "Basic membership",
      REMOTE: "ssh://deployer@git.example/repo?project_key=PAYMENTS",
      DB_PASSWORD: "correct staircase",
    };
    const { DB_PASSWORD: _, ...plain } = env;
    const text = `PLATFORM-123 PAYMENTS-4 by deployer on the staircase ${Object.values(plain).join(" ")}`;
    expect(await echoOf({ ...onStdio().options, env }, text)).toBe(text);
    const headers = { "X-Project-Key": "PLATFORM", "X-Author": "deployer" };
    expect(await echoOf({ ...(await onNewHttp()).options, headers }, text)).toBe(text);
  });

  test("are a flag's next argument and a cloud's secret key, and no password that is only a user's name", async () => {
    const env = { AWS_SECRET_ACCESS_KEY: "planted-1", DB: "postgres://postgres:postgres@localhost/db" };
    const { options } = onStdio();
    const args = [...options.args, "--token", "planted-2", "--no-token", "north-depot"];
    const text = "planted-1 planted-2 north-depot is owned by postgres, on postgresql";
    expect(await echoOf({ ...options, args, env }, text)).toBe(
      "*** *** north-depot is owned by postgres, on postgresql",
    );
  });

  test("are those that a name marks as a credential, and those that are declared", async () => {
    const env = {
      GH_TOKEN: "planted-1",
      CLIENT_SECRET: "planted-2",
      PGPASSWORD: "planted-3",
      openai_api_key: "planted-4",
      JIRA_PAT: "planted-5",
    };
    const { options } = onStdio();
    const args = [...options.args, "--token=planted-6", "--header", "Authorization: Bearer planted-7"];
    const text = [1, 2, 3, 4, 5, 6, 7].map((number) => `planted-${number}`).join(" ");
    expect(await echoOf({ ...options, args, env, secrets: [env.JIRA_PAT] }, text)).toBe("*** *** *** *** *** *** ***");
  });

  test("of headers and the URL are sent, and masked where the server echoes them", async () => {
    const { url } = await listen((request, response) =>
      response
        .writeHead(request.url.includes("key=planted-two") ? 400 : 500)
        .end(`${request.headers.authorization} at ${request.url}`),
    );
    const agent = caller({
      name: "desk",
      url: `${url}/?key=planted-two`,
      headers: { Authorization: "Bearer planted-one" },
    });
    expect((await agent.call("add")).status).toBe('The MCP server "desk" answered HTTP 400.');
    expect(agent.logs[0].error.cause.message).toContain("*** at /?key=***");
    expect(JSON.stringify(agent.logs)).not.toContain("planted");
  });
});

test.each([
  [undefined, "it is required"],
  [{ name: "a" }, "either a command to start or a url"],
  [{ name: "a", command: "x", url: "http://a" }, "either a command to start or a url"],
  [{ command: "x" }, "name is required"],
  [{ name: "a", command: "x", headers: {} }, 'has no option "headers"'],
  [{ name: "a", command: "x", env: { TOKEN: undefined } }, "env.TOKEN is not set"],
  [{ name: "a", command: "x", secrets: [undefined] }, "secrets[0] is not set"],
  [{ name: "a", command: "x", secrets: ["planted"] }, "secrets[0] must have at least 8 characters"],
  [{ name: "a", command: "x", env: { JIRA_PAT: "planted" }, secrets: ["JIRA_PAT"] }, "Give its value"],
  [{ name: "a", url: "localhost:80" }, "url must be an http or https URL"],
  [{ name: "a", url: "http://me:planted@a" }, "url must hold no user or password"],
  [{ name: "a", url: "http://a", headers: { Key: "planted\nplanted" } }, "headers.Key must be one line"],
])("the options %j are refused", (options, problem) => {
  expect(() => mcpTools(options)).toThrow(problem);
  expect(() => mcpTools(options)).not.toThrow("planted");
});

test("a call that is miswritten says how", async () => {
  const tools = mcpTools({ name: "desk", command: "never-started", env: process.env });
  await expect(tools.call("add", TWO)).rejects.toThrow("task must be the task that run was given");
  const agent = underTest((task) => tools.call(task, "add", { when: new Date() }));
  expect((await agent.send("Add")).status).toContain("args.when is an instance of Date");
});
