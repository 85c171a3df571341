import { hash, randomUUID } from "node:crypto";
import { createPushReceiver } from "errand";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { connected } from "../client/support/clients.ts";
import { clerk, newScript, PUSHING } from "../client/support/script.ts";
import { listen } from "../client/support/sockets.ts";
import { recordingLog, serveForTest } from "../support/server.ts";

export const TOKEN = "a-token-that-is-long-enough";

/** A receiver that keeps what it handles in `got`, and what it refuses in `logs`. */
export function recording(options) {
  const got = [];
  const log = recordingLog();
  const receiver = createPushReceiver({
    log,
    ...options,
    async onNotification(notification) {
      await options.onNotification?.(notification);
      got.push(notification);
    },
  });
  return { receiver, got, logs: log.lines, outcomes: () => log.lines.map(({ outcome }) => outcome) };
}

/** The same on a port, where it never polls unless told to. `mount` makes the host app's handler. */
export async function receiving(options, mount = (receiver) => receiver.handler) {
  let handler;
  const { url, cutAll } = await listen((request, response) => handler(request, response));
  const made = recording({ url: `${url}/hook`, pollInterval: "1h", ...options });
  handler = mount(made.receiver);
  return { ...made, cutAll };
}

/** A real Errand server that pushes, and a client of it. */
export async function pushing({ push = {}, definition = {}, client = {} } = {}) {
  const script = newScript();
  const server = await serveForTest(clerk(script, definition), { ...PUSHING, push: { ...PUSHING.push, ...push } });
  return { server, open: script.open, agent: await connected(server.url, client) };
}

/** What a notification says, in a word. */
export function gist({ event }) {
  const { status } = event.task ?? event.statusUpdate ?? {};
  return status ? status.state.replace("TASK_STATE_", "").toLowerCase() : Object.keys(event)[0];
}

export function update(state, { taskId = "t1", timestamp = undefined } = {}) {
  return { statusUpdate: { taskId, contextId: "c1", status: { state: `TASK_STATE_${state}`, timestamp } } };
}

export async function newKey(kid = "k1") {
  const { privateKey, publicKey } = await generateKeyPair("ES256");
  return { privateKey, jwk: { ...(await exportJWK(publicKey)), kid } };
}

export const ISSUER = "http://127.0.0.1:1";
export const HOOK = "http://127.0.0.1:2/hook";

/** A notification as Errand would make it, but for what the test changes. */
export async function signed(key, { event = update("WORKING"), header = {}, ...claims } = {}) {
  const body = typeof event === "string" ? event : JSON.stringify(event);
  const iat = Math.floor(Date.now() / 1000);
  const about = { iss: ISSUER, aud: HOOK, taskId: event.statusUpdate?.taskId ?? "t1", configId: "p1", seq: 1 };
  const once = { iat, exp: iat + 300, jti: randomUUID(), request_body_sha256: hash("sha256", body) };
  const jwt = await new SignJWT({ ...about, ...once, ...claims })
    .setProtectedHeader({ alg: "ES256", kid: key.jwk.kid, typ: "a2a-push+jwt", ...header })
    .sign(key.privateKey);
  return { body, headers: { "a2a-notification-token": TOKEN, "errand-notification-signature": jwt } };
}

/** Resolves to the answer's status and outcome, as in "200 handled". */
export async function post(receiver, init) {
  const response = await receiver.fetch(new Request(HOOK, { method: "POST", ...init }));
  return `${response.status} ${(await response.json()).outcome}`;
}
