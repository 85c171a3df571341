/** The README of a server project. */

const STATELESS = `The server keeps nothing. Each message is one call, and the caller gets the parts as a direct Message. There are no
tasks and no push notifications. If the handler is down, is slow or answers anything else, the caller gets a protocol
error. So does a message that comes while 32 calls are under way.`;

const DURABLE = `Each message starts a task, which is kept in \`.errand/errand.db\` and goes on after a restart. Put that folder on a
disk that lasts, or name another file or a \`postgres://\` URL in \`ERRAND_STORE\`. The secrets of webhooks are encrypted with
the key in \`errand.db.key\`, so keep a copy of that too. PostgreSQL needs a key of yours, in \`ERRAND_ENCRYPTION_KEY\`.

- **Results.** The parts become the task's artifact \`result\`.
- **Retries.** A call that breaks off, is slow, or gets a 408, 409, 429 or 5xx is made up to 5 more times, and so is one
  that a crash cut short. Each attempt has the same \`Idempotency-Key\` header: act only once for each key. After the
  last attempt, or at any other bad answer, the task fails with the reason.
- **Questions.** Add \`"inputRequired": true\`, and the parts are put to the caller. The answer comes in a new call, with
  the task's earlier messages in \`history\`. Send the sample handler "book" to see it.
- **Cancel** closes the connection of the call that is under way.
- **Push notifications** go to public HTTPS addresses. \`ERRAND_ALLOW_OUTBOUND=127.0.0.1\` admits a local receiver.`;

/** `name` is a package name, so it needs no escaping. */
export const readme = (name: string, durable: boolean, node: string, tarball: string): string => `# ${name}

An A2A server in front of one HTTP handler. It serves JSON-RPC, HTTP+JSON, gRPC and a public Agent Card, and needs
Node ${node}.

\`\`\`sh
npm install
python3 handler.py &                       # a sample, until you have your own
export HANDLER_URL=http://127.0.0.1:8080/
export A2A_TOKEN=$(openssl rand -hex 32)
echo "$A2A_TOKEN"                          # callers need it
npm start
\`\`\`

In another terminal, with \`A2A_TOKEN\` set to that token:

\`\`\`sh
curl http://127.0.0.1:9999/rest/message:send \\
  -H "Authorization: Bearer $A2A_TOKEN" -H "A2A-Version: 1.0" -H "Content-Type: application/json" \\
  -d '{"message": {"messageId": "1", "role": "ROLE_USER", "parts": [{"text": "Hello"}]}}'
\`\`\`

\`agent.json\` has the card's name, description and skills, and \`server.js\` starts the server. It runs on Errand, which is
on no registry, so a copy is in \`${tarball}\`: commit that too. The manual is in
\`node_modules/errand/docs/\`.

## The handler

It gets a POST with an A2A 1.0 Message as JSON:

\`\`\`json
{ "message": { "messageId": "1", "role": "ROLE_USER", "parts": [{ "text": "Hello" }] }, "contextId": "…" }
\`\`\`

It answers 200 with a Message that has at least one part, each with one of \`text\`, \`data\`, \`url\` or \`raw\` (base64):

\`\`\`json
{ "parts": [{ "text": "Hello to you" }] }
\`\`\`

Each body may have 1 MiB, and a call may take 60 s. There are at most 32 calls at once, and no redirect is followed.
\`node_modules/errand/docs/reference/generator.md\` has the whole contract.

${durable ? DURABLE : STATELESS}

## Settings

| Variable | Default | |
| --- | --- | --- |
| \`A2A_TOKEN\` | required | What callers send as a bearer token. 32 characters or more. |
| \`HANDLER_URL\` | required | Where messages are posted |
| \`HANDLER_TOKEN\` | none | Sent to the handler as a bearer token. 32 characters or more, and not the one that callers have. |
| \`HOST\` | 127.0.0.1 | \`0.0.0.0\` in a container |
| \`PORT\`, \`GRPC_PORT\` | 9999, 9998 | \`GRPC_PORT=off\` serves no gRPC. |
| \`PUBLIC_URL\`, \`GRPC_PUBLIC_URL\` | where it listens | The addresses in the card |
| \`TLS_CERT_FILE\`, \`TLS_KEY_FILE\` | none | PEM files, for both ports |
| \`SIGNING_JWK_FILE\` | none | A private JWK to sign the card with |
| \`CORS_ORIGINS\` | none | The origins whose pages may call, separated by commas |

To keep them in a file, copy \`.env.example\` to \`.env\`, which git ignores. A variable that is set already wins.

## In production

Run \`node server.js\` itself, as npm does not always pass a signal on. At SIGTERM or SIGINT it takes no new message,
gives the calls under way up to 60 s, and exits. \`/healthz\` and \`/readyz\` are for probes.

### Public URLs

Callers dial the addresses in the card, and the server trusts no forwarded header. So behind a proxy, set
\`PUBLIC_URL=https://agents.example.com\`. The card then lists gRPC only if \`GRPC_PUBLIC_URL\` says where the proxy serves
it, such as \`https://grpc.example.com:443\`.

### TLS

Over plain HTTP, anyone on the way can read the token. End TLS at your proxy, or set \`TLS_CERT_FILE\` and \`TLS_KEY_FILE\`;
a renewed certificate is read at the next start. A handler on another machine should have an https URL and check
\`HANDLER_TOKEN\`. If its authority is your own, name it in \`NODE_EXTRA_CA_CERTS\`.

### Rate limits

None is set. To limit each caller, add \`quotas: { requests: 600, per: "1m" }\` to the options of \`serve\` in \`server.js\`.
Past it, a caller gets 429. All who share a token count as one caller, and those with none are not counted, so limit
connections at your proxy too.

### Replacing the shared token

All who hold \`A2A_TOKEN\` are one caller: ${durable ? "they see each other's tasks, and " : ""}you cannot revoke one alone. Remove its
check from \`server.js\`, unset it, and set one of these:

- \`ERRAND_TOKENS=billing:<token>,support:<token>\` gives each caller its own. To rotate one, list the name twice, with
  the old token and the new, until the caller has changed over.
- \`ERRAND_OAUTH_ISSUER\` and \`ERRAND_OAUTH_AUDIENCE\` take the JWTs of your identity provider.

The handler reads who is calling in the header \`Errand-Caller\`. For API keys and client certificates, see
\`node_modules/errand/docs/reference/security.md\`.
`;
