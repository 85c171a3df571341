import { beforeEach } from "vitest";
import { forgetCards } from "../../src/client/node/card-cache.ts";

// A test's server may get the port of an earlier test's, whose card is still fresh.
beforeEach(forgetCards);

// The server reads these, and a developer's own must not change what a test sees.
const SETTINGS = [
  "HOST",
  "PORT",
  "GRPC_PORT",
  "PUBLIC_URL",
  "GRPC_PUBLIC_URL",
  "A2A_TOKEN",
  "CORS_ORIGINS",
  "SIGNING_JWK_FILE",
  "TLS_CERT_FILE",
  "TLS_KEY_FILE",
  "TLS_CLIENT_CA_FILE",
];

for (const name of Object.keys(process.env)) {
  if (SETTINGS.includes(name) || /^(ERRAND|OTEL)_/.test(name)) delete process.env[name];
}
