import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { withV03Fields } from "../protocol/v03/encode.ts";
import { CARD_RULES } from "./lint/rules.ts";
import { describeVersion, lintCard } from "./lint.ts";

const URL_10 = "https://tides.example/rpc";
const SKILL = { id: "tides", name: "Tides", description: "High and low water", tags: ["sea"] };
const COMMON = {
  name: "Tides",
  description: "Tells the tides",
  version: "2.1.0",
  capabilities: { streaming: true },
  defaultInputModes: ["text/plain; charset=utf-8"],
  defaultOutputModes: ["image/*", "application/ld+json"],
  skills: [SKILL],
};
const via = (url, protocolBinding = "JSONRPC", protocolVersion = "1.0") => ({ url, protocolBinding, protocolVersion });
const v10 = (fields = {}) => ({ ...COMMON, supportedInterfaces: [via(URL_10)], ...fields });
const at = (...given) => v10({ supportedInterfaces: [via(...given)] });
const v03 = (fields = {}) => ({
  ...COMMON,
  url: URL_10,
  protocolVersion: "0.3.0",
  preferredTransport: "JSONRPC",
  ...fields,
});
const scheme = (s, card = v10) => card({ securitySchemes: { s } });
const extensions = (...list) => v10({ capabilities: { extensions: list } });
const BEARER = { httpAuthSecurityScheme: { scheme: "Bearer" } };
const TOKEN_URL = { tokenUrl: "https://id.example/token", scopes: { secret: "read-every-secret" } };
const DUAL = withV03Fields(
  v10({
    supportedInterfaces: [via(URL_10), via(URL_10, "JSONRPC", "0.3")],
    securitySchemes: { s: BEARER, key: { apiKeySecurityScheme: { name: "X-Key", location: "header" } } },
    securityRequirements: [{ schemes: { s: { list: [] } } }],
  }),
);
const brief = (card, options) => lintCard(card, options).map(({ rule, where }) => `${rule} ${where}`);

test.each([
  ["1.0", v10()],
  ["0.3", v03({ securitySchemes: { s: { type: "http", scheme: "bearer" } }, security: [{ s: [] }] })],
  ["1.0 and 0.3", DUAL],
])("a sound card of %s has no findings", (version, card) => {
  expect([describeVersion(card), lintCard(card)]).toEqual([version, []]);
});

test.each([
  ["null for what is unset, in 1.0", v10({ provider: null })],
  ["plain http on loopback", at("http://localhost:8080/")],
  ["a bare gRPC address", at("tides.example:50051", "GRPC")],
  ["a gRPC address as a URL", at("https://tides.example:50051", "GRPC")],
  ["a custom binding", at("wss://tides.example/a2a", "https://tides.example/bindings/ws/v1")],
  ["an OAuth scheme", scheme({ oauth2SecurityScheme: { flows: { clientCredentials: TOKEN_URL } } })],
  [
    "a requirement with no scopes, as ProtoJSON writes it",
    { ...scheme(BEARER), securityRequirements: [{ schemes: { s: {} } }, {}] },
  ],
  ["snake_case in an extension's own params", extensions({ uri: "urn:tides:v1", params: { max_depth: 3 } })],
])("%s is no fault", (_, card) => {
  expect(lintCard(card)).toEqual([]);
});

const { defaultInputModes, ...withoutModes } = v10();
const INTERFACE = "supportedInterfaces[0]";
const FAULTS = [
  ["missing-field name", v10({ name: undefined })],
  ["missing-field version", v10({ version: null })],
  ["missing-field skills[0].id", v10({ skills: [{ ...SKILL, id: undefined }] })],
  ["missing-field protocolVersion", v03({ protocolVersion: undefined })],
  ["missing-field preferredTransport", v03({ preferredTransport: undefined })],
  ["missing-field securitySchemes.s.in", scheme({ type: "apiKey", name: "k" }, v03)],
  ["empty-field skills[0].tags", v10({ skills: [{ ...SKILL, tags: [] }] })],
  ["empty-field description", v10({ description: " " })],
  ["wrong-type version", v10({ version: 2 })],
  ["wrong-type skills", v10({ skills: { tides: SKILL } })],
  ["wrong-type skills[0]", v10({ skills: [null] })],
  ["wrong-type card", []],
  ["boolean-as-string capabilities.streaming", v10({ capabilities: { streaming: "False" } })],
  ["null-field provider", v03({ provider: null })],
  ["snake-case-key default_input_modes", { ...withoutModes, default_input_modes: defaultInputModes }],
  ["snake-case-key capabilities.push_notifications", v03({ capabilities: { push_notifications: false } })],
  ["unknown-field skills[0].example", v10({ skills: [{ ...SKILL, example: "Brest" }] })],
  ["unknown-field constructor", v10({ constructor: 1 })],
  ["other-version-field protocolVersion", v10({ protocolVersion: "1.0" })],
  ["other-version-field url", v10({ url: URL_10 })],
  ["other-version-field security", v10({ security: [{ s: [] }] })],
  ["other-version-field capabilities.extendedAgentCard", v03({ capabilities: { extendedAgentCard: true } })],
  ["old-version card", { ...COMMON, url: URL_10, provider: null, authentication: { schemes: ["none"] } }],
  ["old-version card", v03({ protocolVersion: "0.2.5" })],
  ["no-interface card", v03({ url: undefined })],
  ["no-interface card", v10({ supportedInterfaces: [] })],
  ["duplicate-interface supportedInterfaces[1]", v10({ supportedInterfaces: [via(URL_10), via(URL_10)] })],
  ["unlisted-url url", { ...DUAL, url: "https://old.example/" }],
  [`binding-name ${INTERFACE}.protocolBinding`, at(URL_10, "jsonrpc")],
  [`binding-name ${INTERFACE}.protocolBinding`, at(URL_10, "REST")],
  ["binding-name preferredTransport", v03({ preferredTransport: "JSON-RPC" })],
  [`custom-binding ${INTERFACE}.protocolBinding`, at(URL_10, "PIGEON")],
  [`invalid-version ${INTERFACE}.protocolVersion`, at(URL_10, "JSONRPC", "v1")],
  [`patch-version ${INTERFACE}.protocolVersion`, at(URL_10, "JSONRPC", "1.0.1")],
  [`unknown-version ${INTERFACE}.protocolVersion`, at(URL_10, "JSONRPC", "2.1")],
  [`invalid-url ${INTERFACE}.url`, at("/rpc")],
  [`invalid-url ${INTERFACE}.url`, at("tides.example:443")],
  [`invalid-url ${INTERFACE}.url`, at("grpc://tides.example:50051", "GRPC")],
  ["invalid-url documentationUrl", v10({ documentationUrl: "javascript:alert(1)" })],
  [`listen-address ${INTERFACE}.url`, at("http://0.0.0.0:8080/")],
  [`listen-address ${INTERFACE}.url`, at("[::]:50051", "GRPC")],
  ["listen-address url", v03({ url: "http://0.0.0.0:8080/" })],
  [`plain-http ${INTERFACE}.url`, at("http://tides.example/")],
  [`grpc-path ${INTERFACE}.url`, at("https://tides.example/grpc", "GRPC")],
  ["duplicate-skill skills[1].id", v10({ skills: [SKILL, SKILL] })],
  ["media-type defaultInputModes[0]", v10({ defaultInputModes: ["text"] })],
  ["media-type skills[0].outputModes[0]", v03({ skills: [{ ...SKILL, outputModes: ["json"] }] })],
  ["scheme-shape securitySchemes.s", scheme({ type: "http", scheme: "bearer" })],
  ["scheme-shape securitySchemes.s", scheme({ ...BEARER, mtlsSecurityScheme: {} })],
  ["scheme-shape securitySchemes.s", scheme(BEARER, v03)],
  ["scheme-shape securitySchemes.s", { ...DUAL, securitySchemes: { s: BEARER } }],
  ["scheme-shape securitySchemes.s.in", scheme({ type: "apiKey", name: "k", in: "body" }, v03)],
  ["scheme-shape securitySchemes.s.oauth2SecurityScheme.flows", scheme({ oauth2SecurityScheme: { flows: {} } })],
  ["requirement-shape securityRequirements[0]", { ...scheme(BEARER), securityRequirements: [{ s: ["read"] }] }],
  ["requirement-shape security[0]", v03({ security: [{ schemes: { s: {} } }] })],
  [
    "undefined-scheme securityRequirements[0].schemes.toString",
    v10({ securityRequirements: [{ schemes: { toString: {} } }] }),
  ],
  ["undefined-scheme skills[0].security[0].s", v03({ skills: [{ ...SKILL, security: [{ s: [] }] }] })],
  ["extension-uri capabilities.extensions[0].uri", extensions({ uri: "tides" })],
  ["duplicate-extension capabilities.extensions[1]", extensions({ uri: "urn:a:b" }, { uri: "urn:a:b" })],
  ["required-extension capabilities.extensions[0]", extensions({ uri: "urn:a:b", required: true })],
  [`leaked-secret ${INTERFACE}.url`, at("https://ada:hunter2-hunter2@tides.example/")],
];

test.each(FAULTS)("%s is the only finding of its card (%#)", (expected, card) => {
  expect(brief(card)).toEqual([expected]);
});

test("every rule has a case", () => {
  const covered = new Set([...FAULTS.map(([expected]) => expected.split(" ")[0]), "loopback-address", "more-findings"]);
  expect([...covered].sort()).toEqual(Object.keys(CARD_RULES).sort());
});

describe("a loopback address", () => {
  test.each([
    ["https://tides.example/card.json", [`loopback-address ${INTERFACE}.url`]],
    ["http://127.0.0.1:9999/card.json", []],
  ])("in a card from %s", (from, expected) => {
    expect(brief(at("http://localhost:8080/"), { fetchedFrom: new URL(from) })).toEqual(expected);
  });
});

test("a finding cites the specification of its card's version, and suggests what was meant", () => {
  const skills = [{ ...SKILL, example: "Brest", inputModes: ["text"] }];
  expect(lintCard(v10({ skills }))).toMatchObject([
    { severity: "warning", section: "§4.4.5", fix: 'Write "text/plain".' },
    { severity: "info", section: "§5.7", fix: "Rename it to examples." },
  ]);
  expect(lintCard(v03({ skills })).map(({ section }) => section)).toEqual(["0.3 §5.5.4", "0.3 §5.5.4"]);
});

test("thousands of one fault are counted, and hide no other", () => {
  const findings = lintCard(v10({ defaultInputModes: Array(5000).fill("text"), name: undefined }));
  expect(findings.map(({ rule }) => rule)).toEqual(["missing-field", ...Array(10).fill("media-type"), "more-findings"]);
  expect(findings.at(-1).message).toBe("4990 more of media-type are not listed.");
});

test("no finding repeats a secret, even one about the same text", () => {
  const findings = lintCard(at("/rpc?api_key=0a1b2c3d4e5f6a7b"));
  expect(findings.map(({ rule }) => rule)).toEqual(["leaked-secret", "invalid-url"]);
  expect(JSON.stringify(findings)).not.toContain("0a1b2c3d");
});

test("a card nested beyond the limit is one finding", () => {
  const deep = JSON.parse(`${"[".repeat(5000)}${"]".repeat(5000)}`);
  expect(brief(v10({ skills: deep }))).toEqual(["wrong-type card"]);
});

test("any JSON in any field gives whole findings, and never an exception", () => {
  const paths = (node) =>
    Object.entries(typeof node === "object" ? node : {}).flatMap(([key, child]) => [
      [key],
      ...paths(child).map((path) => [key, ...path]),
    ]);
  fc.assert(
    fc.property(fc.constantFrom(...paths(DUAL)), fc.jsonValue({ maxDepth: 3 }), (path, value) => {
      const card = JSON.parse(JSON.stringify(DUAL));
      path.slice(0, -1).reduce((node, key) => node[key], card)[path.at(-1)] = value;
      expect(
        lintCard(card)
          .flatMap(Object.values)
          .filter((field) => !field),
      ).toEqual([]);
    }),
    { numRuns: 1000 },
  );
});
