import fc from "fast-check";
import { expect, test } from "vitest";
import { cardVersion, looksLikeCard, readCard } from "./read.ts";

const url = "https://tides.example/a2a";
const on = (protocolBinding, protocolVersion, at = url) => ({ url: at, protocolBinding, protocolVersion });

const CARD = {
  name: "Marées",
  description: "Tells the tides",
  version: "2.1.0",
  supportedInterfaces: [on("JSONRPC", "1.0"), { ...on("GRPC", "1.0", "tides.example:443"), tenant: "north" }],
  capabilities: {
    streaming: true,
    extendedAgentCard: false,
    extensions: [{ uri: "urn:x", required: true, params: { a: 1 } }],
  },
  defaultInputModes: ["text/plain"],
  defaultOutputModes: ["application/json"],
  skills: [{ id: "high", name: "High", description: "High water", tags: ["sea"], examples: ["Brest?"] }],
  provider: { organization: "Harbour", url: "https://harbour.example" },
  documentationUrl: "https://tides.example/docs",
  iconUrl: "https://tides.example/icon.png",
  securitySchemes: { token: { httpAuthSecurityScheme: { scheme: "Bearer" } } },
  securityRequirements: [{ schemes: { token: { list: ["read"] } } }],
  signatures: [{ protected: "e30", signature: "AA" }],
};

test("a card of 1.0 reads as itself, in camelCase or in snake_case", () => {
  const snake = JSON.stringify(CARD).replace(/"\w+":/g, (key) => key.replace(/[A-Z]/g, "_$&").toLowerCase());
  expect(readCard(CARD)).toEqual(CARD);
  expect(readCard(JSON.parse(snake))).toEqual(CARD);
});

test.each([
  ["0.3", { url, protocolVersion: "0.3.0" }, [on("JSONRPC", "0.3")]],
  ["0.3", { url }, [on("JSONRPC", "0.3")]],
  ["0.2", { url, protocolVersion: "0.2.5" }, [on("JSONRPC", "0.2")]],
  ["0.1", { url, authentication: { schemes: [] } }, [on("JSONRPC", "0.1")]],
  [
    "0.3",
    {
      url,
      preferredTransport: "grpc",
      additionalInterfaces: [{ url, transport: "GRPC" }, { url, transport: "JSONRPC" }, { transport: "HTTP+JSON" }],
    },
    [on("GRPC", "0.3"), on("JSONRPC", "0.3")],
  ],
  ["1.0", { url: "https://old.example", supportedInterfaces: [on("http+json", "1.0.1")] }, [on("HTTP+JSON", "1.0")]],
  ["1.0", { supportedInterfaces: [{ url, transport: "urn:own" }] }, [on("urn:own", "1.0")]],
  ["1.0", { supportedInterfaces: [on(" JSONRPC ", 0.3), on("GRPC", 1)] }, [on("JSONRPC", "0.3"), on("GRPC", "1.0")]],
  ["1.0", { url, supportedInterfaces: [] }, [on("JSONRPC", "0.3")]],
  ["1.0", { supportedInterfaces: [null, "x", { url: 5 }] }, []],
])("a card in the shape of %s has its interfaces read: %j", (version, json, interfaces) => {
  expect([cardVersion(json), readCard(json).supportedInterfaces]).toEqual([version, interfaces]);
});

test.each([
  [
    { type: "http", scheme: "bearer", bearerFormat: "JWT" },
    "httpAuthSecurityScheme",
    { scheme: "bearer", bearerFormat: "JWT" },
  ],
  [{ type: "apiKey", in: "header", name: "X-Key" }, "apiKeySecurityScheme", { location: "header", name: "X-Key" }],
  [{ type: "oauth2", flows: { clientCredentials: {} } }, "oauth2SecurityScheme", { flows: { clientCredentials: {} } }],
  [{ type: "openIdConnect", openIdConnectUrl: url }, "openIdConnectSecurityScheme", { openIdConnectUrl: url }],
  [{ type: "mutualTLS", description: "Ours" }, "mtlsSecurityScheme", { description: "Ours" }],
])("the scheme %j reads the same as its form in 1.0", (old, wrapper, fields) => {
  const current = { [wrapper]: fields };
  const { securitySchemes } = readCard({ securitySchemes: { old, current, unknown: { type: "magic" } } });
  expect(securitySchemes).toEqual({ old: current, current, unknown: {} });
});

test("what 0.3 names otherwise is found", () => {
  const security = [{ token: ["read"], key: [] }, {}];
  const securityRequirements = [{ schemes: { token: { list: ["read"] }, key: { list: [] } } }, { schemes: {} }];
  expect(readCard({ security, supportsAuthenticatedExtendedCard: true, skills: [{ security }] })).toMatchObject({
    securityRequirements,
    capabilities: { extendedAgentCard: true },
    skills: [{ securityRequirements }],
  });
});

test("a value of the wrong type reads as absent, except for a flag in quotes", () => {
  const capabilities = { streaming: "True", pushNotifications: "false", extendedAgentCard: ["true"], extensions: [{}] };
  expect(readCard({ name: 5, description: null, skills: {}, defaultInputModes: ["a", 1], capabilities })).toEqual({
    name: "",
    description: "",
    version: "",
    supportedInterfaces: [],
    capabilities: { streaming: true, pushNotifications: false, extensions: [] },
    defaultInputModes: ["a"],
    defaultOutputModes: [],
    skills: [],
  });
});

test.each([
  [{ skills: [] }, true],
  [{ supported_interfaces: [] }, true],
  [{ name: "A", url }, true],
  [{ name: "NotFound", message: "No" }, false],
  [{ capabilities: null }, false],
  [[{ skills: [] }], false],
  [null, false],
])("%j looks like a card: %s", (json, expected) => {
  expect(looksLikeCard(json)).toBe(expected);
});

test("any value in any place is read without an error, and reading again changes nothing", () => {
  const paths = (node) =>
    typeof node === "object"
      ? Object.keys(node).flatMap((key) => [[key], ...paths(node[key]).map((rest) => [key, ...rest])])
      : [];
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constant({ toString: 1, valueOf: 1 }));
  const property = fc.property(fc.constantFrom(...paths(CARD)), value, (path, replacement) => {
    const json = structuredClone(CARD);
    path.slice(0, -1).reduce((node, key) => node[key], json)[path.at(-1)] = replacement;
    const card = readCard(json);
    expect(readCard(card)).toEqual(card);
  });
  fc.assert(property, { seed: 20, numRuns: 2000 });
});
