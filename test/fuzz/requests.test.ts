/** Whatever a caller sends, it gets a result or the binding's own error, and the server logs no failure. */
import { Client, credentials, Metadata, status as STATUS } from "@grpc/grpc-js";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { decodeResponse, definitionOf, encodeRequest } from "../../src/net/grpc/codecs.ts";
import { httpRequestOf } from "../../src/protocol/calls/call.ts";
import { METHODS } from "../../src/protocol/methods.ts";
import { ADMIN, bearer } from "../operator/support.ts";
import { mutatedJson, mutatedText, spliced } from "./support/mutations.ts";
import { fuzz } from "./support/runs.ts";
import { CALLS, ENVELOPES } from "./support/samples.ts";
import { oddHeaders, serveTarget } from "./support/target.ts";
import { oddText } from "./support/values.ts";

const oneOf = (values) => fc.noBias(fc.constantFrom(...values));

test.each(["1.0", "0.3"])("JSON-RPC envelopes of %s", async (version) => {
  const target = await serveTarget();
  const cases = fc.tuple(mutatedText(ENVELOPES[version]), oddHeaders);
  await fuzz(cases, { runs: 120, reaches: ["result", "INVALID_PARAMS", "INVALID_REQUEST"] }, async ([text, odd]) => {
    const headers = { "a2a-version": version, ...odd };
    const body = await target.fill(text);
    const { status, documents } = await target.send({ path: "/rpc", headers, body, firstEvent: /ubscribe/.test(body) });
    target.expectNoError();
    expect(status).toBe(200);
    const replies = documents.map((document) => JSON.parse(document));
    for (const reply of replies) {
      expect(Object.keys(reply).join()).toMatch(/^jsonrpc,id,(result|error)$/);
      expect(reply.error?.code).not.toBe(-32603);
    }
    return replies[0].error?.data[0].reason ?? "result";
  });
  await target.expectAnswers();
});

const urlPiece = fc.oneof(
  oddText.map((text) => encodeURIComponent(text.toWellFormed()).slice(0, 3100)),
  oneOf([
    "/",
    "//",
    "/..",
    ":",
    "%",
    "%2F",
    "%3A",
    "%FF",
    "%ED%A0%80",
    "?",
    "&",
    "=",
    "+",
    "#",
    "\\",
    "%C3%A9",
    ":cancel",
  ]),
);

/** The path with pieces put in anywhere, or in the place of a whole segment, name or value. */
function oddPath(path) {
  const words = path.split(/([/?&=])/);
  const swapped = fc.tuple(fc.noBias(fc.nat(words.length >> 1)), fc.noBias(urlPiece));
  return fc.oneof(
    fc.constant(path),
    spliced(fc.constant(path), urlPiece, 2),
    swapped.map(([at, piece]) => words.with(at * 2, piece).join("")),
  );
}

/** `routes` are of `[verb, path, body]`. */
function httpCases(routes) {
  return oneOf(routes).chain(([verb, path, body]) =>
    fc.record({
      method: fc.oneof({ weight: 12, arbitrary: fc.constant(verb) }, oneOf(["GET", "POST", "DELETE", "PUT"])),
      path: body ? fc.oneof({ weight: 2, arbitrary: fc.constant(path) }, oddPath(path)) : oddPath(path),
      body: body ? mutatedText([body]) : fc.constant(""),
      headers: oddHeaders,
    }),
  );
}

async function sendFilled(target, prefix, { path, body, ...rest }) {
  const [filledPath, filledBody] = JSON.parse(await target.fill(JSON.stringify([prefix + path, body])));
  const request = { ...rest, path: filledPath, body: rest.method === "POST" ? filledBody : undefined };
  const reply = await target.send({ ...request, firstEvent: /subscribe/.test(path) });
  target.expectNoError();
  expect(reply.status).toBeLessThan(500);
  return reply;
}

test("HTTP+JSON paths, queries and bodies", async () => {
  const target = await serveTarget();
  const routes = CALLS.map(([method, body]) => {
    const call = httpRequestOf({ version: "1.0", binding: "HTTP+JSON", endpoint: "http://a/rest", method, body });
    return [call.method, decodeURIComponent(call.url.slice("http://a/".length)), call.body && JSON.parse(call.body)];
  });
  const others = [
    ["GET", "agents/clerk/rest/tasks?pageSize=1&status=3&pageToken=MSAw"],
    ["GET", "agents/clerk/.well-known/agent-card.json?A2A-Version=1.0"],
    ["GET", "registry?skill=any"],
    ["GET", "credentials/$task/token"],
    ["POST", "credentials/$task/token", { credential: "secret" }],
    ["POST", "delegations/$task/token", {}],
    ["POST", "dead-letters/retry", { taskId: "$task", id: "hook" }],
  ];
  await fuzz(httpCases([...routes, ...others]), { runs: 150, reaches: [200, 400, 404, 405] }, async (request) => {
    const { status, documents } = await sendFilled(target, "/", request);
    if (request.path.startsWith("rest/"))
      for (const document of documents) expect(JSON.parse(document).error?.code ?? 200).toBe(status);
    return status;
  });
  await target.expectAnswers();
});

test("the operator API's paths, queries and bodies", async () => {
  const target = await serveTarget();
  const routes = [
    ["GET", "tasks?agent=clerk&state=completed&caller=ann&tenant=default&limit=2&cursor=$task"],
    ["GET", "tasks?id=$task&since=2020-01-01T00:00:00Z&until=2040-01-01T00:00:00Z&limit=2"],
    ["GET", "audit?id=$task"],
    ["GET", "inbox?limit=2&cursor=1700000000000_$task"],
    ["GET", "statistics?range=24h"],
    ...["", "/tree", "/audit", "/content"].map((view) => ["GET", `tasks/$task${view}`]),
    ["POST", "tasks/$task/answer", { questionId: "$question", text: "yes", data: { approved: true } }],
    ["POST", "tasks/$task/cancel", { reason: "No" }],
    ["POST", "tasks/$task/fail", { reason: "No" }],
    ["POST", "tasks/$task/retry-webhook", { id: "hook" }],
    ["POST", "erase", { contextId: "c", caller: "ann", tenant: "default" }],
    ["POST", "erase", { taskId: "$task" }],
  ];
  const cases = fc.tuple(httpCases(routes), fc.oneof({ weight: 4, arbitrary: fc.constant("Ann") }, urlPiece));
  await fuzz(cases, { runs: 80, reaches: [200, 400, 404] }, async ([request, name]) => {
    const headers = { ...request.headers, ...bearer(ADMIN), "errand-operator": name };
    return (await sendFilled(target, "/api/", { ...request, origin: target.consoleUrl, headers })).status;
  });
  await target.expectAnswers();
});

test("gRPC payloads", async () => {
  const target = await serveTarget();
  const client = new Client(target.grpcAddress, credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });
  onTestFinished(() => client.close());
  const same = (bytes) => bytes;
  const call = (method, bytes, headers) =>
    new Promise((resolve) => {
      const { "content-type": _, ...sent } = { "a2a-version": "1.0", ...headers };
      const replies = [];
      const stream = client
        .makeServerStreamRequest(definitionOf(method).path, same, same, bytes, Metadata.fromHttp2Headers(sent))
        .on("data", (reply) => replies.push(reply) && method === "SubscribeToTask" && stream.cancel())
        .on("error", () => {})
        .on("status", ({ code }) => resolve({ code: STATUS[code], replies }));
    });
  /** What the codec cannot write is sent as it is, and makes no message. */
  const encoded = (method, text) => {
    try {
      return encodeRequest(method, JSON.parse(text));
    } catch {
      return Buffer.from(text);
    }
  };
  const bytes = fc.oneof(
    fc.uint8Array({ maxLength: 3 }),
    oneOf(["ffffffffffffffffff01", "ffffffff0f", "0b", "0c", "eda080", "11000000000000f87f"]).map((hex) =>
      Buffer.from(hex, "hex"),
    ),
  );
  const cases = oneOf(CALLS).chain(([method, params]) =>
    fc.record({
      method: fc.oneof({ weight: 9, arbitrary: fc.constant(method) }, oneOf(Object.keys(METHODS))),
      // Of the length of an id, so that one can take its place in the bytes.
      payload: spliced(
        mutatedJson([params]).map((text) =>
          encoded(
            method,
            text.replace(/\$(task|new)/g, (name) => name.padEnd(36, "_")),
          ),
        ),
        bytes,
        1,
      ),
      headers: oddHeaders,
    }),
  );
  await fuzz(cases, { runs: 120, reaches: ["OK", "INVALID_ARGUMENT"] }, async ({ method, payload, headers }) => {
    const filled = await target.fill(payload.toString("latin1").replace(/(\$task)_{31}|(\$new)_{32}/g, "$1$2"));
    const { code, replies } = await call(method, Buffer.from(filled, "latin1"), headers);
    target.expectNoError();
    expect(code).toMatch(/^(OK|CANCELLED|INVALID_ARGUMENT|NOT_FOUND|FAILED_PRECONDITION)$/);
    for (const reply of replies) decodeResponse(method, reply);
    return code;
  });
  await target.expectAnswers();
});
