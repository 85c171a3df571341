/** The files of a server project. Text from the user or a card goes only into agent.json, never into code. */
import type { Description } from "./description.ts";
import { type Manifest, prettyJson } from "./manifest.ts";
import { readme } from "./readme.ts";

const STATELESS = `    store: ":memory:", // No file is written,
    retention: "2s", // and a message is soon forgotten.`;

const DURABLE = "    concurrency: 32, // Further tasks wait in the store for their turn.";

const server = (durable: boolean): string => `import { config } from "dotenv";
import { ErrandError, serve } from "errand";
import { fromHttpHandler } from "errand/integrations";
import description from "./agent.json" with { type: "json" };

function stop(message) {
  console.error(\`Cannot start: \${message}\`);
  process.exit(1);
}

// Reads .env. A variable that is set already wins.
config({ quiet: true });

// Without it, anyone who can reach the port could use the handler.
if (!process.env.A2A_TOKEN?.trim()) {
  stop("A2A_TOKEN is not set. Set it to a secret of 32 characters or more; \`openssl rand -hex 32\` makes one.");
}

try {
  // This reads HANDLER_URL and HANDLER_TOKEN, and serve reads the other variables in README.md.
  const agent = fromHttpHandler({ ...description, durable: ${durable} });
  const server = await serve(agent, {
${durable ? DURABLE : STATELESS}
    limits: { requestBytes: 1024 * 1024 },
    shutdownGrace: "60s", // Calls that are under way may finish.
  });
  console.log(\`The agent is listening on \${server.localUrl}

  Card       \${server.url}/.well-known/agent-card.json
  JSON-RPC   \${server.url}/rpc
  HTTP+JSON  \${server.url}/rest
  gRPC       \${server.grpcAddress ?? "off"}
\`);
} catch (error) {
  if (!(error instanceof ErrandError)) throw error;
  stop(error.message);
}
`;

const ENV_EXAMPLE = `# Copy this file to .env, which git ignores. README.md has the other variables.

# What callers must send as a bearer token; \`openssl rand -hex 32\` makes one.
A2A_TOKEN=

HANDLER_URL=http://127.0.0.1:8080/
# HANDLER_TOKEN=
`;

const ECHO = `    return {"parts": [{"text": f"You said: {text}"}]}`;

const ASK = `    if not text.strip().lower().startswith("book") or "history" in request:
        return {"parts": [{"text": f"You said: {text}"}]}
    return {"parts": [{"text": "For which day?"}], "inputRequired": True}`;

const handler = (
  durable: boolean,
): string => `"""A handler to start from, or to replace with one in any language: python3 handler.py [port]"""

import hmac
import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = os.environ.get("HANDLER_TOKEN", "").strip()


def answer(request):
    text = "\\n".join(part["text"] for part in request["message"]["parts"] if "text" in part)
${durable ? ASK : ECHO}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        bearer = self.headers.get("Authorization", "")
        if TOKEN and not hmac.compare_digest(bearer.encode(), f"Bearer {TOKEN}".encode()):
            return self.send_error(401)
        body = json.dumps(answer(json.loads(sent))).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Server(ThreadingHTTPServer):
    request_queue_size = 64  # Up to 32 calls come at once.


server = Server(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8080), Handler)
print(f"The handler is at http://127.0.0.1:{server.server_port}/", flush=True)
server.serve_forever()
`;

export function serverFiles(
  agent: Description,
  durable: boolean,
  errand: Manifest,
  tarball: string,
): Record<string, string> {
  return {
    "README.md": readme(agent.id, durable, errand.engines.node, tarball),
    "package.json": prettyJson({
      name: agent.id,
      private: true,
      type: "module",
      engines: errand.engines,
      scripts: { start: "node server.js" },
      allowScripts: errand.allowScripts,
      dependencies: { dotenv: errand.dependencies.dotenv, [errand.name]: `file:${tarball}` },
    }),
    "server.js": server(durable),
    "agent.json": prettyJson(agent),
    "handler.py": handler(durable),
    ".gitignore": "node_modules/\n.errand/\n.env\n*.key\n*.pem\n*.jwk\n",
    ".env.example": ENV_EXAMPLE,
  };
}
