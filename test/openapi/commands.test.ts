import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { defineAgent } from "errand";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { specCommand } from "../../src/cli/spec.ts";
import { DEMO_TOKEN } from "../../src/demo/agents.ts";
import { formatSpec } from "../../src/openapi/edit.ts";
import { documentFromCard } from "../../src/openapi/import.ts";
import { readSpec } from "../../src/openapi/read.ts";
import { guarded } from "../client/auth/support.ts";
import { SERVICE } from "../support/oidc.ts";
import { errand, ROOT } from "../support/process.ts";
import { serveForTest } from "../support/server.ts";
import { folderWith } from "./command.ts";
import { AUTH, DEMO_FILE, DEMO_TEXT, serveDemo } from "./demo.ts";
import { documentOf, restCall, rpcCall, SHOP } from "./documents.ts";

/** A JSON-RPC agent that answers by `reply`, or never if that gives nothing. */
async function mockAgent(reply) {
  const seen = [];
  const server = createServer(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
    seen.push({ body, headers: request.headers });
    const answer = reply(body.params.message.parts[0].text, request);
    if (!answer) return;
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ jsonrpc: "2.0", id: body.id, ...answer }));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const endpoint = `http://127.0.0.1:${server.address().port}/rpc`;
  return { seen, endpoint, call: (text, rest = {}) => ({ ...rpcCall(text), endpoint, ...rest }) };
}

const SAID = { result: { message: { messageId: "a", role: "ROLE_AGENT", parts: [{ text: "Hi" }] } } };

describe("the demo's document", () => {
  test("has no finding, and streams on each binding at the demo's default ports", () => {
    const { findings, operations } = readSpec(DEMO_TEXT, DEMO_FILE);
    expect(findings).toEqual([]);
    const streaming = operations.filter(({ call }) => call?.method === "SendStreamingMessage");
    expect(streaming.map(({ call }) => [call.binding, new URL(call.endpoint).host])).toEqual([
      ["JSONRPC", "127.0.0.1:9999"],
      ["HTTP+JSON", "127.0.0.1:9999"],
      ["GRPC", "127.0.0.1:9998"],
    ]);
  });

  test("passes against the demo", async () => {
    const { mapFlags } = await serveDemo();
    const { code, stdout } = await errand(["spec", "run", DEMO_FILE, ...AUTH, ...mapFlags]).exited;
    expect(stdout).toMatch(/^passed +POST \/logistics\/grpc\/trace +\(\d+ events, input-required, \d+ ms\)$/m);
    expect(stdout).toMatch(/cancel-task +\(canceled.*\n\n8 passed, 0 failed, 0 skipped\.\n$/);
    expect(code).toBe(0);
  });
});

describe("spec validate", () => {
  test("gives each fault's line, and keeps the document's words off the terminal's controls", async () => {
    const text = SHOP.replace("JSONRPC", "SOAP").replace("  /tools:", '  "/\\e[2J\\nx": 1\n  /tools:');
    const { code, stdout } = await folderWith({ "api.yaml": text }).spec("validate", "api.yaml");
    expect(stdout.split("\n")).toEqual([
      "api.yaml:21: error: binding must be JSONRPC, HTTP+JSON or GRPC. (bad-binding)",
      "api.yaml:41: error: paths./\\u001b[2J x must be of type object. (openapi)",
      "4 operations, 1 of A2A: 2 errors, 0 warnings.",
      "",
    ]);
    expect(code).toBe(1);
  });

  test("tells once of a line that operations share", async () => {
    const twin = "  /twin:\n    post: {x-protocol: a2a, x-a2a: *ask}\n  /tools:";
    const text = SHOP.replace("x-a2a:", "x-a2a: &ask").replace("'1.0'", "1.0").replace("  /tools:", twin);
    const { stdout } = await folderWith({ "api.yaml": text }).spec("validate", "api.yaml");
    expect(stdout).toMatch(/^api\.yaml:20: warning.*\n5 operations, 2 of A2A: 0 errors, 1 warning\.\n$/);
  });

  test("fails on a warning only with --strict, and on a missing file as a usage error", async () => {
    const { spec } = folderWith({ "api.yaml": SHOP.replace("'1.0'", "1.0") });
    const [lax, strict, missing] = [
      await spec("validate", "api.yaml"),
      await spec("validate", "api.yaml", "--strict", "-o", "json"),
      await spec("validate", "other.yaml"),
    ];
    expect([lax.code, strict.code, missing.code]).toEqual([0, 1, 2]);
    expect(JSON.parse(strict.stdout)).toMatchObject({ ok: false, findings: [{ rule: "spelling", line: 20 }] });
  });
});

describe("spec import", () => {
  test("makes a document that is valid and passes, and overwrites nothing", async () => {
    const skill = (id, rest) => ({ id, name: id, description: "Does it", tags: ["t"], ...rest });
    const agent = defineAgent({
      name: "Desk",
      description: "Helps",
      skills: [skill("greet"), skill("count", { schema: z.object({ n: z.number() }), examples: ['{"n": 1}'] })],
      run: (task) => task.skill,
    });
    const { url } = await serveForTest(agent, { tokens: { demo: DEMO_TOKEN }, grpcPort: 0 });
    const { spec, read } = folderWith({});
    expect(await spec("import", url, "--out", "api.yaml")).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/"127\.0\.0\.1" is not a public host.*Wrote 13 operations/s),
    });
    const text = read("api.yaml");
    expect(readSpec(text).findings).toEqual([]);
    expect(readSpec(text.replace('"n": 1\n', '"n": one\n')).findings).toMatchObject([{ rule: "example-differs" }]);
    const [run, again] = [
      await spec("run", "api.yaml", ...AUTH, "-o", "json"),
      await spec("import", url, "--out", "api.yaml", "--transport", "rest"),
    ];
    expect(JSON.parse(run.stdout)).toMatchObject({ ok: true, passed: 13, failed: 0, skipped: 0 });
    expect([again.code, again.stderr, read("api.yaml")]).toEqual([1, expect.stringContaining("exists already"), text]);
  });

  test("takes a 0.3 card, whose words stay as they are and whose keys do not", async () => {
    const name = "A: \u202e\x1b[2J\n# b";
    const flows = { clientCredentials: { tokenUrl: "https://id.example.com/token", scopes: {} } };
    const card = {
      name,
      url: "https://a.example.com/rpc?api_key=hunter2hunter2",
      skills: [{ id: "日本", name: "One" }, { id: "語" }],
      securitySchemes: { "my oauth": { type: "oauth2", flows } },
      security: [{ "my oauth": ["read"] }],
    };
    const { spec } = folderWith({ "card.json": JSON.stringify(card) });
    const { stdout } = await spec("import", "card.json");
    expect((await spec("import", "card.json", "-o", "jsonl")).stdout).toMatch(/^\{\P{Cc}+\}\n$/u);
    expect(stdout).not.toMatch(/hunter2|[^\P{Cc}\n]|\u202e/u);
    const { title, findings, operations, document } = readSpec(stdout);
    expect([title, findings, document.security]).toEqual([name, [], [{ my_oauth: ["read"] }]]);
    expect(operations.map(({ call }) => call.method)).toEqual(["message/send", "message/send", "tasks/get"]);
    expect(formatSpec(documentFromCard(card), "a.json")).toBe(formatSpec(documentFromCard(card), "a.json"));
    expect(() => documentFromCard(card, { binding: "GRPC" })).toThrow(/offers "JSONRPC 0.3", and not the one asked/);
  });
});

describe("spec run", () => {
  test("fails each kind of bad reply, goes on, and sends fresh ids", async () => {
    const { call, seen } = await mockAgent((text, { headers }) => {
      if (text === "error") return { error: { code: -32602, message: `No ${headers.authorization}\x1b[2J` } };
      if (text === "failed") return { result: { task: { id: "t", status: { state: "TASK_STATE_FAILED" } } } };
      return text === "breach" ? { result: { message: {} } } : SAID;
    });
    const text = documentOf([
      call("fine", { responseSchema: { required: ["result"] } }),
      call("error"),
      call("breach"),
      call("fine", { responseSchema: { properties: { result: { required: ["task"] } } } }),
      call("failed"),
      call("fine", { responseSchema: { $ref: "other.json" } }),
      call("unsent", { binding: "SOAP" }),
      call("unsent", { body: undefined }),
      { ...restCall("", "GetTask"), endpoint: `${call().endpoint}/other`, body: { id: "TASK_ID" } },
    ]);
    const { code, stdout } = await folderWith({ "a.json": text }).spec("run", "a.json", ...AUTH, "-o", "jsonl");
    const outcomes = stdout.trim().split("\n").map(JSON.parse);
    expect(outcomes.map(({ status, problems }) => `${status} ${problems[0] ?? ""}`)).toEqual(
      [
        /^passed $/,
        /^failed INVALID_PARAMS: No Bearer \*\*\*/,
        /^failed result\.message\.messageId/,
        /^failed The reply does not fit responseSchema: result must have required property 'task'/,
        /^failed The task ended as failed/,
        /^failed responseSchema cannot be used.*outside this document/,
        /^failed Line \d+: binding must be/,
        /^skipped It has no example/,
        /^skipped No earlier example/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
    const ids = seen.flatMap(({ body }) => [body.id, body.params.message.messageId]);
    expect([code, new Set([...ids, "r-1", "m-1"]).size]).toEqual([1, 14]);
  });

  test("gets an OAuth token where an imported card says", async () => {
    const { url, issuer } = await guarded({ flows: true });
    const { spec, read } = folderWith({});
    await spec("import", url, "--out", "api.json", "--transport", "rest");
    expect(readSpec(read("api.json"), "api.json").findings).toEqual([]);
    const client = ["--client-id", SERVICE.clientId, "--client-secret", SERVICE.clientSecret, "--issuer", issuer];
    const { stdout } = await spec("run", "api.json", ...client, "--no-token-cache", "--only", "/who/rest/read");
    expect(stdout).toContain("1 passed, 0 failed");
  });

  test("gives up on an agent that never answers", async () => {
    const { call } = await mockAgent(() => undefined);
    const { spec } = folderWith({ "a.json": documentOf([call("Hi")]) });
    const [each, whole] = [
      await spec("run", "a.json", "--call-timeout", "100ms"),
      await spec("run", "a.json", "--timeout", "100ms"),
    ];
    expect([each.code, each.stdout]).toEqual([1, expect.stringContaining("did not end within 100ms")]);
    expect(whole.code).toBe(5);
  });

  test("sends nothing with credentials for several hosts, or with a --map or --only that fits nothing", async () => {
    const { call, seen, endpoint } = await mockAgent(() => SAID);
    const agentCard = { skills: [], securitySchemes: { k: { type: "apiKey", in: "header", name: "X-Key" } } };
    const other = call("Hi", { endpoint: endpoint.replace("http:", "https:") });
    const { spec } = folderWith({ "a.json": documentOf([call("Hi", { agentCard }), other]) });
    const refusals = [
      await spec("run", "a.json", ...AUTH),
      await spec("run", "a.json", "--map", `${endpoint.slice(0, -1)}=${endpoint}`),
      await spec("run", "a.json", "--only", "/2"),
    ];
    expect(refusals.map(({ code, stderr }) => `${code} ${stderr}`)).toEqual(
      [/^2 .*more than one host/, /^2 .*No operation is at/, /^2 .*no path/].map((one) => expect.stringMatching(one)),
    );
    expect((await spec("run", "a.json", "--only", "/0", "--api-key", "key-1")).code).toBe(0);
    expect(seen).toMatchObject([{ headers: { "x-key": "key-1" } }]);
  });
});

test("spec docs and spec llm publish a document, and refuse what is none", async () => {
  const { spec, read } = folderWith({ "api.yaml": SHOP, "bad.yaml": "a: 1\na: 2" });
  const [docs, llm, bad] = [
    await spec("docs", "api.yaml"),
    await spec("llm", "api.yaml"),
    await spec("docs", "bad.yaml", "--out", "bad.html"),
  ];
  expect([docs.code, read("site/llms.txt")]).toEqual([0, llm.stdout]);
  expect(read("site/index.html")).toContain("Ask the shop");
  expect([bad.code, bad.stderr]).toEqual([1, expect.stringContaining("bad.yaml:2: The key")]);
});

test("every flag of spec is in a manual", () => {
  const manuals = ["openapi", "cli"]
    .map((name) => readFileSync(join(ROOT, `docs/reference/${name}.md`), "utf8"))
    .join();
  const flags = specCommand().commands.flatMap(({ options }) => options.map(({ long }) => long));
  expect(flags.filter((flag) => !manuals.includes(flag))).toEqual([]);
});
