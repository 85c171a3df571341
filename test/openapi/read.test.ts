import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { checkResponse } from "../../src/openapi/contract.ts";
import { readSpec } from "../../src/openapi/read.ts";
import { documentOf, lineWith, restCall, rpcCall, SHOP } from "./documents.ts";

const ask = (spec) => spec.operations.find(({ id }) => id === "POST /ask");

test("every operation is listed as what it is", () => {
  const spec = readSpec(SHOP);
  expect(spec).toMatchObject({ title: "Shop", version: "2.1", findings: [] });
  expect(spec.operations.map(({ id, kind, protocol, line }) => [id, kind, protocol, line])).toEqual([
    ["GET /orders", "http", "http", 9],
    ["POST /ask", "a2a", undefined, 16],
    ["POST /tools", "mcp", "mcp", 42],
    ["GET /live", "other", "websocket", 46],
  ]);
  expect(ask(spec)).toMatchObject({ call: rpcCall(), responseSchema: { $ref: "#/components/schemas/Answer" } });
});

describe("a document as people save it", () => {
  test.each([
    ["a BOM and CRLF", `\uFEFF${SHOP.replaceAll("\n", "\r\n")}`],
    ["lone CRs", SHOP.replaceAll("\n", "\r")],
    ["JSON with tabs and a BOM", `\uFEFF${JSON.stringify(parse(SHOP), undefined, "\t")}`],
    ["OpenAPI 3.1", SHOP.replace("3.2.0", "3.1.1")],
    ["OpenAPI 3.0", SHOP.replace("3.2.0", "3.0.3").replace(/ {2}\/tools.*\n\n/s, "")],
    ["no binding", SHOP.replace("        binding: JSONRPC\n", "")],
    [
      "an anchor and a merge",
      SHOP.replace("servers:", "x-base: &base {version: '1.0'}\nservers:").replace(
        "  version: '1.0'\n",
        "  <<: *base\n",
      ),
    ],
  ])("with %s reads the same", (_, text) => {
    const spec = readSpec(text);
    expect([spec.findings, ask(spec).call]).toEqual([[], rpcCall()]);
  });

  test.each([
    ["version: '1.0'", "version: 1.0"],
    ["version: '1.0'", "version: 1.0.1"],
    ["binding: JSONRPC", "binding: json-rpc"],
    ["jsonrpc: '2.0'", "jsonrpc: 2.0"],
    ["x-protocol: a2a", "x-protocol: A2A"],
    ["openapi: 3.2.0", "openapi: 3.2"],
    ["version: '2.1'", "version: 2.10"],
  ])("with %s as %s works, with a warning on that line", (usual, written) => {
    const spec = readSpec(SHOP.replace(usual, written));
    expect(ask(spec).call).toEqual(rpcCall());
    expect(spec.findings).toMatchObject([{ severity: "warning", rule: "spelling", line: lineWith(SHOP, usual) }]);
  });

  test.each([
    ["version: '1.0'", "version: '2.0'", /version must be/],
    ["binding: JSONRPC", "binding: SOAP", /binding must be/],
    ["endpoint: https://agent.example.com/rpc", "endpoint: /rpc", /starts with http/],
    ["endpoint: https://agent.example.com/rpc", "endpoint:", /servers are never used/],
    ["role: ROLE_USER", "role: user", /params\.message\.role must be "ROLE_USER"/],
    ["- text: Hello", "- text: 12", /text must be a string/],
  ])("with %s as %s has an error on that line, and nothing to send", (usual, written, words) => {
    const spec = readSpec(SHOP.replace(usual, written).replaceAll("\n", "\r\n"));
    const finding = { severity: "error", line: lineWith(SHOP, usual), message: expect.stringMatching(words) };
    expect(spec.findings).toMatchObject([{ ...finding, operation: "POST /ask" }]);
    expect(ask(spec).call).toBeUndefined();
  });

  test.each([
    ["summary: Ask", "sumary: Ask", /has "sumary", which OpenAPI 3.2 does not allow/],
    ["  /tools:", "  tools:", /a path starts with a slash/],
    ["info: {title: Shop, ", "info: {", /info needs "title"/],
    ["responses/Orders'", "responses/Order'", /names nothing/],
    ["method: SendMessage", "binding: GRPC", /"binding" is also on line 21/],
    ["id: r-1", "id: *nothing", /has no anchor/],
    ["id: r-1", "id: {{id}}", /put it in quotes/],
    ["summary: Ask the shop", "summary: Ask: the shop", /in quotes/],
    ["openapi: 3.2.0", "openapi:\u00a03.2.0", /no-break space/],
    ["# The shop's API", "```yaml", /Markdown fence/],
    ["openapi: 3.2.0", "swagger: '2.0'", /Swagger 2/],
  ])("with %s as %s has one error, on that line", (usual, written, words) => {
    expect(readSpec(SHOP.replace(usual, written)).findings).toMatchObject([
      { severity: "error", line: lineWith(SHOP, usual), message: expect.stringMatching(words) },
    ]);
  });

  test.each([
    ['{\n"openapi": "3.2.0",\n}', 3],
    ['{\n"a": 1,\n"token": secret\n}', 3],
    ['{\n"a": [\n1,\n]\n}', 4],
    ['{\n"a": 1,\n"a": 2\n}', 3],
  ])("a .json file with %j gets its line, and is not quoted", (text, line) => {
    const { findings } = readSpec(text, "api.json");
    expect(findings).toMatchObject([{ rule: "syntax", line }]);
    expect(findings[0].message).not.toContain("secret");
  });
});

test.each([
  ["0.3 on REST", { ...restCall(), version: "0.3", method: "message/send" }, /JSON-RPC only/],
  ["an envelope on REST", { ...restCall(), body: rpcCall().body }, /takes the bare request/],
  ["a path on gRPC", { ...restCall(), binding: "GRPC" }, /has no path/],
  ["a method of no version", { ...restCall(), method: "Send" }, /has no method "Send"/],
])("%s is an error", (_, call, words) => {
  expect(readSpec(documentOf([call])).findings).toMatchObject([{ message: expect.stringMatching(words) }]);
});

test("JSON-RPC goes by the example's method, and needs post", () => {
  const text = documentOf([{ ...rpcCall(), method: "GetTask" }]);
  expect(readSpec(text)).toMatchObject({ findings: [{ rule: "method-differs" }], operations: [{ call: rpcCall() }] });
  expect(readSpec(documentOf([rpcCall()]).replace("post", "get")).findings).toMatchObject([{ rule: "bad-verb" }]);
});

test("$refs to a path item, to x-a2a and to an example are followed", () => {
  const { body, ...settings } = rpcCall();
  const text = documentOf([], {
    paths: { "/a": { $ref: "#/components/pathItems/A" } },
    "x-shared": { ...settings, example: { $ref: "#/components/examples/Hello" } },
    components: {
      pathItems: { A: { post: { "x-protocol": "a2a", "x-a2a": { $ref: "#/x-shared" } } } },
      examples: { Hello: { value: body } },
    },
  });
  expect(readSpec(text)).toMatchObject({ findings: [], operations: [{ id: "POST /a", call: rpcCall() }] });
});

test("a URL's ordinary parameters are no credentials", () => {
  const endpoint = "https://agent.example.com/rpc?author=me&code=FR&pageToken=2";
  expect(readSpec(documentOf([{ ...rpcCall(), endpoint }])).findings).toEqual([]);
});

test("an example that was pasted as text is read, and a number that would change is pointed at", () => {
  const pasted = readSpec(documentOf([{ ...rpcCall(), body: JSON.stringify(rpcCall().body) }]));
  expect(pasted).toMatchObject({ findings: [{ rule: "spelling" }], operations: [{ call: rpcCall() }] });
  const text = SHOP.replace("- text: Hello", "- data: [01234, 12345678901234567890, 0, 1.50, -7, 1e3]");
  const lost = { line: lineWith(text, "01234"), message: expect.stringContaining("loses digits") };
  expect(readSpec(text).findings).toMatchObject([lost, lost]);
});

test("requestSchema may describe the envelope or its params", () => {
  const rules = (required) => readSpec(documentOf([{ ...rpcCall(), requestSchema: { required } }])).findings;
  expect([rules(["params"]), rules(["message"]), rules(["other"])]).toMatchObject([
    [],
    [],
    [{ rule: "example-differs" }],
  ]);
});

describe("a hostile document", () => {
  const levels = Array.from({ length: 30 }, (_, at) => `l${at + 1}: &l${at + 1} [*l${at}, *l${at}, *l${at}]`);
  test.each([
    ["an alias bomb", `l0: &l0 lol\n${levels.join("\n")}`, /aliases repeat too much/],
    ["a long text repeated", `a: &a ${"x".repeat(1e5)}\nb: [${"*a,".repeat(1000)}]`, /aliases repeat too much/],
    ["an alias in its own anchor", "a: &a {b: *a}", /inside its own anchor/],
    ["deep nesting", `a: ${"[".repeat(5000)}${"]".repeat(5000)}`, /nests deeper/],
    ["nothing", "", /no OpenAPI document/],
  ])("with %s is refused", (_, text, words) => {
    expect(readSpec(text)).toMatchObject({ operations: [], findings: [{ message: expect.stringMatching(words) }] });
  });

  test("with a circle of $refs gets an error, and a __proto__ key is a key like any other", () => {
    const paths = { "/a": { $ref: "#/paths/~1b" }, "/b": { $ref: "#/paths/~1a" } };
    const spec = readSpec(documentOf([], { paths, "x-it": { KEY: { polluted: 1 } } }).replace("KEY", "__proto__"));
    expect(spec.findings).toMatchObject([{ rule: "bad-ref" }, { message: expect.stringContaining("circle") }]);
    expect(Object.keys(spec.document["x-it"])).toEqual(["__proto__"]);
  });
});

describe("a response is checked", () => {
  const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
  function checker(responseSchema, schemas = {}) {
    const spec = readSpec(documentOf([{ ...rpcCall(), responseSchema }], { components: { schemas } }));
    return Object.assign((value) => checkResponse(spec, spec.operations[0], value), { findings: spec.findings });
  }

  test("through $refs that recur", () => {
    const check = checker(ref("Tree"), { Tree: { required: ["id"], properties: { below: { items: ref("Tree") } } } });
    expect(check({ id: 1, below: [{ id: 2 }] })).toEqual({ status: "matches" });
    expect(check({ id: 1, below: [{}] })).toEqual({
      status: "differs",
      violations: [{ field: "below[0]", description: "must have required property 'id'" }],
    });
    expect(checker(undefined)({})).toEqual({ status: "no-schema" });
  });

  test.each([
    ["3.0's nullable", { type: "string", nullable: true }, null, 1],
    ["3.0's exclusive bound", { minimum: 1, exclusiveMinimum: true }, 2, 1],
    ["a schema's own $defs", { $id: "https://x.example/s", $ref: "#/$defs/a", $defs: { a: { const: 1 } } }, 1, 2],
    ["an older draft", { $schema: "http://json-schema.org/draft-07/schema#", items: [{ const: 1 }] }, [1, 5], [2]],
    ["a loose escape", { pattern: "^a\\-b$" }, "a-b", "ab"],
    ["a $ref that is only a value", { const: { $ref: "#/none" } }, { $ref: "#/none" }, {}],
    ["an $anchor", { $ref: "#a", $defs: { a: { $anchor: "a", const: 1 } } }, 1, 2],
    ["$async", { $async: true, type: "string" }, "a", 1],
  ])("with %s", (_, schema, good, bad) => {
    const check = checker(schema);
    expect([check.findings, check(good).status, check(bad).status]).toEqual([[], "matches", "differs"]);
  });

  test("through a thousand schemas that refer to each other", () => {
    const link = (at) => [`S${at}`, { type: "object", properties: { next: ref(`S${(at + 1) % 1000}`) } }];
    const check = checker(ref("S0"), Object.fromEntries(Array.from({ length: 1000 }, (_, at) => link(at))));
    expect(check.findings).toEqual([]);
    expect(check({ next: { next: 1 } }).violations).toEqual([{ field: "next.next", description: "must be object" }]);
  });

  test("with the fields that a $ref evaluates, and no others", () => {
    const extending = (name) => ({ ...ref("Base"), properties: { [name]: {} }, unevaluatedProperties: false });
    const schema = { properties: { cat: extending("purr"), dog: extending("bark") } };
    const check = checker(schema, { Base: { properties: { id: {} } } });
    expect(check({ cat: { id: 1, purr: 1 }, dog: { id: 2, bark: 1 } }).status).toBe("matches");
    expect(check({ dog: { purr: 1 } }).violations).toEqual([{ field: "dog", description: 'must not have "purr"' }]);
  });

  test("but a pattern that backtracks is given up, once", () => {
    const check = checker({ pattern: "^(a+)+$" });
    expect(check(`${"a".repeat(60)}!`)).toEqual({ status: "unchecked", reason: expect.stringContaining("backtracks") });
    expect(check("a").status).toBe("unchecked");
  });

  test.each([
    ["only refers to itself", ref("A"), /circle/],
    ["is none", { type: "text" }, /type must be/],
    ["has draft 3's required", { required: true }, /required must be of type array/],
    ["refers to one that is none", { properties: { a: ref("B") } }, /type must be/],
  ])("but not against a schema that %s", (_, schema, words) => {
    const check = checker(schema, { A: { allOf: [ref("A")] }, B: { type: "text" } });
    expect(check({})).toEqual({ status: "unchecked", reason: expect.stringMatching(words) });
    expect(check.findings).toMatchObject([{ severity: "error", rule: "bad-schema" }]);
  });

  test("and a remote $ref is never fetched", async () => {
    const asked = [];
    const server = createServer((request, response) => response.end(`${asked.push(request.url)}`));
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => void server.close().closeAllConnections());
    const url = `http://127.0.0.1:${server.address().port}`;
    const check = checker({ $ref: `${url}/schema.json` });
    expect(check({})).toEqual({ status: "unchecked", reason: expect.stringContaining("outside this document") });
    expect(check.findings).toContainEqual(expect.objectContaining({ severity: "warning", rule: "external-ref" }));
    await fetch(`${url}/last`);
    expect(asked).toEqual(["/last"]);
  });
});
