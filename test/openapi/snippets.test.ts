import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { rolldown } from "rolldown";
import { describe, expect, onTestFinished, test } from "vitest";
import { DEMO_TOKEN } from "../../src/demo/agents.ts";
import { readSpec } from "../../src/openapi/read.ts";
import { credentialSlot } from "../../src/openapi/security.ts";
import { snippets } from "../../src/openapi/snippets.ts";
import { httpRequestOf } from "../../src/protocol/calls/call.ts";
import { withFreshIds } from "../../src/protocol/calls/templates.ts";
import { parseExact } from "../../src/protocol/exact-json.ts";
import { ROOT, start, tempDir } from "../support/process.ts";
import { hasProgram, requires } from "../support/requires.ts";
import { serveDemo } from "./demo.ts";
import { documentOf, message, restCall, rpcCall } from "./documents.ts";

const RUNNERS = {
  curl: ["curl", (code) => ["sh", ["-c", code]]],
  TypeScript: [process.execPath, (code) => [process.execPath, ["--input-type=module", "-e", code]]],
  Python: ["python3", (code) => ["python3", ["-c", code]]],
};

function runner(context, label) {
  const [name, commandOf] = RUNNERS[label];
  const present = hasProgram(name) && (label !== "curl" || hasProgram("sh"));
  requires(context, { name, present, install: `apt-get install ${name}`, platforms: ["linux", "darwin"] });
  return async (call, { credential = undefined, cwd = ROOT, headers = {} } = {}) => {
    const { code } = snippets(call, credential, headers).find((one) => one.label === label);
    const ended = await start(...commandOf(code), { cwd, env: { A2A_TOKEN: DEMO_TOKEN, no_proxy: "*" } }).exited;
    expect(ended, code).toMatchObject({ code: 0, stderr: "" });
    return ended.stdout;
  };
}

test.for([
  ["curl", "jsonrpc"],
  ["curl", "rest"],
  ["TypeScript", "jsonrpc"],
  ["TypeScript", "rest"],
  ["TypeScript", "grpc"],
  ["Python", "jsonrpc"],
  ["Python", "rest"],
])("the %s snippets for %s work against the demo", async ([label, binding], context) => {
  const run = runner(context, label);
  const { operations } = readSpec((await serveDemo()).text);
  const [sum, trace] = await Promise.all(
    [`/calculator/${binding}/sum`, `/logistics/${binding}/trace`].map((path) => {
      const { call } = operations.find((one) => one.path === path);
      return run({ ...call, body: withFreshIds(call.body) });
    }),
  );
  expect(sum).toContain("Sum: 42");
  expect(trace).toMatch(/artifactUpdate[\s\S]*Should PKG-1042 still go to/);
});

describe.each(Object.keys(RUNNERS))("the %s snippet", (label) => {
  const HOSTILE = `'"; $(touch a) \`touch b\` \${process.exit(1)} \\ \n\r\0\x1b[2J\u2028\u202e """ é😀 !! </script>`;

  async function recorder() {
    const seen = [];
    const server = createServer(async (request, response) => {
      const body = Buffer.concat(await request.toArray()).toString();
      seen.push({ method: request.method, url: request.url, headers: request.headers, body });
      response.end("{}");
    });
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => void server.close().closeAllConnections());
    return { seen, origin: `http://127.0.0.1:${server.address().port}` };
  }

  test("sends what Errand would, whatever the text holds", async (context) => {
    const [run, cwd, { seen, origin }] = [runner(context, label), tempDir(), await recorder()];
    const metadata = JSON.parse('{"__proto__": {"a": 1}, "flags": [true, false, null, 1e21, "true"]}');
    const calls = [
      { ...restCall(), body: { ...message(HOSTILE), metadata: { ...metadata, [HOSTILE]: {} } } },
      { ...restCall("", "GetTask"), body: { id: HOSTILE, historyLength: 2 } },
      { ...restCall("", "DeleteTaskPushNotificationConfig"), body: { taskId: "t", id: "c" } },
    ].map((call) => ({ ...call, endpoint: `${origin}/it's/$HOME/[a-b]` }));
    for (const call of calls) {
      await run(call, { cwd });
      const [{ method, url, headers, body }, got] = [httpRequestOf(call), seen.pop()];
      expect([got.method, origin + got.url]).toEqual([method, url]);
      expect(got.headers).toMatchObject({ ...headers, authorization: `Bearer ${DEMO_TOKEN}` });
      expect(got.body && JSON.stringify(JSON.parse(got.body))).toBe(body ?? "");
      expect(JSON.stringify(snippets(call))).not.toMatch(/[\u2028\u202e]|(?<!\\)\\u001b/);
    }
    expect(readdirSync(cwd)).toEqual([]);
  });

  test("keeps long numbers, a field that is only called token, and more headers", async (context) => {
    const [run, { seen, origin }] = [runner(context, label), await recorder()];
    const metadata = '{"id":1234567890123456789,"price":0.10000000000000000001,"token":"ETH"}';
    const call = { ...restCall(), endpoint: origin, body: { ...message("Hi"), metadata: parseExact(metadata) } };
    const headers = { "idempotency-key": "it's $1", "x-empty": "" };
    await run(call, { headers });
    expect(seen[0].body.replace(/\s/g, "")).toContain(metadata);
    expect(seen[0].headers).toMatchObject(headers);
  });

  test("puts the variable where the credential goes, whatever that is called", async (context) => {
    const [run, cwd, { seen, origin }] = [runner(context, label), tempDir(), await recorder()];
    const call = { ...rpcCall(), endpoint: `${origin}/rpc` };
    await run(call, { cwd, credential: { in: "header", name: 'X-"$(`Key`)', prefix: "" } });
    await run(call, { cwd, credential: { in: "query", name: "a key'", prefix: "" } });
    expect([seen[0].headers["x-key"], seen[1].url]).toEqual([DEMO_TOKEN, `/rpc?a+key%27=${DEMO_TOKEN}`]);
  });
});

test("grpcurl and Python name the method, and use TLS where the endpoint does", () => {
  const codes = (endpoint) => snippets({ ...restCall(), binding: "GRPC", endpoint }).map(({ code }) => code);
  const [plain, secure] = [codes("http://localhost:9998"), codes("https://agent.example.com")];
  expect(plain[0]).toMatch(/grpcurl -plaintext .*'localhost:9998' lf\.a2a\.v1\.A2AService\/SendMessage$/s);
  expect(secure[0]).toMatch(/grpcurl -import-path .*'agent\.example\.com:443'/s);
  expect(secure[1]).toContain("createSsl()");
  expect(secure[2]).toContain('grpc.secure_channel("agent.example.com:443"');
});

test("no snippet holds a credential of the call", () => {
  const configuration = { taskPushNotificationConfig: { url: "https://a.example", token: "hunter2" } };
  const call = { ...restCall(), endpoint: "https://u:hunter2@a.example?key=hunter2" };
  const made = JSON.stringify(snippets({ ...call, body: { ...call.body, configuration } }, "none"));
  expect(made).toContain("https://a.example/message:send");
  expect(made).not.toMatch(/hunter2|A2A_TOKEN/);
});

test("the credential's place comes from the operation, its card or the document", () => {
  const key = (place) => ({ type: "apiKey", in: place, name: "k" });
  const agentCard = { skills: [], securitySchemes: { a: key("query") }, security: [{ a: [] }] };
  const { document, operations } = readSpec(
    documentOf(
      [{ agentCard, head: { security: [] } }, { agentCard }, {}, { agentCard: { skills: [] } }].map((own) => ({
        ...rpcCall(),
        ...own,
      })),
      {
        security: [{ a: [] }],
        components: { securitySchemes: { a: key("cookie") } },
      },
    ),
  );
  expect(operations.map((operation) => credentialSlot(document, operation))).toEqual([
    "none",
    { in: "query", name: "k", prefix: "" },
    { in: "header", name: "Cookie", prefix: "k=" },
    { in: "header", name: "Cookie", prefix: "k=" },
  ]);
});

test("the snippets' module needs nothing of Node", async () => {
  const bundle = await rolldown({ input: join(ROOT, "src/openapi/snippets.ts"), platform: "browser" });
  const { output } = await bundle.generate();
  expect(output[0].imports).toEqual([]);
});
