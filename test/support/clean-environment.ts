import { beforeEach, inject } from "vitest";
import { clearCardCache } from "../../src/client/node/card-cache.ts";

// A test's server may get the port of an earlier test's, whose card is still fresh.
beforeEach(clearCardCache);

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
  if (SETTINGS.includes(name) || /^(ERRAND_|OTEL_|AWS_|PGSSL|OPENAI_|ANTHROPIC_|LANG(SMITH|CHAIN)_)/.test(name))
    delete process.env[name];
  if (/^(https?|no)_proxy$/i.test(name)) {
    // Only npm may still need them, in the test that installs a project.
    process.env[`npm_config_${name.toLowerCase().replace("http_", "").replace("no_", "no")}`] ??= process.env[name];
    delete process.env[name];
  }
}

// A provider that reads its address at import must not fall back to the real service. Nothing can listen on port 0.
process.env.OPENAI_BASE_URL = process.env.ANTHROPIC_BASE_URL = "http://127.0.0.1:0";
process.env.OPENAI_AGENTS_DISABLE_TRACING = "1";
process.env.AWS_EC2_METADATA_DISABLED = "true";

// A server on PostgreSQL does not start without one, in this process or in those that a test starts.
if (inject("databaseUrl")) process.env.ERRAND_ENCRYPTION_KEY = "the tests' key on PostgreSQL".padEnd(32, "-");
