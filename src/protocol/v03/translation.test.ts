import fc from "fast-check";
import { expect, test } from "vitest";
import { TASK_STATES } from "../states.ts";
import { partSchema, sendMessageRequest } from "./decode.ts";
import { encodeEvent, encodeMessage, encodeTask, withV03Fields } from "./encode.ts";

const message = (parts, role = "ROLE_USER") => ({ messageId: "m1", role, parts });
const encodePart = (part) => encodeMessage(message([part])).parts[0];
const ids = { taskId: "t1", contextId: "c1" };

test("a part survives the trip through 0.3", () => {
  const name = fc.string({ minLength: 1 });
  const metadata = fc.dictionary(name, fc.integer(), { minKeys: 1, noNullPrototype: true });
  const file = { filename: name, mediaType: name };
  const kind = (key, value, rest = {}) => fc.record({ [key]: value, metadata, ...rest }, { requiredKeys: [key] });
  const part = fc.oneof(
    kind("text", fc.string({ unit: "binary" })),
    kind("data", fc.jsonValue({ maxDepth: 2 })),
    kind("raw", fc.base64String(), file),
    kind("url", fc.constant("https://files.example/a"), file),
  );
  const property = fc.property(part, (one) => {
    expect(partSchema.parse(encodePart(one))).toEqual(one);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([[null], [0], ["a"], [[1]]])("the data %j, which 0.3 cannot hold, is wrapped and marked", (data) => {
  expect(encodePart({ data })).toEqual({ kind: "data", data: { value: data }, metadata: { data_part_compat: true } });
});

test("each state has its 0.3 name", () => {
  expect(TASK_STATES.map((state) => encodeTask({ status: { state } }).status.state).join(" ")).toBe(
    "submitted working completed failed canceled input-required rejected auth-required",
  );
});

test("each event has its kind, and only a status is final", () => {
  const said = message([{ text: "a" }], "ROLE_AGENT");
  const parts = [{ kind: "text", text: "a" }];
  const encoded = { kind: "message", messageId: "m1", role: "agent", parts };
  expect(encodeEvent({ message: said }, true)).toStrictEqual(encoded);
  const status = { state: "TASK_STATE_FAILED", message: said };
  expect(encodeEvent({ task: { id: "t1", status } }, true)).toStrictEqual({
    kind: "task",
    id: "t1",
    status: { state: "failed", message: encoded },
  });
  expect(encodeEvent({ statusUpdate: { ...ids, status } }, true)).toMatchObject({ kind: "status-update", final: true });
  const artifactUpdate = { ...ids, append: true, artifact: { artifactId: "a1", parts: said.parts } };
  expect(encodeEvent({ artifactUpdate }, false)).toStrictEqual({
    kind: "artifact-update",
    ...artifactUpdate,
    artifact: { artifactId: "a1", parts },
  });
});

test.each([
  [{}, false],
  [{ blocking: true }, false],
  [{ blocking: false }, true],
  [{ returnImmediately: true }, false],
])("with the configuration %j, returnImmediately is %s", (configuration, returnImmediately) => {
  const sent = message([{ text: "a" }]);
  expect(sendMessageRequest.parse({ message: encodeMessage(sent), configuration })).toEqual({
    message: sent,
    configuration: { returnImmediately },
  });
});

test("a card gains the fields of 0.3 and keeps those of 1.0", () => {
  const card = {
    supportedInterfaces: [
      { url: "https://agent.example/rest", protocolBinding: "HTTP+JSON", protocolVersion: "1.0" },
      { url: "https://agent.example/rpc", protocolBinding: "JSONRPC", protocolVersion: "0.3" },
    ],
    capabilities: { extendedAgentCard: true },
    securitySchemes: {
      key: { apiKeySecurityScheme: { location: "header", name: "X-Key" } },
      bearer: { httpAuthSecurityScheme: { scheme: "Bearer" } },
      tls: { mtlsSecurityScheme: {} },
    },
    securityRequirements: [{ schemes: { key: {}, bearer: { list: ["read"] } } }],
    skills: [{ id: "refund", securityRequirements: [{ schemes: { bearer: { list: ["refunds"] } } }] }],
  };
  expect(withV03Fields(card)).toMatchObject(card);
  expect(withV03Fields(card)).toMatchObject({
    protocolVersion: "0.3.0",
    url: "https://agent.example/rpc",
    preferredTransport: "JSONRPC",
    supportsAuthenticatedExtendedCard: true,
    securitySchemes: {
      key: { type: "apiKey", in: "header", name: "X-Key" },
      bearer: { type: "http", scheme: "Bearer" },
      tls: { type: "mutualTLS" },
    },
    security: [{ key: [], bearer: ["read"] }],
    skills: [{ security: [{ bearer: ["refunds"] }] }],
  });
});
