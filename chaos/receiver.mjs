import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { decodeJwt } from "jose";
import { chance } from "./plan.mjs";

const REFUSED_SHARE = 0.02;

/** Takes webhooks into `history`. It refuses a few, so that a later one has the chance to overtake them. */
export async function startReceiver({ seed, history, defer }) {
  let requests = 0;
  const server = createServer(async (request, response) => {
    // Its sender may be killed half way.
    const update = await json(request).catch(() => undefined);
    // A neighbour's webhook, which hangs until the time in its query.
    const until = new URL(request.url, "http://receiver").searchParams.get("until");
    if (until) return setTimeout(() => response.writeHead(204).end(), until - Date.now());
    if (!update || chance(seed, "webhook", requests++) < REFUSED_SHARE) return response.writeHead(503).end();
    const { taskId, seq } = decodeJwt(request.headers["errand-notification-signature"]);
    history.webhooks.push({ task: taskId, seq, update, at: Date.now() });
    response.writeHead(204).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/`;
}
