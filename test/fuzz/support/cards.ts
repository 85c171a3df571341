import { withV03Fields } from "../../../src/protocol/v03/encode.ts";

export const ORIGIN = "https://agent.invalid";

const via = (protocolBinding, path, protocolVersion = "1.0") => ({
  url: ORIGIN + path,
  protocolBinding,
  protocolVersion,
});
export const INTERFACES = [via("JSONRPC", "/rpc"), via("HTTP+JSON", "/rest"), via("JSONRPC", "/v03", "0.3")];

const scopes = { read: "Reads" };
const CARD = {
  name: "Tides",
  description: "Tells the tides",
  version: "2.1.0",
  provider: { organization: "Harbour", url: ORIGIN },
  documentationUrl: `${ORIGIN}/docs`,
  supportedInterfaces: [...INTERFACES, { ...via("GRPC", ""), url: "agent.invalid:443", tenant: "tides" }],
  capabilities: {
    streaming: true,
    pushNotifications: true,
    extendedAgentCard: true,
    extensions: [
      { uri: "urn:errand:skill-schemas:v1", required: false, params: { schemas: { tides: { type: "array" } } } },
    ],
  },
  securitySchemes: {
    bearer: { httpAuthSecurityScheme: { scheme: "Bearer" } },
    key: { apiKeySecurityScheme: { name: "X-Key", location: "header" } },
    oauth: { oauth2SecurityScheme: { flows: { clientCredentials: { tokenUrl: `${ORIGIN}/token`, scopes } } } },
    oidc: { openIdConnectSecurityScheme: { openIdConnectUrl: `${ORIGIN}/oidc` } },
  },
  securityRequirements: [{ schemes: { key: { list: [] } } }, { schemes: { oauth: { list: ["read"] } } }],
  defaultInputModes: ["text/plain"],
  defaultOutputModes: ["image/*"],
  skills: [{ id: "tides", name: "Tides", description: "High and low water", tags: ["sea"], examples: ["Dover"] }],
  signatures: [{ protected: Buffer.from('{"alg":"ES256","kid":"k"}').toString("base64url"), signature: "AAAA" }],
};
const { supportedInterfaces: _, securityRequirements: __, ...V03 } = withV03Fields(CARD);

/** Of 1.0, of both versions, and of 0.3. */
export const CARDS = [
  CARD,
  withV03Fields(CARD),
  { ...V03, additionalInterfaces: [{ url: ORIGIN, transport: "GRPC" }] },
];
