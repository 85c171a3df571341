/** One archive, unpacked outside the checkout and really installed. */

import { exec, spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import * as sdk from "@a2a-js/sdk";
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from "@a2a-js/sdk/client";
import { GrpcTransportFactory } from "@a2a-js/sdk/client/grpc";
import { connect } from "errand";
import { Agent, request } from "undici";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { describeAgent } from "../../src/generator/description.ts";
import { serverFiles } from "../../src/generator/files.ts";
import { example } from "../manual/examples.ts";
import { requiresPrograms, swapped } from "../manual/operating.ts";
import { authority } from "../support/pki.ts";
import { CLI, listening, NO_COMPLAINT, ROOT, start, tempDir } from "../support/process.ts";
import { hasProgram } from "../support/requires.ts";
import { rpc, textOf, userMessage } from "../support/rpc.ts";
import { gate } from "../support/server.ts";
import { echo, HANDLER_TOKEN, handlerFor, TOKEN } from "./support.ts";

// Each server is a new process that loads from a cold node_modules, which a busy machine makes many times slower.
vi.setConfig({ testTimeout: 120_000, hookTimeout: 600_000 });
const eventually = (read) => expect.poll(read, { timeout: 100_000 });

const NAME = 'Zoé\'s "desk" `$x`';
const BEARER = { Authorization: `Bearer ${TOKEN}` };
const parent = mkdtempSync(join(tmpdir(), "errand-generated-"));
const cwd = join(parent, "server");
const variables = (handler, more = {}) => ({
  A2A_TOKEN: TOKEN,
  HANDLER_URL: handler.url,
  PORT: "0",
  GRPC_PORT: "0",
  ...more,
});
const node = (env, file = "server.js") => start(process.execPath, [file], { cwd, env });

const PROGRAMS = ["bash", "unzip"];
beforeEach((context) => requiresPrograms(context, ...PROGRAMS));

beforeAll(async () => {
  if (!PROGRAMS.every(hasProgram)) return;
  const steps = example("docs/guides/wrap-an-http-handler.md", "errand generate")
    .replace('"Order desk"', '"$NAME"')
    // Installing the checkout has put Errand's dependencies in npm's cache.
    .replace("npm install", "$& --prefer-offline --no-audit --no-fund --no-update-notifier");
  await promisify(exec)(`set -e; errand() { "$NODE" "$CLI" "$@"; }\n${steps}`, {
    cwd: parent,
    shell: "bash",
    env: { ...process.env, NAME, CLI, NODE: process.execPath, NODE_EXTRA_CA_CERTS: process.env.NPM_EXTRA_CA_CERTS },
  });
});
afterAll(() => rmSync(parent, { recursive: true, force: true, maxRetries: 3 }));

/** In a process group of its own, as a signal to npm need not reach the server. */
async function npmStart(handler) {
  const steps = swapped(example("docs/guides/wrap-an-http-handler.md", "npm start"), {
    "$(openssl rand -hex 32)": TOKEN,
    "http://127.0.0.1:8080/": handler.url,
    "npm start": "npm start --no-update-notifier",
  });
  const npm = spawn(steps, {
    cwd,
    env: { ...process.env, PORT: "0", GRPC_PORT: "0" },
    shell: "bash",
    detached: true,
  });
  const closed = once(npm, "close");
  onTestFinished(() => {
    if (npm.exitCode !== null) return closed;
    if (process.platform === "win32") exec(`taskkill /pid ${npm.pid} /t /f`);
    else process.kill(-npm.pid, "SIGKILL");
    return closed;
  });
  let output = "";
  for (const stream of [npm.stdout, npm.stderr]) stream.on("data", (text) => (output += text));
  await eventually(() => npm.exitCode !== null || /listening on \S+\n/.test(output)).toBe(true);
  expect(npm.exitCode, output).toBe(null);
  return /listening on (\S+)/.exec(output)[1];
}

test("npm start serves the official client on three bindings, and writes no store", async () => {
  const handler = await handlerFor();
  const url = await npmStart(handler);
  for (const transport of [new JsonRpcTransportFactory(), new RestTransportFactory(), new GrpcTransportFactory()]) {
    const client = await new ClientFactory({ transports: [transport] }).createFromUrl(url);
    const sent = sdk.SendMessageRequest.fromJSON({ message: userMessage(transport.protocolName) });
    const reply = sdk.Message.toJSON(await client.sendMessage(sent, { serviceParameters: BEARER }));
    expect(textOf(reply)).toBe(`You said: ${transport.protocolName}`);
    await expect(client.sendMessage(sent)).rejects.toThrow("Authorization: Bearer");
    expect(await client.getAgentCard()).toMatchObject({ name: NAME, capabilities: { pushNotifications: false } });
  }
  expect(handler.calls.map(({ body }) => textOf(body.message))).toEqual(["JSONRPC", "HTTP+JSON", "GRPC"]);
  expect(existsSync(join(cwd, ".errand"))).toBe(false);
});

test.each([
  [{ A2A_TOKEN: "" }, /^Cannot start: A2A_TOKEN is not set\..*\n$/],
  [{ HANDLER_URL: "" }, /^Cannot start: HANDLER_URL is not set\..*\n$/],
])("%j stops the start with one line", async (missing, message) => {
  const { exited } = node(variables(await handlerFor(), missing));
  expect(await exited).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(message) });
});

test("the optional variables take effect", async () => {
  const pki = authority();
  const { cert, key } = pki.server();
  const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const files = {
    TLS_CERT_FILE: cert,
    TLS_KEY_FILE: key,
    SIGNING_JWK_FILE: JSON.stringify(privateKey.export({ format: "jwk" })),
  };
  const dir = tempDir();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(dir, name), content);
  const handler = await handlerFor();
  const origin = "https://app.example";
  const paths = Object.fromEntries(Object.keys(files).map((name) => [name, join(dir, name)]));
  const more = { ...paths, HANDLER_TOKEN, HOST: "localhost", GRPC_PORT: "0", CORS_ORIGINS: origin };
  const { url } = await listening(node(variables(handler, more)));
  expect(url).toMatch(/^https:\/\/localhost:/);

  const trust = { tls: { ca: pki.ca }, verifyCard: { jwks: publicKey.export({ format: "jwk" }) } };
  for (const transport of ["rest", "grpc"]) {
    const client = await connect(url, { ...trust, transport, headers: BEARER });
    onTestFinished(() => client.close());
    expect((await client.send("Hi")).text).toBe("You said: Hi");
  }
  expect(handler.calls[0].headers.authorization).toBe(`Bearer ${HANDLER_TOKEN}`);
  const { headers, body } = await request(`${url}/rpc`, {
    method: "OPTIONS",
    headers: { origin, "access-control-request-method": "POST" },
    dispatcher: new Agent({ connect: { ca: pki.ca } }),
  });
  await body.dump();
  expect(headers["access-control-allow-origin"]).toBe(origin);
});

test("the card has the public URLs, and SIGTERM lets a call finish", async () => {
  const { open, opened } = gate();
  const handler = await handlerFor((call) => opened.then(() => echo(call)));
  const addresses = { PUBLIC_URL: "https://agents.example", GRPC_PUBLIC_URL: "https://grpc.example:443" };
  const { url, kill } = await listening(node(variables(handler, addresses)));
  const { supportedInterfaces } = await (await fetch(`${url}/.well-known/agent-card.json`)).json();
  expect(supportedInterfaces.slice(1, 3)).toMatchObject([
    { url: "https://agents.example/rest" },
    { url: "grpc.example:443" },
  ]);

  const reply = rpc(url, BEARER).call("SendMessage", { message: userMessage("Hi") });
  await eventually(() => handler.calls.length).toBe(1);
  const exited = kill("SIGTERM");
  await eventually(async () => (await fetch(`${url}/readyz`)).status).toBe(503);
  open();
  expect(textOf((await reply).message)).toBe("You said: Hi");
  expect(await exited).toMatchObject({ code: 0, stderr: expect.stringMatching(NO_COMPLAINT) });
});

test("the durable project finishes a task after it was killed", async () => {
  const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  writeFileSync(join(cwd, "durable.js"), serverFiles(describeAgent({}), true, manifest, "")["server.js"]);
  const handler = await handlerFor((call) => (handler.calls.length > 1 ? echo(call) : undefined));
  const env = variables(handler, { ERRAND_STORE: join(tempDir(), "errand.db") });
  const first = await listening(node(env, "durable.js"));
  const { id } = await rpc(first.url, BEARER).start("Hi");
  await eventually(() => handler.calls.length).toBe(1);
  await first.kill();
  const { url } = await listening(node(env, "durable.js"));
  await eventually(() => rpc(url, BEARER).state(id)).toBe("TASK_STATE_COMPLETED");
  const [before, after] = handler.calls.map(({ headers }) => headers["idempotency-key"]);
  expect([before, after]).toEqual([expect.any(String), before]);
});

test("it reads .env, as Windows saves it, and a real variable wins", async () => {
  const [handler, unused] = [await handlerFor(), await handlerFor()];
  writeFileSync(join(cwd, ".env"), `\uFEFFA2A_TOKEN=${TOKEN}\r\nHANDLER_URL=${unused.url}\r\n`);
  onTestFinished(() => rmSync(join(cwd, ".env")));
  const { url } = await listening(node(variables(handler, { A2A_TOKEN: undefined })));
  await rpc(url, BEARER).send("Hi");
  expect([handler.calls.length, unused.calls.length]).toEqual([1, 0]);
});
